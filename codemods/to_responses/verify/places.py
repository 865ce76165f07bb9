"""Which call a request came from, and how far the command got with each call that moved."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence

from to_responses.model import Position
from to_responses.standin.answers import seed_of
from to_responses.standin.traffic import Exchange
from to_responses.verify.report import Reach
from to_responses.verify.requests import is_concurrent, without_replays
from to_responses.verify.running import Run
from to_responses.verify.subjects import Subject


class Places:
    """Knows the lines of each moved call's statement, as they are before the migration."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.lines: dict[Position, range] = {}
        by_path = defaultdict(list)
        for position in subject.moved:
            if not position.cell:
                by_path[position.path].append(position)
        for path, positions in by_path.items():
            statements = _statements(subject.source(path))
            for position in positions:
                around = [lines for lines in statements if position.line in lines]
                self.lines[position] = min(around, key=len, default=range(position.line, position.line + 1))

    def call_of(self, exchange: Exchange) -> Position | None:
        """The moved call that sent a request of the original."""
        for path, line in exchange.lines:
            calls = [call for call, lines in self.lines.items() if call.path == path and line in lines]
            if calls:
                return min(calls, key=lambda call: abs(call.line - line))
        return None

    def to_show(self, before: Exchange | None, after: Exchange | None) -> Position | None:
        """The place of a request in the user's working tree."""
        ours = after if self.subject.after_is_the_tree else before
        if before and ours is before and (call := self.call_of(before)):
            return call
        if ours and ours.lines:
            return Position(ours.lines[0][0], line=ours.lines[0][1])
        return self.subject.moved[0] if len(self.subject.moved) == 1 else None

    def unseen(self, runs: Iterable[Run]) -> dict[str, list[int]]:
        """By file, the lines of the calls that no request of the original is known to come from."""
        seen = {self.call_of(exchange) for run in runs for exchange in run.exchanges}
        wanted: dict[str, list[int]] = defaultdict(list)
        for call in self.lines.keys() - seen:
            wanted[call.path].append(call.line)
        return wanted

    def reach(self, pairs: Sequence[tuple[Run, Run]], ran: frozenset[tuple[str, int]]) -> dict[Position, Reach]:
        """`pairs` are runs before and after, and `ran` those of the `unseen` lines that were executed."""
        requests = [each for before, after in pairs for each in _chat_requests(before, after)]
        sent = {self.call_of(exchange) for exchange, _ in requests}
        moved = {self.call_of(exchange) for exchange, stayed in requests if not stayed}

        def reach_of(call: Position) -> Reach:
            if call in sent:
                return "reached" if call in moved else "fell-back"
            if call.cell or (call.path, call.line) in ran:
                # A moved request with no known call, as from a thread pool or a notebook, may be this call's.
                return "untraced" if None in moved else "never-ran" if call.cell else "mocked"
            return "never-ran"

        reaches = {call: reach_of(call) for call in self.subject.moved}
        untraced = [call for call, reach in reaches.items() if reach == "untraced"]
        return reaches | {untraced[0]: "reached"} if len(untraced) == 1 else reaches


def _chat_requests(before: Run, after: Run) -> list[tuple[Exchange, bool]]:
    """Each Chat request of the original, and whether it was still on Chat after."""
    earlier, later = without_replays(before.exchanges), without_replays(after.exchanges)
    if len(earlier) == len(later) and not is_concurrent(earlier):
        return [(old, new.api == "chat") for old, new in zip(earlier, later, strict=True) if old.api == "chat"]
    on_chat = {seed_of(each.meaning) for each in later if each.api == "chat" and each.meaning}
    return [(old, seed_of(old.meaning) in on_chat) for old in earlier if old.api == "chat" and old.meaning]


def _statements(source: bytes) -> list[range]:
    """The lines of each statement; of one that has a body, the lines above the body."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            return []
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None)
            last = max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
            found.append(range(node.lineno, last + 1))
    return found
