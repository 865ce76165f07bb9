"""Deltas from before SDK 1.0: dicts with only the keys that were sent, where a step has None for the others."""

import ast

from to_responses.chat import chunks
from to_responses.chat.results import Access, access, key_probe
from to_responses.python.flow.purity import is_pure
from to_responses.python.names.narrowing import facts
from to_responses.python.source.shapes import is_none, is_tested, presence_test, same
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft
from to_responses.rules.result.accesses import READ_OFF_THE_CALL, receiver
from to_responses.rules.stream.chunk_reads import STREAM_LOOP, ChunkReads, is_attempted, replace_test


def check_missing_keys(draft: Draft, reads: ChunkReads, has_calls: bool, legacy: bool) -> None:
    """Reading a key that a delta lacked raised, and the first piece of a call had `content: None`."""
    body = reads.body
    call = {**chunks.BLANK, "function_call" if legacy else "tool_calls": chunks.Value.FULL}
    opening_call = {**call, "role": chunks.Value.FULL}
    with_none = {**opening_call, "content": chunks.Value.NONE}
    sent = [chunks.OPENING, chunks.TEXT, chunks.FINISH, *[with_none, call] * has_calls]
    for _, found in reads.accesses:
        if found.name not in chunks.DELTA_KEYS:
            continue
        own = found.node in body.fields
        if any(found.node in body[each].raises for each in sent) if own else _may_raise(found):
            _hold_missing_key(draft, found)
        tells_apart = found.name == "content" and (found.is_probe or (found.default and not is_none(found.default)))
        if has_calls and tells_apart and (not own or _differ(body[with_none], body[opening_call])):
            draft.hold(STREAM_LOOP, found.node, why="tells a content of None from a missing one")


def _differ(one: chunks.Pass, other: chunks.Pass) -> bool:
    return (one.effects, one.uses_none) != (other.effects, other.uses_none)


def _hold_missing_key(draft: Draft, found: Access) -> None:
    draft.hold(STREAM_LOOP, found.node, why=f"relies on an error for a chunk with no {found.name}")


def _may_raise(found: Access) -> bool:
    """Whether a key is read with no default, and no test around it shows that it is there."""
    if found.is_probe or found.default or found.style == "get":
        return False
    return not any(_shows(test, outcome, found) for test, outcome in facts(found.node))


def _shows(test: ast.expr, outcome: bool, read: Access) -> bool:
    """Whether a test that came out this way shows that the key is there."""
    for node in ast.walk(test):
        found = access(node) or key_probe(node) if isinstance(node, ast.expr) else None
        if found and found.node is test and found.name == read.name and same(found.receiver, read.receiver):
            return outcome == found.when_there and (
                not found.default or is_none(found.default) or _is_empty(found.default)
            )
    return False


def rewrite_fragment_key(draft: Draft, found: Access, template: str) -> None:
    if _may_raise(found) and is_attempted(found.node, KeyError, AttributeError):
        _hold_missing_key(draft, found)
    rewrite_optional_key(draft, found, template)


def rewrite_optional_key(draft: Draft, found: Access, template: str) -> None:
    """A key that was missing is now None."""
    node, default, value = found.node, found.default, code(template, receiver(found))
    if found.is_probe:
        replace_test(draft, (node, found.when_there), ("@ is not None", "@ is None"), value)
    elif not default or is_none(default) or (_is_empty(default) and is_tested(node)):
        draft.replace(node, value)
    elif found.name == "function_call" or (found.name == "tool_calls" and not _is_empty(default)):
        draft.hold(STREAM_LOOP, node, why=f"reads a default in place of a missing {found.name}")
    elif _is_empty(default):
        draft.replace(node, code("@ or @", value, default))
    elif is_pure(node):
        draft.replace(node, code("@ if @ is not None else @", value, value, default))
    else:
        draft.hold(READ_OFF_THE_CALL, node, name=found.name)


def _is_empty(default: ast.expr) -> bool:
    match default:
        case ast.Constant(value="") | ast.List(elts=[]) | ast.Dict(keys=[]):
            return True
    return False


def rewrite_empty_delta(draft: Draft, delta: ast.AST) -> None:
    """The delta was an empty dict in the chunk with the finish reason, and in no other."""
    test = presence_test(delta) or chunks.dict_test(delta)
    if not test or draft.run.results.origins(delta).others.may():
        draft.hold(STREAM_LOOP, delta, why="tests for an empty delta")
    else:
        replace_test(draft, test, ("@.finish_reason is None", "@.finish_reason is not None"), code("@", delta))
