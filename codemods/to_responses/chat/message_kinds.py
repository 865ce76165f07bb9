"""Which kinds of message and of content a conversation can have, named as the parts of the converter are."""

import ast
import posixpath
import re

from to_responses.assumptions import Assumption
from to_responses.chat.results import access
from to_responses.chat.turns import Conversation, Turn
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.catching import is_caught
from to_responses.python.flow.values import EACH, Origin, Use
from to_responses.python.index.facts import Column
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.shapes import alternatives, called, dict_items, or_empty_text, passed_to, string

_CALL_BY_NAME = {"fire", "globals", "locals", "vars", "eval", "modules"}
ANY_PART = frozenset({"parts", "images", "files", "bare_url"})
ANY_MESSAGE = ANY_PART | {"objects", "refusal", "calls", "any_message"}
_BY_KEY = {"refusal": "refusal", "tool_calls": "calls", "tool_call_id": "calls", "function_call": "legacy"}
_TEXT_MESSAGES = re.compile(r"(typing\.)?([Ll]ist|Sequence|Iterable)\[(typing\.)?([Dd]ict|Mapping)\[str, str\]\]")
_SIGNS: dict[str, list[tuple[Column, str]]] = {
    "custom_calls": [("attributes", "custom"), ("strings", "custom")],
    "legacy": [
        ("keywords", "functions"),
        ("strings", "functions"),
        ("keywords", "function_call"),
        ("attributes", "function_call"),
        ("defined", "function_call"),
        ("strings", "function_call"),
    ],
    "breakpoints": [
        ("strings", "prompt_cache_breakpoint"),
        ("names", "prompt_cache_breakpoint"),
        ("names", "prompt_cache_options"),
    ],
}


def kinds_in(talk: Conversation, program: Program) -> set[str]:
    """Replies are not counted. A message from out of view may be of any kind, but a rare one needs some sign."""
    found = {kind for turn in talk.turns for kind in (*_of_turn(turn), *_of_content(turn))}
    gaps = Answer[Origin]((), (each for each in talk.unseen if isinstance(each, Gap)))
    is_traced = all(isinstance(each, Gap) for each in talk.unseen) and not any(turn.open for turn in talk.turns)
    if is_traced and not gaps.assuming(Assumption.ANNOTATIONS, _is_declared_as_text).gaps:
        found |= {"refusal", "any_message"} if talk.unseen else set()
    else:
        found |= ANY_MESSAGE | {each for each in ("custom_calls", "legacy") if has_sign(program, each)}
    return found | {"breakpoints"} if "parts" in found and has_sign(program, "breakpoints") else found


def is_never_given(talk: Conversation) -> bool:
    """Whether all that is out of view is the parameter of a function in a script, which nothing imports or calls."""
    gaps = [each for each in talk.unseen if isinstance(each, Gap)]
    is_all = len(gaps) == len(talk.unseen) and all(map(_is_unused_in_a_script, gaps))
    return is_all and not Answer[Origin]((), gaps).assuming(Assumption.PACKAGE_API, lambda gap: True).gaps


def _is_unused_in_a_script(gap: Gap) -> bool:
    module, function = module_of(gap.node), scope_of(gap.node).frame.node
    program, statements = module.whole, module.tree.body
    return (
        gap.why == "no-callers"
        and isinstance(gap.node, ast.arg)
        and function in statements
        and any(isinstance(each, ast.If) and "__main__" in ast.unparse(each.test) for each in statements)
        and not (module.document.is_notebook or program.files.is_package(posixpath.dirname(module.path)))
        and not (program.graph.importers(module.path) or program.graph.naming(module.path))
        and not program.files.is_installable(posixpath.dirname(module.path))
        and not any(_may_call_by_name(module, name) for name in program.facts(module.path).names & _CALL_BY_NAME)
        and not ask.uses(gap.node).may(_reads_a_field)
    )


def _may_call_by_name(module: Module, name: str) -> bool:
    """`exec(code, globals())` reaches no more than `exec(code)` does."""
    if name not in ("globals", "locals") or name in module.attributes:
        return True
    takers = (passed_to(called(each) or each) for each in module.names.get(name, ()))
    return not all(each and ask.external_name(each.func) == "builtins.exec" for each in takers)


def _reads_a_field(use: Use) -> bool:
    """A function that takes its messages out of an event or a request is called by a platform."""
    found = None if use.path else access(use.node)
    return found is not None and not hasattr(list, found.name)


def _is_declared_as_text(gap: Gap) -> bool:
    """Whether messages come in through a parameter or a field that has only text in them: no parts, and no calls."""
    is_way_in = gap.why in ("exported", "no-callers", "decorated", "loaded", "referenced", "unknown")
    declared = alternatives(getattr(gap.node, "annotation", None))
    return is_way_in and bool(declared) and all(_TEXT_MESSAGES.fullmatch(ast.unparse(each)) for each in declared)


@remembered
def has_sign(program: Program, kind: str) -> bool:
    return any(program.having(column, word, 0) for column, word in _SIGNS[kind])


def _of_turn(turn: Turn) -> set[str]:
    found = {kind for key, kind in _BY_KEY.items() if key in turn.fields}
    if turn.is_dump and not turn.fields.keys().isdisjoint(("name", "audio")):
        found.add("any_message")
    if "function" in turn.roles or ("" in turn.roles and "name" in turn.fields):
        found.add("legacy")
    calls = union(ask.origins(each, (EACH,)) for each in turn.fields.get("tool_calls", ()))
    if calls.may(lambda each: not each.is_none and not _is_reply_part(each) and dict_items(each.node) is None):
        found |= {"objects", "custom_calls"}
    elif calls.may(lambda each: "custom" in (dict_items(each.node) or ())):
        found.add("custom_calls")
    return found | {"call_objects"} if calls.may(_is_reply_part) else found


def _is_reply_part(call: Origin) -> bool:
    """It is still an object if its call stays on Chat, or if the program reads it as one."""
    return call.name.startswith("openai.") and call.name.endswith(".tool_calls[]")


def _of_content(turn: Turn) -> set[str]:
    lists = turn.non_text().where(lambda each: not each.is_none)
    parts = lists.then(lambda each: ask.origins(each.node, (EACH,)))
    found = {"parts"} if lists.may() else set()
    for part in parts.in_view:
        found |= _of_part(part.node) if part.kind == "literal" else {*ANY_PART, "objects"}
    return found | ANY_PART if parts.gaps else found


def _of_part(part: ast.AST) -> set[str]:
    items = dict_items(part) or {}
    kind = string(items.get("type"))
    if items.keys() != {"type", kind} or not isinstance(part, ast.Dict) or not ask.is_as_written(part):
        return set(ANY_PART)
    if kind == "image_url":
        return {"images"} if isinstance(items[kind], ast.Dict) else {"images", "bare_url"}
    return {"files"} if kind == "file" else set()


def copied_reply(turn: ast.AST) -> ast.expr | None:
    """The `message` of an assistant's turn that is written with all the text and all the calls of one."""
    items = dict_items(turn) or {}
    if not isinstance(turn, ast.Dict) or items.keys() != {"role", "content", "tool_calls"}:
        return None
    text = items["content"]
    text = text.values[0] if isinstance(text, ast.BoolOp) and or_empty_text(text.values[0]) is text else text
    match text, items["tool_calls"]:
        case ast.Attribute(message, "content"), ast.ListComp(call, [ast.comprehension(ast.Name(name), calls, [])]):
            said = ast.unparse(message)
            is_assistants = ast.unparse(items["role"]) in ("'assistant'", f"{said}.role")
            is_whole = ast.unparse(calls) == f"{said}.tool_calls" and _is_copy_of_call(call, name)
            # Going through no calls raised, which a handler may have counted on.
            is_safe = is_assistants and is_whole and (is_guarded(calls) or not is_caught(calls, TypeError))
            return message if is_safe and ask.is_as_written(turn) else None
    return None


def _is_copy_of_call(call: ast.expr, name: str) -> bool:
    outer = dict(dict_items(call) or {})
    inner = dict_items(outer.pop("function", None)) or {}
    written = {key: ast.unparse(value).replace("'function'", f"{name}.type") for key, value in outer.items()}
    return written == {key: f"{name}.{key}" for key in ("id", "type")} and {
        key: ast.unparse(value) for key, value in inner.items()
    } == {key: f"{name}.function.{key}" for key in ("name", "arguments")}


def may_have_name(turn: Turn) -> bool:
    """Whether a participant is named. The name on a tool's result says nothing that its call does not."""
    is_result = turn.roles <= {"tool", "function"} or ("tool_call_id" in turn.fields and "user" not in turn.roles)
    return turn.has("name") and not is_result


def may_be_assistants(turn: Turn) -> bool:
    return bool(turn.roles & {"assistant", ""})
