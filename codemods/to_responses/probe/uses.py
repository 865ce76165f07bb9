"""What each Chat call of a project asks of its host. In doubt a feature counts as used, which costs one request."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from to_responses.chat.results import Read, access, consumer_of, shows_the_text
from to_responses.chat.sites import Site
from to_responses.model import STAGES, Position, Progress, Stage
from to_responses.planning import deciding
from to_responses.planning.groups import programs_with_calls
from to_responses.planning.plan import prepare
from to_responses.python.flow import ask
from to_responses.python.flow.answers import union
from to_responses.python.flow.values import EACH
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import position
from to_responses.python.index.program import Program
from to_responses.python.names import narrowing
from to_responses.python.source.nodes import parent, statement_of
from to_responses.python.source.shapes import dict_items, last_name, string
from to_responses.rules.base import Draft
from to_responses.rules.stream import chunk_reads
from to_responses.rules.stream.chunk_reads import ChunkReads
from to_responses.rules.stream.event_filters import needs_empty_chunks

PROMPT_ROLES = ("system", "developer", "user")
LABELS = ("id", "model", "created")


@dataclass(frozen=True)
class Use:
    """`stage` is that of the call's flow."""

    draft: Draft
    stage: Stage

    @property
    def site(self) -> Site:
        return self.draft.site

    @property
    def position(self) -> Position:
        return position(self.site.node)

    def sends(self, *keywords: str) -> bool:
        request = self.site.request
        passed_on = bool(request.splats) and self.mentions(*keywords)
        return passed_on or any(map(request.may_be_true, keywords))

    def sets(self, keyword: str) -> bool:
        """Like `sends`, for a keyword that means something when it is zero or False."""
        return self.sends(keyword) or self.site.request.values(keyword).may()

    def mentions(self, *words: str) -> bool:
        """Whether code that can run with the call has one of the words, as a name or a string."""
        program = self.site.module.program
        return any(program.having("names", word, 0) or program.having("strings", word, 0) for word in words)

    def has_string(self, word: str) -> bool:
        return bool(self.site.module.program.having("strings", word, 0))

    def reads(self, *attributes: str) -> bool:
        return any(self.site.module.program.having("outside_attributes", name, 0) for name in attributes)

    @property
    def method(self) -> str:
        return self.site.name

    @property
    def streams(self) -> bool:
        return self.method == "stream" or self.sends("stream")

    @property
    def notices_empty_pieces(self) -> bool:
        """Whether a loop over the stream may count, skip or act on a piece that has no text."""
        return any(
            reads.escapes or getattr(reads.body.loop, "iter", None) is not stream or needs_empty_chunks(reads.body)
            for stream, reads in self._loops()
        )

    @property
    def may_expect_whole_calls(self) -> bool:
        """Whether a loop over the stream reads the pieces of calls, and is not seen to add up their arguments."""
        reads_calls = any(reads.names & {"tool_calls", "function_call"} for _, reads in self._loops())
        return reads_calls and not any(map(_adds_arguments, self.draft.run.results.by_site[self.site]))

    def _loops(self) -> Iterator[tuple[ast.AST, ChunkReads]]:
        for stream in self.draft.run.results.streams(self.site) if self.method != "stream" else ():
            if (loop := consumer_of(stream)) and not shows_the_text(loop):
                yield stream, chunk_reads.through(self.draft, loop)

    @property
    def notices_none(self) -> bool:
        """Whether the patch gives None for a missing text, since the program could tell it from an empty one."""
        return "text" in self.draft.moved.reads

    @property
    def reads_labels(self) -> bool:
        """Whether the answer's own id, model or time may be read."""
        answers = (read for read in self.draft.run.results.by_site[self.site] if "completion" in read.kinds)
        return self.dumps or any((found := access(read.node)) and found.name in LABELS for read in answers)

    @property
    def reads_details(self) -> bool:
        """Whether the details of the token counts are read, or shown with the rest."""
        return "details" in self.draft.moved.reads or (self.dumps and self.mentions("usage"))

    @property
    def dumps(self) -> bool:
        """Whether some part of the answer may be used whole. That of a call which no decision frees may go anywhere."""
        return "whole" in self.draft.moved.reads or any(not hold.decision for hold in self.draft.holds)

    @property
    def dumps_calls(self) -> bool:
        return self.dumps or "call" in self.draft.moved.reads

    @property
    def has_text_parts(self) -> bool:
        """Whether a message may have several parts of text."""
        return _has_text_parts(self.site.module.program)

    @property
    def has_tools(self) -> bool:
        return self.sends("tools", "functions")

    @property
    def has_a_bare_tool(self) -> bool:
        """Whether a function in view leaves out its parameters."""
        tools = self.site.request.entries.get("tools", ())
        functions = union(ask.origins(each.value, (EACH, "function")) for each in tools)
        return bool(functions.example(lambda each: (keys := dict_items(each.node)) and "parameters" not in keys))

    @property
    def wants_one_call(self) -> bool:
        values = self.site.request.values("parallel_tool_calls")
        is_on = values.may() and values.must(lambda each: getattr(each.node, "value", None) is True)
        return self.sends("functions") or (self.sets("parallel_tool_calls") and not is_on)

    @property
    def names_its_host(self) -> bool:
        """Whether the source shows another host than OpenAI, for which the patch writes the portable shapes."""
        return any(hold.reason == "endpoint" for hold in self.draft.holds)

    @property
    def has_history(self) -> bool:
        """Whether the messages may hold an assistant's turn."""
        written = self.site.request.written.get("messages")
        if written and _is_a_prompt(written.value):
            return False
        messages = self.site.request.values("messages")
        starts_as_a_prompt = messages.may() and messages.must(lambda each: _is_a_prompt(each.node))
        return not starts_as_a_prompt or self.mentions("append", "extend", "assistant")


def _adds_arguments(read: Read) -> bool:
    """Whether every piece is added once: not to the first piece itself, and not only where the name is absent."""
    found = access(read.node)
    if not found or found.name != "arguments" or not isinstance(addition := statement_of(found.node), ast.AugAssign):
        return False
    is_onto_a_piece = last_name(getattr(addition.target, "value", None)) == "function"
    failed = (test for test, outcome in narrowing.facts(found.node) if not outcome)
    return not is_onto_a_piece and not any(last_name(test) in ("name", "id") for test in failed)


def _entry(node: ast.AST, name: str) -> str | None:
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return next((string(value) for key, value in pairs if key and string(key) == name), None)


def _is_a_prompt(node: ast.AST) -> bool:
    return isinstance(node, ast.List | ast.Tuple) and all(_entry(each, "role") in PROMPT_ROLES for each in node.elts)


@remembered
def _has_text_parts(program: Program) -> bool:
    nodes = (node for module in program.modules(program.having("strings", "text")) for node in ast.walk(module.tree))
    return any(_is_text_part(node) and not _is_the_only_text(node) for node in nodes)


def _is_text_part(node: ast.AST) -> bool:
    return _entry(node, "type") == "text"


def _is_the_only_text(part: ast.AST) -> bool:
    parts = parent(part)
    return isinstance(parts, ast.List | ast.Tuple) and sum(map(_is_text_part, parts.elts)) == 1


def find_uses(paths: Sequence[Path], progress: Progress | None = None) -> list[Use]:
    """The calls that are still to move, judged as if no host had been vouched for."""
    job = prepare(paths)
    uses = []
    for program in programs_with_calls(job.program):
        run, _ = deciding.start(program, job.accept - {"endpoint"}, (), progress or (lambda *_: None))
        for group in deciding.decide(run):
            stage = max((draft.stage for draft in group.drafts), key=STAGES.index)
            uses += [Use(draft, stage) for draft in group.drafts if not draft.site.kept]
    chosen = (use for use in uses if job.program.project.selected(use.position.path))
    return sorted(chosen, key=lambda use: use.position)
