"""Responses needs the whole project on the current SDK, so code from before 1.0 moves all together or not at all."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from to_responses.chat.old_sdk import module_uses
from to_responses.chat.own_helpers import MODULE_NAME
from to_responses.chat.sites import Site
from to_responses.project.requirements.old_users import sharing_the_sdk
from to_responses.python.flow import ask
from to_responses.python.index.facts import Facts
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, block_of, index_in_block, module_of
from to_responses.python.index.program import Program
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import same, string
from to_responses.rewrite.changes import Symbol, code
from to_responses.rules.base import Draft, Reason, Run
from to_responses.rules.sdk_0x import old_errors
from to_responses.rules.sdk_0x.old_errors import ERRORS
from to_responses.rules.sdk_0x.old_sdk import OLD_SDK, PER_CALL_SETTINGS
from to_responses.rules.sdk_upgrade import shelf_of

BOTH_SDKS = Reason("old-sdk", "There are calls for SDKs from before and after 1.0 {where}. Settle on one and rerun.")

GONE = Reason(
    "old-sdk",
    "{name}, used {where}, needs an SDK from before 1.0. Move it to the current SDK, "
    "or rerun with --accept sdk-upgrade and do that afterwards.",
    "sdk-upgrade",
)
IGNORED_HOST = Reason(
    "old-sdk",
    "The SDK from before 1.0 ignores the base_url set {where}, and the current one does not. Settle the host.",
)
UNSET_SETTING = Reason(
    "old-sdk", "openai.{name} is read {where}, and is no longer filled from the environment. Assign it first."
)

_STILL_THERE = {"api_key", "organization", "ChatCompletion", "error", "OpenAIError", "__version__", "version"}
# Code that uses these is already written for the current SDK.
_ONLY_IN_NEW = {
    "OpenAI", "AsyncOpenAI", "AzureOpenAI", "AsyncAzureOpenAI", "Client", "AsyncClient", "chat", "embeddings", "images",
    "audio", "moderations", "responses", "BadRequestError", "RateLimitError", "AuthenticationError", "APITimeoutError",
    "APIConnectionError", "APIStatusError",
}  # fmt: skip
_GONE = {
    "Audio": "openai.audio", "Completion": "openai.completions", "Edit": "openai.responses",
    "Embedding": "openai.embeddings", "Engine": "openai.models", "File": "openai.files",
    "FineTune": "openai.fine_tuning.jobs", "FineTuningJob": "openai.fine_tuning.jobs", "Image": "openai.images",
    "Model": "openai.models", "Moderation": "openai.moderations", "embeddings_utils": "openai.embeddings and numpy",
}  # fmt: skip
"""Names that now raise when they are used, and what has their place. An old setting is ignored in silence instead."""
_CONFIGURATION = re.compile(
    r"(?i).*(?:env[^/]*|dockerfile[^/]*|makefile|procfile|readme[^/]*|\.(?:ya?ml|toml|ini|cfg|conf|service|sh|bat|ps1))"
)
_IGNORED_VARIABLES = ("OPENAI_API_BASE", "OPENAI_API_TYPE", "OPENAI_API_KEY_PATH", "OPENAI_ORGANIZATION")
_UNSEEN_VARIABLES = (
    "The current SDK ignores OPENAI_API_BASE, OPENAI_ORGANIZATION and OPENAI_API_KEY_PATH. "
    "Where one is set, set OPENAI_BASE_URL, OPENAI_ORG_ID or OPENAI_API_KEY instead."
)
_CALL_THE_SDK = (
    "autogen", "embedchain", "gpt_index", "gptcache", "guardrails", "guidance", "instructor", "litellm", "llama_index",
    "marvin", "promptlayer",
)  # fmt: skip
_CALL_IT_BY_NAME = ("chromadb", "langchain", "pandasai", "semantic_kernel")
_ONE_SDK = "the project has one version of the SDK"


def upgrade_project(run: Run) -> None:
    """Everything else in the project that the new SDK would break."""
    by_folder = defaultdict(list)
    files, graph = run.program.files, run.program.graph
    for site in run.sites:
        if site.old:
            by_folder[files.subproject(site.module.path)].append(site)
    for folder, old in by_folder.items():
        _upgrade(run, run.program.part(graph.connected(files.under(folder), lambda _: ())), old)


def _upgrade(run: Run, program: Program, old: list[Site]) -> None:
    draft = run.drafts[old[0]]
    for site in run.sites:
        # A file with both forms picks one by the installed version, so the requirement must not be raised.
        beside = [] if site.old else [each for each in old if each.module is site.module]
        if beside and (_may_have_the_old_sdk(site.module) or not all(_is_one_branch_of_two(run, it) for it in beside)):
            draft.hold(BOTH_SDKS, site.node)
            draft.join([site], _ONE_SDK)
    draft.join((site for site in run.sites if site.old and site.module.path in program.contents), _ONE_SDK)
    if any(site.kept for site in old):
        return
    users = [path for path in _importing(program, "openai") if not _takes_only_clients(program.facts(path))]
    if path := program.unseen(users, "openai"):
        draft.hold(OLD_SDK, name=f"Code that cannot be parsed in {path}")
    for path in sharing_the_sdk(program.project, old[0].module.path):
        if path not in program.contents:
            draft.hold(OLD_SDK, name=f"The code in {path}, which has the same requirement")
    old_errors.check_handlers(draft, old)
    _check_variables(draft, program)
    for module in program.modules(path for path in users if not path.endswith(f"{MODULE_NAME}.py")):
        attributes, lost = module_uses(module)
        for gap in lost:
            draft.hold(OLD_SDK, gap.node, name="The openai module that leaves view")
        for attribute in attributes:
            _upgrade_attribute(draft, attribute)
        for statement in module.imports:
            if isinstance(statement, ast.ImportFrom) and (statement.module or "").partition(".")[0] == "openai":
                _upgrade_import(draft, statement)
            elif any(alias.name.startswith("openai.") for alias in statement.names):
                draft.hold(OLD_SDK, statement, name="An import of one of openai's modules")
    _check_libraries(draft, program)


def _check_libraries(draft: Draft, program: Program) -> None:
    """A library that shares an SDK from before 1.0 with the project calls it in the old way too."""
    for package in (*_CALL_THE_SDK, *_CALL_IT_BY_NAME):
        paths = _importing(program, package)
        if package in _CALL_IT_BY_NAME:
            paths = [path for path in paths if any("OpenAI" in name for name in program.facts(path).names)]
        if module := next(program.modules(paths), None):
            draft.hold(OLD_SDK, module.tree, name=f"The library {package}")


def _is_one_branch_of_two(run: Run, old: Site) -> bool:
    """Whether a test picks between an old call and a current one. A fallback would count on the old call to raise."""
    for above in takewhile(lambda each: not isinstance(each, ast.Try | ast.TryStar), ancestors(old.node)):
        if isinstance(above, ast.If):
            other = above.orelse if any(inside(old.node, each) for each in above.body) else above.body
            if any(not site.old and inside(site.node, each) for site in run.sites for each in other):
                return True
    return False


@remembered
def _may_have_the_old_sdk(module: Module) -> bool:
    """False if the project already asks for 1.0 or later, so that its old calls can only raise."""
    from to_responses.project.requirements.conflicts import needs_raising
    from to_responses.project.requirements.governing import Governing

    governing = Governing(shelf_of(module.whole), [module.path])
    is_open = any(not pin for each in governing.manifests.values() for pin in each.constraints("openai"))
    return is_open or needs_raising(governing, "1.0.0")


def _importing(program: Program, package: str) -> list[str]:
    importing = (path for path in program.with_word(package) if package in program.facts(path).packages)
    return [path for path in importing if package in program.facts(path).names]


def _takes_only_clients(facts: Facts) -> bool:
    """Whether all that a file imports of the SDK is as in `from openai import OpenAI`, which needs no upgrade."""
    own = (each for each in facts.imports if any(dotted.partition(".")[0] == "openai" for dotted in each.modules))
    return all(each.source == "openai" and all(_is_current(name) for name, _ in each.names) for each in own)


def _is_current(name: str) -> bool:
    return name == "OpenAIError" or (name not in ERRORS and "OpenAI" in name)


def _check_variables(draft: Draft, program: Program) -> None:
    """The current SDK ignores these variables, so the program must not count on it to read one."""
    draft.notices.append(_UNSEEN_VARIABLES)
    for name in _IGNORED_VARIABLES:
        is_passed_on = name == "OPENAI_ORGANIZATION" and _assigns_organization(program)
        if not is_passed_on and (path := next(_files_with_variable(program, name), None)):
            draft.hold(OLD_SDK, name=f"{name} in {path}")


def _assigns_organization(program: Program) -> bool:
    modules = program.modules(program.having("written", "organization"))
    stores = (each for module in modules for each in module.attributes["organization"] if not module.is_test)
    return any(isinstance(each.ctx, ast.Store) and ask.external_name(each.value) == "openai" for each in stores)


def _files_with_variable(program: Program, name: str) -> Iterator[str]:
    """Where a variable is used, set or offered."""
    project = program.project
    yield from program.naming(name)
    for path in filter(_CONFIGURATION.fullmatch, project.others):
        if program.is_above(path) and name.encode() in project.read(path).replace(b"\0", b""):
            yield path


def _upgrade_attribute(draft: Draft, node: ast.Attribute) -> None:
    above = parent(node)
    if node.attr == "error" and isinstance(above, ast.Attribute) and above.attr in ERRORS:
        old_errors.rewrite_mention(draft, above, above.attr, lambda name: code(f"@.{name}", node.value))
    elif node.attr in ("InvalidRequestError", "APIError"):
        old_errors.rewrite_mention(draft, node, node.attr, lambda name: code(f"@.{name}", node.value))
    elif node.attr == "api_base" and isinstance(above, ast.Assign) and string(above.value):
        # The new SDK ignores api_base, and would send the key to OpenAI. Its base_url needs the final slash.
        draft.rename(node, "base_url")
        assert isinstance(above.value, ast.Constant)
        draft.rename(above.value, f"{str(above.value.value).rstrip('/')}/")
    elif node.attr == "api_type" and isinstance(above, ast.Assign) and string(above.value) in ("openai", "open_ai"):
        assert isinstance(above.value, ast.Constant)
        draft.rename(above.value, "openai")
    elif node.attr in PER_CALL_SETTINGS and isinstance(node.ctx, ast.Load) and not _follows_assignment(node):
        draft.hold(UNSET_SETTING, node, name=node.attr)
    elif node.attr == "base_url":
        draft.hold(IGNORED_HOST, node)
    elif node.attr in _GONE:
        _give_up(draft, node, node.attr)
    elif node.attr == "proxy" and isinstance(above, ast.Assign) and _is_empty(above.value):
        return
    elif node.attr not in _STILL_THERE | _ONLY_IN_NEW or node.attr == "error" or _is_loose_resource(draft, node):
        draft.hold(OLD_SDK, node, name=f"openai.{node.attr}")


def _give_up(draft: Draft, node: ast.AST, name: str) -> None:
    advice = f"openai.{name} is gone from the current SDK. Rewrite this with {_GONE[name]}."
    is_markable = draft.run.program.project.writable(module_of(node).path)
    if is_markable:
        draft.give_up(GONE, node, advice, name=f"openai.{name}")
    else:
        draft.hold(OLD_SDK, node, name=f"openai.{name}")


def _is_empty(value: ast.expr) -> bool:
    return isinstance(value, ast.Constant) and not value.value


def _follows_assignment(read: ast.Attribute) -> bool:
    """Whether a setting is assigned further up in a block that the read is in."""
    around = [each for each in (statement_of(read), *ancestors(read)) if isinstance(each, ast.stmt)]
    stores = [
        statement_of(each)
        for each in module_of(read).attributes[read.attr]
        if isinstance(each.ctx, ast.Store) and same(each, read)
    ]
    return any(store in block_of(each)[: index_in_block(each)] for each in around for store in stores)


def _is_loose_resource(draft: Draft, node: ast.Attribute) -> bool:
    """Whether `openai.ChatCompletion` is used for anything but one of the calls that move."""
    return (
        node.attr == "ChatCompletion"
        and not any(site.resource is node for site in draft.run.sites)
        and not draft.run.program.is_test(module_of(node).path)
    )


def _upgrade_import(draft: Draft, statement: ast.ImportFrom) -> None:
    if statement.module == "openai.types.responses":  # Only code that has moved has this.
        return
    for alias in statement.names:
        if statement.module == "openai" and _is_current(alias.name):
            continue
        if (name := f"{statement.module}.{alias.name}".split(".")[1]) in _GONE:
            _give_up(draft, statement, name)
            continue
        if alias.name not in ERRORS or statement.module not in ("openai", "openai.error"):
            draft.hold(OLD_SDK, statement, name=f"{statement.module}.{alias.name}")
            continue
        draft.retire(alias, alias)
        for read in variable(alias).reads:
            old_errors.rewrite_mention(draft, read, alias.name, lambda name: (Symbol(name, "openai"),))
            draft.retire(alias, read)
