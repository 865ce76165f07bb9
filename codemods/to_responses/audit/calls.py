"""Finding the calls that already use Responses."""

import ast
from collections.abc import Iterator

from to_responses.chat import traced_clients
from to_responses.chat.sites import METHODS, WRAPPERS, Site
from to_responses.python.flow import ask
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name


def candidate_files(program: Program) -> list[str]:
    """Tests are left out: their clients may be doubles, and their mistakes deliberate."""
    paths = program.mentioning("responses")
    facts = ((path, program.facts(path).attributes) for path in paths)
    return [path for path, read in facts if "responses" in read and read & {*METHODS} and not program.is_test(path)]


def find_sites(module: Module) -> Iterator[Site]:
    """The calls that can reach nothing but a method of `responses`."""
    for resource in module.attributes.get("responses", ()):
        method, wrapper = parent(resource), ""
        if last_name(method) in WRAPPERS:
            method, wrapper = parent(method), last_name(method)
        if isinstance(method, ast.Attribute) and method.attr in METHODS and isinstance(method.ctx, ast.Load):
            for call in ask.invocations(method).in_view:
                if not call.mapped and ask.origins_until(call.callee, {method}).must(lambda it: it.kind == "stop"):
                    yield Site(resource, method, call, wrapper)


def is_openai(site: Site) -> bool:
    """An ORM has `survey.responses.create` too, so a client that is not traced must also be asked for a model."""
    traced = ask.origins(site.client).example(lambda each: each.kind == "external" and "openai" in each.name)
    keywords = site.request.entries.keys()
    if not traced and not ("model" in keywords and keywords & {"input", "messages"}):
        return False
    found = traced_clients.clients_of(site.client)
    return bool(found) and all(client.kind in ("openai", "azure") for client in found)
