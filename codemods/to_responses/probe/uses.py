"""What each Chat call of a project asks of its host. In doubt a feature counts as used, which costs one request."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from to_responses.chat.sites import Site, find_sites
from to_responses.model import Call, Progress
from to_responses.planning.plan import Plan, prepare
from to_responses.python.index.module import position
from to_responses.python.source.shapes import last_name, string

BY_POSITION = ("enumerate", "islice", "next", "anext")
PROMPT_ROLES = ("system", "developer", "user")


@dataclass(frozen=True)
class Use:
    call: Call
    site: Site

    def sends(self, *keywords: str) -> bool:
        request = self.site.request
        passed_on = bool(request.splats) and self.mentions(*keywords)
        return passed_on or any(map(request.may_be_true, keywords))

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
    def goes_by_position(self) -> bool:
        """Whether the call's file numbers, skips or slices anything."""
        return any(
            isinstance(node, ast.Slice) or (isinstance(node, ast.Call) and last_name(node.func) in BY_POSITION)
            for node in ast.walk(self.site.module.tree)
        )

    @property
    def has_tools(self) -> bool:
        return self.sends("tools", "functions")

    @property
    def names_its_host(self) -> bool:
        """Whether the source shows another host than OpenAI, for which the patch writes the portable shapes."""
        return any(hold.reason == "endpoint" for hold in self.call.holds)

    @property
    def has_history(self) -> bool:
        """Whether the messages may hold an assistant's turn."""
        written = self.site.request.written.get("messages")
        if written and _is_a_prompt(written.value):
            return False
        messages = self.site.request.values("messages")
        starts_as_a_prompt = messages.may() and messages.must(lambda each: _is_a_prompt(each.node))
        return not starts_as_a_prompt or self.mentions("append", "extend", "assistant")


def _is_a_prompt(node: ast.AST) -> bool:
    def role(message: ast.expr) -> str | None:
        pairs = zip(message.keys, message.values, strict=True) if isinstance(message, ast.Dict) else ()
        return next((string(value) for key, value in pairs if key and string(key) == "role"), None)

    return isinstance(node, ast.List | ast.Tuple) and all(role(each) in PROMPT_ROLES for each in node.elts)


def find_uses(paths: Sequence[Path], progress: Progress | None = None) -> list[Use]:
    """The calls that are still to move, judged as if no host had been vouched for."""
    job = prepare(paths, (), ())
    plan = Plan(job._replace(accept=job.accept - {"endpoint"}, endpoints=set()), job.programs, progress)
    calls = {call.position: call for call in plan.calls if call.outcome in ("auto", "manual")}
    modules = job.program.modules(sorted({place.path for place in calls}))
    sites = [site for module in modules for site in find_sites(module)]
    return [Use(calls[position(site.node)], site) for site in sites if position(site.node) in calls]
