"""Following each call's result forward, giving every value on the way a kind."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from to_responses.chat.sites import WRAPPERS, Site
from to_responses.chat.type_tests import is_no_result
from to_responses.python import limits
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.values import EACH, At, Origin, Path, Use
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, last_name, method_call, passed_to, string

Loop = ast.For | ast.AsyncFor | ast.comprehension


class Access(NamedTuple):
    """A field of `receiver` read by `node`: `x.name`, `getattr`, `hasattr`, `x["name"]`, `x.get("name")` or `in`."""

    node: ast.expr
    receiver: ast.expr
    name: str
    style: Literal["attribute", "getattr", "hasattr", "key", "get", "in", "not in"]
    default: ast.expr | None = None

    @property
    def is_probe(self) -> bool:
        return self.style in ("hasattr", "in", "not in")

    @property
    def when_there(self) -> bool:
        """What a probe gives if the field is there."""
        return self.style != "not in"


class Sources(NamedTuple):
    """The calls whose results can be at a node, and everything else that can."""

    sites: list[Site]
    others: Answer[Origin]


class Gives(NamedTuple):
    """The kind of a field's value; with `each`, of its elements; with `call`, of what calling it returns."""

    kind: str
    each: bool = False
    call: bool = False


@dataclass
class Read:
    """A use of a result's part. `loops` are the stream loops that it came through."""

    use: Use
    kinds: dict[str, None] = field(default_factory=dict)
    sites: dict[Site, None] = field(default_factory=dict)
    loops: dict[Loop, None] = field(default_factory=dict)

    @property
    def node(self) -> ast.AST:
        return self.use.node

    @property
    def kind(self) -> str:
        return next(iter(self.kinds))

    @property
    def site(self) -> Site:
        return next(iter(self.sites))


def access(node: ast.AST) -> Access | None:
    if not isinstance(node, ast.expr):
        return None
    above, method, call = parent(node), method_call(node), passed_to(node)
    if method and method[0] == "get" and method[1].args and (name := string(method[1].args[0])):
        return Access(method[1], node, name, "get", next(iter(method[1].args[1:]), None))
    if (probe := key_probe(node)) and probe.when_there:
        return probe
    if isinstance(above, ast.Attribute) and isinstance(above.ctx, ast.Load):
        return Access(above, node, above.attr, "attribute")
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Load) and (name := string(above.slice)):
        return Access(above, node, name, "key")
    if call and len(call.args) > 1 and call.args[0] is node and (name := string(call.args[1])):
        if ask.external_name(call.func) == "builtins.getattr":
            return Access(call, node, name, "getattr", next(iter(call.args[2:]), None))
        if ask.external_name(call.func) == "builtins.hasattr":
            return Access(call, node, name, "hasattr")
    return None


def key_probe(node: ast.expr) -> Access | None:
    """`"name" in node` or `"name" not in node`, also of `node.keys()`. `access` leaves out the second."""
    keys = method[1] if (method := method_call(node)) and method[0] == "keys" else node
    match test := parent(keys):
        case ast.Compare(ops=[ast.In() | ast.NotIn() as op]) if test.left is not keys and (name := string(test.left)):
            return Access(test, node, name, "in" if isinstance(op, ast.In) else "not in")
    return None


def _is_ruled_out(at: At | Use) -> bool:
    return not at.path and isinstance(at.node, ast.Name) and isinstance(at.node.ctx, ast.Load) and is_no_result(at.node)


def loop_over(node: ast.AST) -> Loop | None:
    """The loop that goes through `node`, also as in `for index, each in enumerate(node)`."""
    match above := parent(node):
        case ast.Call(func=ast.Name(id="enumerate"), args=[first, *_]) if first is node:
            loop = parent(above)
            return loop if isinstance(loop, Loop) and loop.iter is above and _second_of(loop.target) else None
    return above if isinstance(above, Loop) and above.iter is node else None


def _second_of(target: ast.expr) -> ast.Name | None:
    match target:
        case ast.Tuple(elts=[ast.Name(), ast.Name() as second]):
            return second
    return None


class Results:
    """The results of all calls. `ends` says where a value of some kind is converted, and so needs no following."""

    def __init__(self, fields: Mapping[tuple[str, str], Gives], ends: Callable[[str, At], bool]) -> None:
        self.reads: dict[Use, Read] = {}
        self.followed: set[Site] = set()
        self.gaps: dict[Site, list[Gap]] = defaultdict(list)
        self.makers: dict[ast.AST, dict[Site, None]] = defaultdict(dict)
        """The nodes that make a value with a kind, and the calls behind each."""
        self.aliases: dict[ast.AST, dict[Site, None]] = defaultdict(dict)
        self.aliases_by_loop: dict[Loop, dict[ast.AST, str]] = defaultdict(dict)
        """The places that a loop's chunks and their parts pass, with the kind at each."""
        self.by_site: dict[Site, list[Read]] = defaultdict(list)
        self._fields = fields
        self._ends = ends

    def register(self, site: Site) -> None:
        """Note a call, so that a reader it shares is seen to be shared even if its result is not followed."""
        self.makers[site.node][site] = None

    def trace(self, site: Site) -> None:
        if not site.invocation:
            return
        self.followed.add(site)
        raw = (
            site.wrapper
            or ask.objects(site.client).example(lambda each: any(name in each.name for name in WRAPPERS))
            or last_name(site.client) in WRAPPERS
        )
        first = "raw" if raw else "manager" if site.name == "stream" else "completion"
        work: list[tuple[ast.AST, Path, str, Loop | None]] = [(site.node, (), first, None)]
        seen = set(work)
        for start, path, kind, loop in work:
            self.makers[start][site] = None
            trail = ask.uses_until(start, partial(self._stops, kind), path, limits.RESULT_FILES)
            self.gaps[site] += trail.gaps
            for alias in trail.aliases:
                self.aliases[alias][site] = None
            if loop:
                self.aliases_by_loop[loop].update(dict.fromkeys(trail.aliases, kind))
            for use in trail.in_view:
                if _is_ruled_out(use):
                    continue
                read = self.reads.setdefault(use, Read(use))
                if site not in read.sites:
                    self.by_site[site].append(read)
                read.kinds[kind] = read.sites[site] = None
                if loop:
                    read.loops[loop] = None
                if not use.path and (step := self._next(use.node, kind, loop)) and step not in seen:
                    seen.add(step)
                    work.append(step)

    def _stops(self, kind: str, at: At) -> bool:
        return _is_ruled_out(at) or self._ends(kind, at)

    def _next(self, node: ast.AST, kind: str, loop: Loop | None) -> tuple[ast.AST, Path, str, Loop | None] | None:
        if kind in ("completion", "manager") and (over := loop_over(node)):
            target = (over.iter is not node and _second_of(over.target)) or over.target
            return target, (), "chunk" if kind == "completion" else "event", over
        found = access(node)
        gives = self._fields.get((kind, found.name)) if found and not found.is_probe else None
        if not found or not gives:
            return None
        return (gives.call and called(found.node)) or found.node, (EACH,) * gives.each, gives.kind, loop

    def origins(self, node: ast.AST, path: Path = ()) -> Sources:
        found = ask.origins_until(node, self.makers, path)
        sites = [site for each in found.in_view if each.kind == "stop" for site in self.makers[each.node]]
        return Sources(sites, found.where(lambda each: each.kind != "stop"))

    def sources(self, node: ast.AST, path: Path = ()) -> tuple[list[Site], list[Origin]]:
        """The calls whose results can be at a node, and everything else that can."""
        sites, others = self.origins(node, path)
        return sites, [*others.in_view, *(Origin("unknown", gap.node, gap.why) for gap in others.gaps)]
