"""Fake results: each gets the fields of a Response that the migrated code reads."""

import ast
from collections import defaultdict

from to_responses.chat.results import Access
from to_responses.python.flow import ask
from to_responses.python.flow.purity import is_pure
from to_responses.python.index.module import Scope, scope_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_none, same, string
from to_responses.rewrite.changes import Code, code
from to_responses.rules.result.fields import FIELDS
from to_responses.test_doubles.find import running
from to_responses.test_doubles.find.unset import is_only_looped
from to_responses.test_doubles.read import answers, fakes
from to_responses.test_doubles.read.answers import Answer
from to_responses.test_doubles.read.fields import Field, value_of
from to_responses.test_doubles.read.reading import RESULT, STREAM, Unsupported, makers
from to_responses.test_doubles.write import fields, tool_calls
from to_responses.test_doubles.write.base import NAMESPACE, Rewrite
from to_responses.test_doubles.write.fields import New

_UNCHANGED = {"id", "model", "service_tier", "_request_id"}
_UNREAD = {"object", "created", "system_fingerprint", *FIELDS["choice"], *FIELDS["message"]}
# A Mock makes up a true value for a field that is not set. The helpers for these would give a false one.
_MUST_BE_SET = {"finish_reason", "refusal", "tool_calls", "function_call"}
_SUPPLIED = {"choices", "usage", "message", "content", "parsed", "role", "index", *_MUST_BE_SET, *_UNCHANGED}
_RENAMED = {"content": "output_text", "parsed": "output_parsed"}
_CUT = {"length": "max_output_tokens", "content_filter": "content_filter"}
_DELTA, _SKIPPED = '"response.output_text.delta"', '"response.in_progress"'
_CALLS = (0, "message", "tool_calls")
Step = tuple[Field, ast.AST, Answer]
"""A mention of `choices`, the part of it that is assigned, and what that gives."""


def rewrite_results(rewrite: Rewrite) -> None:
    for stream, generator in rewrite.streams.items():
        if isinstance(stream, ast.List):
            rewrite.add(stream, code('@(type="response.completed")', NAMESPACE))
            continue
        rewrite.enclose(
            stream, "$FakeAsyncEvents(@)" if isinstance(generator, ast.AsyncFunctionDef) else "$FakeEvents(@)"
        )
    replies: dict[tuple[Scope, ast.AST | None], list[Step]] = defaultdict(list)
    for start in dict.fromkeys(rewrite.results):
        found, reads = fields.of(rewrite, start), rewrite.reads().keys()
        is_partial = isinstance(start, ast.Dict) and not {each.name for each in found} >= reads & {"choices", "usage"}
        if reads - _SUPPLIED or is_partial or "whole" in rewrite.moved.reads:
            raise Unsupported(start, RESULT)
        if start not in rewrite.attributes and all(each.name != "choices" for each in found):
            rewrite.blanks.append(start)
        for field in found:
            if field.name == "choices":
                if step := _choices(rewrite, field):
                    replies[scope_of(field.node), None if start in rewrite.attributes else start].append(step)
            elif field.name == "usage":
                if "usage" in reads or not fakes.payload(value_of(field.node)):
                    _queue_usage(rewrite, field, "usage")
            elif field.name == "object" and fakes.is_model(start) and isinstance(field.node, ast.keyword):
                rewrite.drop(field.node)
            elif field.name not in _UNCHANGED | _UNREAD:
                raise Unsupported(field.node, RESULT)
    for steps in replies.values():
        _Reply(rewrite, steps).write()
        rewrite.outcomes += [field.node for field, *_ in steps]
    for start in dict.fromkeys(rewrite.tool_calls):
        tool_calls.rewrite_call(rewrite, start)
    for start in dict.fromkeys(rewrite.chunks):
        _chunk(rewrite, start)
    seen = set()
    for start, kind in rewrite.usages:
        if start not in seen:
            seen.add(start)
            _usage(rewrite, start, kind)


def _choices(rewrite: Rewrite, field: Field) -> Step | None:
    """What a mention of `choices` sets. One that only reads is rewritten here."""
    rewrite.understood.add(field.node)
    target, answer = fields.take(rewrite, field)
    if answer:
        return field, target, answer
    route = answers.descend(field.node)[1]
    if route[:2] != (0, "message") or route[-1] not in _RENAMED or not isinstance(field.node, ast.Attribute):
        raise Unsupported(target, RESULT)
    rewrite.replace(target, code(f"@.{_RENAMED[str(route[-1])]}", field.node.value))
    return None


def _chunk(rewrite: Rewrite, start: ast.AST) -> None:
    has_text = False
    for field in fields.of(rewrite, start):
        if field.name != "choices" or not (step := _choices(rewrite, field)):
            raise Unsupported(field.node, STREAM)
        _, target, answer = step
        text = answer.fields.get((0, "delta", "content"))
        if answer.is_empty or not all(is_pure(value) for value in answer.fields.values() if value is not text):
            raise Unsupported(field.node, STREAM)
        has_text |= text is not None
        fields.write(rewrite, field, target, _event(rewrite, text) if text else {})
    if not has_text:
        raise Unsupported(start, STREAM)


def _event(rewrite: Rewrite, text: ast.expr) -> New:
    """If the loop did nothing with an empty piece, it may no longer test for one, so that gets an event of no text."""
    if rewrite.moved.streams == {"pieces"} or ask.values(text).must(lambda each: string(each.node)):
        return {"type": code(_DELTA), "delta": text}
    if rewrite.moved.streams != {"text"}:
        raise Unsupported(text, STREAM)
    if is_none(text) or string(text) == "":
        return {"type": code(_SKIPPED)}
    if not isinstance(text, ast.Name):
        raise Unsupported(text, STREAM)
    return {"type": code(f"{_DELTA} if @ else {_SKIPPED}", text), "delta": text}


def _queue_usage(rewrite: Rewrite, field: Field, kind: str) -> None:
    if value := value_of(field.node):
        rewrite.installed.add(value)
        rewrite.usages += [(each, kind) for each in makers(value)]
    else:
        rewrite.attributes.add(field.node)
        rewrite.usages.append((field.node, kind))


def _usage(rewrite: Rewrite, start: ast.AST, kind: str) -> None:
    for field in fields.of(rewrite, start):
        rule = FIELDS[kind].get(field.name)
        if not rule or not rule.to:
            raise Unsupported(field.node, RESULT)
        rewrite.rename(field.node, rule.to.removeprefix("@."))
        if rule.gives:
            _queue_usage(rewrite, field, rule.gives.kind)


class _Reply:
    """The statements of one function that give a fake its choice, and the calls that may get it."""

    def __init__(self, rewrite: Rewrite, steps: list[Step]) -> None:
        self.rewrite = rewrite
        self.steps = steps
        self.node = steps[0][0].node
        self.given = {str(route[-1]): value for *_, answer in steps for route, value in answer.fields.items()}
        self.drafts = running.sharing_a_test(self.node, rewrite.drafts)
        self.reads = rewrite.reads(self.drafts)

    def write(self) -> None:
        unset = [name for name in _MUST_BE_SET & self.reads.keys() - self.given.keys() if not self._is_none(name)]
        if unset and self.given.keys() & {*_RENAMED, "tool_calls"}:
            raise Unsupported(self.node, RESULT)
        for field, target, answer in self.steps:
            fields.write(self.rewrite, field, target, self._empty() if answer.is_empty else self._fields(answer))

    def _is_none(self, name: str) -> bool:
        """Whether the code took a field that the fake leaves out for None."""
        is_plain = any(answer.is_plain for *_, answer in self.steps)
        is_optional = is_plain and all(each.style == "getattr" and each.default for each in self.reads[name])
        # A choice that is set part by part may get its reason elsewhere.
        is_whole = any(target is field.node for field, target, _ in self.steps)
        if not is_plain and all(is_only_looped(each) or (is_whole and _asks_if_cut(each)) for each in self.reads[name]):
            return True
        return name != "finish_reason" and (is_optional or any(answer.has_defaults for *_, answer in self.steps))

    def _empty(self) -> New:
        # Without a guard, the test relies on an IndexError that the migrated code does not raise.
        if not all(each.moved.guards_choices and "status" not in each.moved.reads for each in self.drafts):
            raise Unsupported(self.node, RESULT)
        return {"status": code('"failed"'), "output": code("[]"), "output_text": code('""')}

    def _fields(self, answer: Answer) -> New:
        new: New = {}
        for route, value in answer.fields.items():
            name = str(route[-1])
            if route[:-1] != ((0, "message") if name in FIELDS["message"] else (0,)):
                raise Unsupported(value, RESULT)
            if name in _RENAMED:
                new[_RENAMED[name]] = value
            elif name == "tool_calls" and name in self.reads:
                continue
            elif not is_pure(value) or (name == "tool_calls" and "finish_reason" in self.reads and not is_none(value)):
                raise Unsupported(value, RESULT)
            elif name == "finish_reason" and name in self.reads:
                new.update(_status(value, self.given.get("tool_calls") if "tool_calls" in self.reads else None))
            elif name in self.reads.keys() & _MUST_BE_SET and not is_none(value):
                raise Unsupported(value, RESULT)
        has_text = bool(new.keys() & _RENAMED.values())
        reason = self.given.get("finish_reason") if "finish_reason" in self.reads else None
        if (
            (has_text or _CALLS in answer.fields)
            and not reason
            and (
                "finish_reason" in self.reads.keys() - self.given.keys()
                or any(each.moved.guards_choices for each in self.drafts)
            )
        ):
            new["status"] = code('"completed"')
        is_blank = self._may_be_blank(answer.fields.get((0, "message", "content")), reason)
        if is_blank and not (reason and _CUT.keys() & set(ask.strings(reason) or ())):
            new["incomplete_details"] = code("None")
        return new | self._output(answer, has_text, is_blank)

    def _may_be_blank(self, text: ast.expr | None, reason: ast.expr | None) -> bool:
        """Whether the migrated code may look for the cause of an empty text. One with a cause would read as None."""
        if not text or "text" not in self.rewrite.moved.reads:
            return False
        blank = ask.values(text).where(lambda each: string(each.node) == "")
        calls = self.given.get("tool_calls") if "tool_calls" in self.reads else None
        if blank.example() and (True in tool_calls.are_given(calls) or string(reason) == "content_filter"):
            raise Unsupported(text, RESULT)
        return blank.may()

    def _output(self, answer: Answer, has_text: bool, is_blank: bool) -> New:
        """`output` is written once: with the tool calls if the code reads them, or else with the text."""
        needed = self.rewrite.moved.reads
        parts = ", content=[]" if needed & {"content", "message"} else ""
        message = code("[]") if is_blank else code(f'[@(type="message"{parts})]', NAMESPACE)
        if "tool_calls" not in self.reads or "tool_calls" not in self.given:
            is_read = is_blank or needed & {"output", "message"}
            return {"output": message} if is_read and has_text else {}
        if _CALLS not in answer.fields:
            return {}
        needs_text = "message" in needed and "content" not in self.given
        blank: New = {"output_text": code('""')} if needs_text else {}
        return blank | {
            "output": tool_calls.output(self.rewrite, answer.fields[_CALLS], message, self.reads["tool_calls"])
        }


def _asks_if_cut(read: Access) -> bool:
    """To such a test, a reason that a mock makes up is the same as that of a complete answer."""
    match parent(read.node):
        case ast.Compare(comparators=[other]) if read.name == "finish_reason":
            return all(string(each) in _CUT for each in getattr(other, "elts", [other]))
    return False


def _status(finish_reason: ast.expr, calls: ast.expr | None) -> dict[str, Code]:
    """The migrated code works the reason out from the status and the calls, so they must agree."""
    reasons, has_calls = set(ask.strings(finish_reason) or ()), tool_calls.are_given(calls)
    match finish_reason:
        case ast.IfExp(body=ast.Constant("tool_calls"), orelse=ast.Constant("stop")) if calls:
            if same(finish_reason.test, calls):
                return {"status": code('"completed"')}
    if (reasons, has_calls) in (({"stop"}, {False}), ({"tool_calls"}, {True})):
        return {"status": code('"completed"')}
    if len(reasons) != 1 or not reasons <= _CUT.keys():
        raise Unsupported(finish_reason, RESULT)
    details = code(f'@(reason="{_CUT[reasons.pop()]}")', NAMESPACE)
    return {"status": code('"incomplete"'), "incomplete_details": details}
