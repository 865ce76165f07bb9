"""What is no difference: ids, times, each API's own wording, and whatever varies between two runs of the original."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from to_responses.standin.scenarios import SCENARIOS, STREAM_ERROR, TOO_LONG

_FAILURES = {each.failure.message for each in SCENARIOS.values() if each.failure} | {STREAM_ERROR["message"]}
_ANY_FAILURE = "|".join(map(re.escape, sorted(_FAILURES)))
_TOO_LONG_ON_RESPONSES = (TOO_LONG.responses_wording or [""])[0]
_STARTS_OF_TOO_LONG = f"{TOO_LONG.message[:9]}|{_TOO_LONG_ON_RESPONSES[:9]}"
_SDK_CLASSES = (
    r"ChatCompletion\w*|CompletionUsage|Choice(Delta\w*|Logprobs)|StreamStep"
    r"|Response(Usage|\w+Event|(Output|Function|Custom|Reasoning)[A-Z]\w+)"
)
# A program's own classes are often called Response or Choice, so the SDK's are known by their first field.
_SDK_OBJECT = re.compile(
    rf"\b(Parsed)?(({_SDK_CLASSES})(\[\S*?\])?\((?=\w+=)"
    r"|Response(\[\S*?\])?\((?=id='resp_)|Choice(\[\S*?\])?\((?=(finish_reason|delta)=))"
)
_WITHIN_AN_OBJECT = re.compile(r"""'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*"|[()]|$""", re.MULTILINE)
_SAME = [
    (r"/to-responses-\w+/\d+/", "/<scratch>/"),
    (r"127\.0\.0\.1:\d+", "<loopback>"),
    (r"(/deployments/[^/\s]+)?/(chat/completions|responses)\b(\?api-version=[\w-]+)?", "/<api>"),
    (r'(?m)^.*HTTP Request: POST \S+/<api> "HTTP/.*$', ""),
    (r"\b(chatcmpl-|resp_)[0-9a-f]+\b", "<id>"),
    (r"\b0x[0-9a-f]{6,}\b|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<id>"),
    (r"\b\d\d:\d\d:\d\d([.,]\d+)?|\b\d+(\.\d+)? ?(ms|s|secs?|seconds|it/s|s/it)\b", "<time>"),
    (r"""(?i)((elapsed|latency|_ms\b)\w*["']?[:= ]+)[\d.]+""", r"\1<time>"),
    (r"""(?i)((took|duration|time)\w*["']?[:= ]+)\d+\.\d+""", r"\1<time>"),
    (r'(\.py"?(, line |:))\d+', r"\1<line>"),
    (r"(\| [\w.]+:[\w<>]+:)\d+(?= - )", r"\1<line>"),  # As loguru writes it.
    (r"(?m)^((FAILED|ERROR) \S+::.*?) - .*$", r"\1"),
    (r"\d+ warnings?(, | (?=in <time>))|, \d+ warnings?", ""),
    (r"\[gw\d+\] |\[ *\d+%\]", ""),  # Which of pytest's workers runs a test, and when.
    (r"(?m)^=+ (.*) =+$", r"\1"),
    # An error's class and where it is caught are behaviour. Its words are the service's.
    (re.escape(TOO_LONG.message.replace("'", "\\'")), TOO_LONG.message),
    (re.escape(_TOO_LONG_ON_RESPONSES), TOO_LONG.message),
    (rf"({re.escape(TOO_LONG.message)}[^\n]*?)\binput\b", rf"\1{TOO_LONG.param}"),
    (r"The stream ended before [^\n.]*\.", STREAM_ERROR["message"]),
    (rf"Error code: \d+ - (\{{[^\n]*?)?({_ANY_FAILURE})(?(1)[^\n]*?\}}\}})", r"\2"),
    (rf"Error code: 400 - (\{{[^\n]*?)?({_STARTS_OF_TOO_LONG})[^\n]*", TOO_LONG.message),  # Words that are cut short.
    (rf'"({_ANY_FAILURE})"', r"'\1'"),  # The quotes of a repr depend on the words.
]
_PATTERNS = [(re.compile(pattern), replacement) for pattern, replacement in _SAME]
# Tracebacks and warnings quote the source, which the patch changes. The last is the switch's own log line.
_QUOTED_SOURCE = re.compile(
    r"(?m)^ *\+? ?(Exception Group )?Traceback \(most recent call last\):\n( .*\n)*(\S.*\n(  .*\n|    .*\n)*)?"
    r"|^(During handling of the above|The above exception was).*\n"
    r"|^.*:\d+: \w*Warning: .*\n( .*\n)*"
    r"|^ *╭─+ Traceback .*\n( *│.*\n)* *╰.*\n( *\S.*\n)?"
    r"|(?<=Traceback \(most recent call last\):)(\\n  (\\[^n]|[^\\\n])*)+"  # Inside a string, as in a JSON log.
    r"|^.*Using Chat Completions, not Responses: .*\n"
)
_NONE = re.compile(r"\b(None|null|NULL)\b")
_NOTHING = re.compile(rf"{_NONE.pattern}|''|\"\"")
_TOKEN = re.compile(r"\w+|\W")


def steady(text: str) -> str:
    for pattern, replacement in _PATTERNS:
        text = pattern.sub(replacement, text)
    return text


def without_sdk_objects(text: str) -> str:
    """Each is left out up to its closing bracket, or to the end of the line if it is cut short."""
    kept, position = [], 0
    while start := _SDK_OBJECT.search(text, position):
        kept += [text[position : start.start()], "<object>"]
        depth = 1
        for token in _WITHIN_AN_OBJECT.finditer(text, start.end()):
            depth, position = depth + (token[0] == "(") - (token[0] == ")"), token.end()
            if not depth or not token[0]:
                break
    return "".join(kept) + text[position:]


def without_none(text: str) -> str:
    """Where an answer has no text, Chat gives None and Responses an empty string. Only acting on that is behaviour."""
    return _NOTHING.sub("", text)


def count_none(text: str) -> int:
    return len(_NONE.findall(text))


def without_quoted_source(text: str) -> str:
    """The same number of lines, with those of tracebacks and warnings left empty."""
    return _QUOTED_SOURCE.sub(lambda match: "\n" * match[0].count("\n"), text)


def varies_alike(first: str, second: str, other: str) -> bool:
    """Whether `other` differs from `first` only where `second` does."""
    if other in (first, second):
        return True
    ours, theirs, others = (_TOKEN.findall(each) for each in (first, second, other))
    varying = [(start, end) for start, end, _, _ in _changes(ours, theirs)]
    return all(
        any(low <= start and end <= high for low, high in varying) for start, end, _, _ in _changes(ours, others)
    )


class Hunk(NamedTuple):
    """Lines that differ. `line` is the index of the first of `before`."""

    line: int
    before: Sequence[str]
    after: Sequence[str]


def first_hunk(first: Sequence[str], second: Sequence[str], other: Sequence[str]) -> Hunk | None:
    """Where `other` first differs from `first` in a way that `second`, another run of the same, does not."""
    twins: dict[int, str] = {}
    unsteady = []
    for start, end, low, high in _changes(first, second):
        if end - start == high - low:
            twins.update(zip(range(start, end), second[low:high], strict=True))
        else:
            unsteady.append((start, end))
    for start, end, low, high in _changes(first, other):
        while start < end and low < high and varies_alike(first[start], twins.get(start, first[start]), other[low]):
            start, low = start + 1, low + 1
        if (start < end or low < high) and not any(left <= start and end <= right for left, right in unsteady):
            return Hunk(start, first[start:end], other[low:high])
    return None


def _changes(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    if len(old) == len(new):  # Matching by content would pair a line or a number with an equal one elsewhere.
        return [(index, index + 1, index, index + 1) for index in range(len(old)) if old[index] != new[index]]
    return [opcode[1:] for opcode in SequenceMatcher(None, old, new).get_opcodes() if opcode[0] != "equal"]
