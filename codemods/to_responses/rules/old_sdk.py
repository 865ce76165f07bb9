"""Code from before SDK 1.0. Responses needs the whole project on the new SDK, so all of it moves or none."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from to_responses.analysis.module import Module, ancestors, inside, module_of, parent
from to_responses.analysis.program import Program
from to_responses.analysis.shapes import last_name, string
from to_responses.analysis.sites import Site
from to_responses.analysis.variables import variable
from to_responses.editing.changes import Code, Retire, code
from to_responses.rules.base import Draft, Reason, Run
from to_responses.rules.slots import Slot
from to_responses.syntax.edits import Symbol

OLD_SDK = Reason("old-sdk", "{name}, used {where}, needs an SDK from before 1.0. Move it to the current SDK and rerun.")
BOTH_SDKS = Reason("old-sdk", "There are calls for SDKs from before and after 1.0 {where}. Settle on one and rerun.")

IGNORED_HOST = Reason(
    "old-sdk",
    "The SDK from before 1.0 ignores the base_url set {where}, and the current one does not. Settle the host.",
)

KEYWORDS = {"request_timeout": "timeout", "headers": "extra_headers", "engine": "model", "deployment_id": "model"}
ERRORS = {
    "InvalidRequestError": "BadRequestError", "PermissionError": "PermissionDeniedError", "Timeout": "APITimeoutError",
    "ServiceUnavailableError": "InternalServerError", "RateLimitError": "RateLimitError", "OpenAIError": "OpenAIError",
    "AuthenticationError": "AuthenticationError", "APIConnectionError": "APIConnectionError",
    "APIError": "InternalServerError",
}  # fmt: skip
_NOW_CAUGHT_BY = {
    "Timeout": "APIConnectionError",
    "ServiceUnavailableError": "APIError",
    "APIError": "ServiceUnavailableError",
}
_STILL_THERE = {"api_key", "organization", "ChatCompletion", "error", "OpenAIError", "__version__", "version"}
# Code that uses these is already written for the current SDK.
_ONLY_IN_NEW = {
    "OpenAI", "AsyncOpenAI", "AzureOpenAI", "AsyncAzureOpenAI", "Client", "AsyncClient", "chat", "embeddings", "images",
    "audio", "moderations", "responses", "BadRequestError", "RateLimitError", "AuthenticationError", "APITimeoutError",
    "APIConnectionError", "APIStatusError",
}  # fmt: skip
PER_CALL_SETTINGS = ("api_key", "organization")
_NOT_MOVED = ("api_base", "api_type", "api_version", "timeout")
OWN_KEYWORDS = {*KEYWORDS, *PER_CALL_SETTINGS, *_NOT_MOVED}
_ERROR_FIELDS = ("http_status", "json_body", "http_body", "user_message", "error", "_message", "headers")


def rewrite_call(draft: Draft) -> None:
    site = draft.site
    if not site.old:
        return
    draft.differences.add("old-sdk")
    if not isinstance(site.resource, ast.Attribute) or not isinstance(site.method, ast.Attribute):
        draft.hold(OLD_SDK, name="A ChatCompletion that is imported by name or passed on")
        return
    own_settings = {}
    for name, entries in site.request.entries.items():
        for slot in (Slot(draft, each) for each in entries):
            written = site.request.written.get(name) == slot.entry
            if written and name in PER_CALL_SETTINGS and inside(site.resource, site.node):
                own_settings[name] = code("@", slot.value)
                slot.drop()
            elif written and name in KEYWORDS:
                slot.rename(KEYWORDS[name])
            elif name in (*KEYWORDS, *PER_CALL_SETTINGS, *_NOT_MOVED):
                draft.hold(OLD_SDK, slot.value, name=f"The keyword {name}")
    if site.name == "acreate" or own_settings:
        _build_client(draft, site.resource, own_settings)
        draft.rename(site.method, "create")
    else:
        draft.rename(site.resource, "responses")


def _build_client(draft: Draft, resource: ast.Attribute, settings: dict[str, Code]) -> None:
    """The module has no async calls and takes no key per call, so such a call gets a client with its settings."""
    for old, new in (("api_key", "api_key"), ("organization", "organization"), ("api_base", "base_url")):
        if new not in settings and _is_set(draft.site.module.program, old):
            settings[new] = code(f"@.{new}", resource.value)
    client = "AsyncOpenAI" if draft.site.name == "acreate" else "OpenAI"
    arguments = ", ".join(f"{name}=@" for name in settings)
    draft.replace(resource, code(f"@.{client}({arguments}).responses", resource.value, *settings.values()))


def _is_set(program: Program, name: str) -> bool:
    return bool(program.matching(name, r"\.@ *=[^=]"))


def _sdk_attributes(module: Module) -> Iterator[ast.Attribute]:
    """Every `openai.x`."""
    for statement in module.imports:
        for alias in statement.names:
            if isinstance(statement, ast.Import) and alias.name.partition(".")[0] == "openai":
                yield from (above for read in variable(alias).reads if isinstance(above := parent(read), ast.Attribute))


def upgrade_project(run: Run) -> None:
    """Everything else in the project that the new SDK would break."""
    by_program = defaultdict(list)
    for site in run.sites:
        if site.old:
            by_program[site.module.program].append(site)
    for program, old in by_program.items():
        _upgrade(run, program, old)


def _upgrade(run: Run, program: Program, old: list[Site]) -> None:
    draft = run.drafts[old[0]]
    for site in run.sites:
        # A file with both forms picks one by the installed version, so the requirement must not be raised.
        if not site.old and any(each.module is site.module for each in old):
            draft.hold(BOTH_SDKS, site.node)
            draft.join([site])
    draft.join(site for site in run.sites if site.old and site.module.path in program.contents)
    users = program.matching("openai", r"(?:import|from) [^\n]*\b@\b")
    if path := program.unseen(users, "openai"):
        draft.hold(OLD_SDK, name=f"Code that cannot be parsed in {path}")
    for path in (
        *program.mentioning("OPENAI_API_BASE"),
        *program.mentioning("OPENAI_API_TYPE"),
        *_env_files_with_base(program),
    ):
        draft.hold(OLD_SDK, name=f"OPENAI_API_BASE or OPENAI_API_TYPE in {path}")
    for module in program.modules(users):
        for attribute in _sdk_attributes(module):
            _upgrade_attribute(draft, attribute)
        for statement in module.imports:
            if isinstance(statement, ast.ImportFrom) and (statement.module or "").partition(".")[0] == "openai":
                _upgrade_import(draft, statement)
            elif any(alias.name.startswith("openai.") for alias in statement.names):
                draft.hold(OLD_SDK, statement, name="An import of one of openai's modules")
    for module in program.modules(program.matching("langchain", r"(?:from|import) @[. ]")):
        if "OpenAI" in module.text.code:
            draft.hold(OLD_SDK, module.tree, name="LangChain")


def _env_files_with_base(program: Program) -> list[str]:
    project = program.project
    return [
        path
        for path in project.others
        if "env" in path.rpartition("/")[2]
        and program.is_above(path)
        and b"\nOPENAI_API_BASE" in b"\n" + project.read(path)
    ]


def _upgrade_attribute(draft: Draft, node: ast.Attribute) -> None:
    above = parent(node)
    if node.attr == "error" and isinstance(above, ast.Attribute) and above.attr in ERRORS:
        _check_handler(draft, above)
        draft.replace(above, code(f"@.{ERRORS[above.attr]}", node.value))
    elif node.attr == "InvalidRequestError":
        _check_handler(draft, node)
        draft.rename(node, ERRORS[node.attr])
    elif node.attr == "api_base" and isinstance(above, ast.Assign) and string(above.value):
        # The new SDK ignores api_base, and would send the key to OpenAI. Its base_url needs the final slash.
        draft.rename(node, "base_url")
        assert isinstance(above.value, ast.Constant)
        draft.rename(above.value, f"{str(above.value.value).rstrip('/')}/")
    elif node.attr == "api_type" and isinstance(above, ast.Assign) and string(above.value) in ("openai", "open_ai"):
        assert isinstance(above.value, ast.Constant)
        draft.rename(above.value, "openai")
    elif node.attr == "base_url":
        draft.hold(IGNORED_HOST, node)
    elif node.attr not in _STILL_THERE | _ONLY_IN_NEW or node.attr == "error" or _is_loose_resource(draft, node):
        draft.hold(OLD_SDK, node, name=f"openai.{node.attr}")


def _is_loose_resource(draft: Draft, node: ast.Attribute) -> bool:
    """Whether `openai.ChatCompletion` is used for anything but one of the calls that move."""
    return (
        node.attr == "ChatCompletion"
        and not any(site.resource is node for site in draft.run.sites)
        and "test" not in module_of(node).path
    )


def _upgrade_import(draft: Draft, statement: ast.ImportFrom) -> None:
    for alias in statement.names:
        if statement.module == "openai" and (
            alias.name == "OpenAIError" or (alias.name not in ERRORS and "OpenAI" in alias.name)
        ):
            continue
        if alias.name not in ERRORS or statement.module not in ("openai", "openai.error"):
            draft.hold(OLD_SDK, statement, name=f"{statement.module}.{alias.name}")
            continue
        draft.change(alias, Retire(alias, alias))
        for read in variable(alias).reads:
            _check_handler(draft, read)
            draft.replace(read, (Symbol(ERRORS[alias.name], "openai"),))
            draft.change(alias, Retire(alias, read))


def _is_shadowed(handler: ast.ExceptHandler, name: str) -> bool:
    """Whether an earlier clause now catches an error that used to reach this one."""
    clauses = getattr(parent(handler), "handlers", [])
    earlier = {last_name(node) for each in clauses[: clauses.index(handler)] for node in ast.walk(each.type)}
    return _NOW_CAUGHT_BY.get(name) in earlier


def _check_handler(draft: Draft, error: ast.expr) -> None:
    """Errors are now built in another way and have other fields, so they may only be caught."""
    if isinstance(above := parent(error), ast.Raise) or (isinstance(above, ast.Call) and above.func is error):
        draft.hold(OLD_SDK, error, name="An SDK error that the program raises")
    handler = next((each for each in ancestors(error) if isinstance(each, ast.ExceptHandler)), None)
    if handler and _is_shadowed(handler, last_name(error)):
        draft.hold(OLD_SDK, error, name=f"A separate handler for {last_name(error)}")
    for read in variable(handler).reached(handler) if handler and handler.name else ():
        if last_name(parent(read)) in _ERROR_FIELDS:
            draft.hold(OLD_SDK, read, name=f"The error's {last_name(parent(read))}")
