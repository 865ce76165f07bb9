"""Uses of what openai 1.x had and a later release removed, from a comparison of the releases' sources."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.shapes import last_name

_FLOOR = (1, 109, 1)
# Patterns for what follows `openai.`, by the first release among our floors that lacks it.
_IMPORTS = {
    _FLOOR: (
        "resources.beta.assistants.assistants", "resources.beta.assistants.files", "resources.beta.chat",
        "resources.beta.threads.messages.files", "resources.beta.threads.messages.messages",
        "resources.beta.vector_stores", "resources.beta.*VectorStores*",
        "types.beta.assistants", "types.beta.threads.messages",
        "types.beta.assistant_response_format", "types.beta.assistant_response_format_param",
        "types.beta.AssistantResponseFormat", "types.beta.AssistantResponseFormatParam",
        "types.beta.*retrieval_tool*", "types.beta.*RetrievalTool*",
        "types.beta.vector_store*", "types.beta.VectorStore*",
        "types.beta.*file_chunking_strategy*", "types.beta.*FileChunkingStrategy*",
        "types.beta.threads.thread_message", "types.beta.threads.ThreadMessage",
        "types.beta.threads.message_content_text", "types.beta.threads.MessageContentText",
        "types.beta.threads.message_content_image_file", "types.beta.threads.MessageContentImageFile",
        "types.beta.threads.runs.code_tool_call", "types.beta.threads.runs.CodeToolCall",
        "types.chat.chat_completion_tool", "types.chat.ChatCompletionTool",
        "types.responses.response_reasoning_d*_event", "types.responses.ResponseReasoningD*Event",
        "types.responses.response_reasoning_summary_d*_event", "types.responses.ResponseReasoningSummaryD*Event",
    ),
    (2, 45, 0): ("_utils.deepcopy_minimal", "lib._parsing.*solve_response_format_t"),
}  # fmt: skip
_RESOURCES = ("beta.vector_stores", "beta.assistants.files", "beta.threads.messages.files")
_TOOK_FILE_IDS = ("beta.assistants.create", "beta.assistants.update", "beta.threads.messages.create")


class RemovedUse(NamedTuple):
    node: ast.AST
    name: str
    gone_in: tuple[int, ...] = _FLOOR

    @property
    def path(self) -> str:
        return module_of(self.node).path


@remembered
def removed_uses(program: Program) -> list[RemovedUse]:
    """Leaves out code that is ready for the name to be missing."""
    importing = [
        path
        for path in program.mentioning("openai.")
        if any(_gone_in(name) for each in program.facts(path).imports if not each.level for name in each.modules)
    ]
    words = {"vector_stores", "assistants", "threads"}
    calling = [path for path in program.having("attributes", "beta") if words & program.facts(path).attributes]
    found = [use for module in program.modules(importing) for use in _imports(module)]
    found += [use for module in program.modules(calling) for use in _resources(module)]
    return [use for use in found if not _is_guarded(use.node)]


def _gone_in(dotted: str) -> tuple[int, ...]:
    if dotted.startswith(("openai.resources.", "openai.types.", "openai._utils.", "openai.lib.")):
        name = dotted.removeprefix("openai.")
        for release, patterns in _IMPORTS.items():
            if any(fnmatchcase(f"{name}.", f"{pattern}.*") for pattern in patterns):
                return release
    return ()


def _imports(module: Module) -> Iterator[RemovedUse]:
    for statement in module.imports:
        source = f"{'.' * statement.level}{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        for alias in statement.names:
            if release := _gone_in(source + alias.name):
                yield RemovedUse(statement, source + alias.name, release)


def _resources(module: Module) -> Iterator[RemovedUse]:
    for name in _RESOURCES:
        yield from (RemovedUse(node, name) for node in _attributes(module, name))
    for name in _TOOK_FILE_IDS:
        for node in module.attributes.get(name.rpartition(".")[2], ()):
            call = parent(node)
            if isinstance(call, ast.Call) and any(each.arg == "file_ids" for each in call.keywords) and _is(node, name):
                yield RemovedUse(call, f"file_ids= of {name}")


def _attributes(module: Module, name: str) -> list[ast.Attribute]:
    return [node for node in module.attributes.get(name.rpartition(".")[2], ()) if _is(node, name)]


def _is(node: ast.AST, name: str) -> bool:
    """Whether an expression ends in these attributes. Its client is often out of view, so any receiver counts."""
    rest, _, last = name.rpartition(".")
    if not isinstance(node, ast.Attribute):
        return ask.external_name(node).endswith(f".{name}")
    return node.attr == last and (not rest or _is(node.value, rest))


def _is_guarded(node: ast.AST) -> bool:
    for above in ancestors(node):
        if isinstance(above, ast.Try):
            caught = {last_name(each) for handler in above.handlers if handler.type for each in ast.walk(handler.type)}
            if caught & {"ImportError", "ModuleNotFoundError", "AttributeError"}:
                return True
        elif isinstance(above, ast.If | ast.IfExp) and any(
            last_name(each) in ("TYPE_CHECKING", "hasattr", "__version__") for each in ast.walk(above.test)
        ):
            return True
    return False
