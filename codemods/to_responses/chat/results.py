"""Following each call's result forward, giving every value on the way a kind."""

import ast
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from to_responses.chat import own_fakes
from to_responses.chat.sites import WRAPPERS, Site
from to_responses.chat.type_tests import is_known_to_have_a_key, is_no_result
from to_responses.python import limits
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import EACH, At, Origin, Path, Use
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Scope, scope_of
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, last_name, method_call, passed_to, string

WHOLE_ANSWER = ("completion", "choice", "message")
"""The kinds of value that all become the Response itself."""

Loop = ast.For | ast.AsyncFor | ast.comprehension
Consumer = Loop | ast.Call | ast.YieldFrom
"""What takes the chunks out of a stream."""
_TAKE_CHUNKS = {"builtins.list", "builtins.tuple", "builtins.iter", "builtins.next", "itertools.islice"}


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


@dataclass(eq=False)
class Read:
    """A use of a result's part. `loops` are the stream loops that it came through."""

    use: Use
    kinds: dict[str, None] = field(default_factory=dict)
    sites: dict[Site, None] = field(default_factory=dict)
    loops: dict[Consumer, None] = field(default_factory=dict)

    @property
    def node(self) -> ast.AST:
        return self.use.node

    @property
    def kind(self) -> str:
        return next(iter(self.kinds))

    @property
    def site(self) -> Site:
        return next(iter(self.sites))


@dataclass(eq=False)
class Part:
    """One read of a field that could be given Chat's shape back, with all that was found by following it."""

    node: ast.expr
    name: str
    is_streamed: bool
    sites: dict[Site, None] = field(default_factory=dict)
    reads: dict[Read, None] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)


class _Start(NamedTuple):
    """A value to follow, with the stream loop and the parts that it came through."""

    node: ast.AST
    path: Path
    kind: str
    loop: Consumer | None = None
    parts: tuple[Part, ...] = ()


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


def _is_ruled_out(site: Site, kind: str, at: At | Use) -> bool:
    if at.path or not isinstance(at.node, ast.Name) or not isinstance(at.node.ctx, ast.Load):
        return False
    return is_no_result(at.node) or (kind in WHOLE_ANSWER and not site.old and is_known_to_have_a_key(at.node))


def loop_over(node: ast.AST) -> Loop | None:
    """The loop that goes through `node`, also as in `for index, each in enumerate(node)`."""
    match above := parent(node):
        case ast.Call(func=ast.Name(id="enumerate"), args=[first, *_]) if first is node:
            loop = parent(above)
            return loop if isinstance(loop, Loop) and loop.iter is above and _second_of(loop.target) else None
    return above if isinstance(above, Loop) and above.iter is node else None


def consumer_of(stream: ast.AST) -> Consumer | None:
    above, call = parent(stream), passed_to(stream)
    if call and (shows_the_text(call) or (call.args[:1] == [stream] and ask.external_name(call.func) in _TAKE_CHUNKS)):
        return call
    return above if isinstance(above, ast.YieldFrom) else loop_over(stream)


def shows_the_text(consumer: Consumer) -> bool:
    """Streamlit has this method on its module and on every container."""
    return isinstance(consumer, ast.Call) and last_name(consumer.func) == "write_stream"


def is_async(consumer: Consumer) -> bool:
    return isinstance(consumer, ast.AsyncFor) or bool(getattr(consumer, "is_async", False))


def _second_of(target: ast.expr) -> ast.Name | None:
    match target:
        case ast.Tuple(elts=[ast.Name(), ast.Name() as second]):
            return second
    return None


class Results:
    """The results of all calls. `ends` says where a value of some kind is converted, and so needs no following."""

    def __init__(self, fields: Mapping[tuple[str, str], Gives], ends: Callable[[str, At], bool]) -> None:
        self.reads: dict[Use, Read] = {}
        self.followed: dict[Site, None] = {}
        self.gaps: dict[Site, list[Gap]] = defaultdict(list)
        self.makers: dict[ast.AST, dict[Site, None]] = defaultdict(dict)
        """The nodes that make a value with a kind, and the calls behind each."""
        self.aliases: dict[ast.AST, dict[Site, None]] = defaultdict(dict)
        self.aliases_by_loop: dict[Consumer, dict[ast.AST, str]] = defaultdict(dict)
        """The places that a loop's chunks and their parts pass, with the kind at each."""
        self.by_site: dict[Site, list[Read]] = defaultdict(list)
        self.by_frame: dict[Scope, dict[Read, None]] = defaultdict(dict)
        self.optional_texts: set[ast.AST] = set()
        """Where an answer's text may still be None after the rewrite."""
        self.parts: dict[ast.AST, Part] = {}
        self.converted: set[ast.AST] = set()
        """The parts that get Chat's shape back, and so are not followed."""
        self._fields = fields
        self._ends = ends

    def register(self, site: Site) -> None:
        """Note a call, so that a reader it shares is seen to be shared even if its result is not followed."""
        self.makers[site.node][site] = None

    def trace(self, site: Site) -> None:
        if not site.invocation:
            return
        self.followed[site] = None
        raw = (
            site.wrapper
            or ask.objects(site.client).example(lambda each: any(name in each.name for name in WRAPPERS))
            or last_name(site.client) in WRAPPERS
        )
        first = "raw" if raw else "manager" if site.name == "stream" else "completion"
        work = [_Start(site.node, (), first)]
        seen = set(work)
        for start in work:
            for read in self._follow(site, start):
                if not read.use.path and (step := self._next(read.node, start)) and step not in seen:
                    seen.add(step)
                    work.append(step)

    def _follow(self, site: Site, start: _Start) -> list[Read]:
        node, path, kind, loop, parts = start
        if not isinstance(loop, ast.Call | ast.YieldFrom) or parent(node) is not loop:
            self.makers[node][site] = None
        trail = ask.uses_until(node, partial(self._stops, site, kind), path, limits.RESULT_FILES)
        fakes = [*own_fakes.of_methods(trail.aliases), *own_fakes.of_fields(trail.aliases[1:])]
        gaps = [*trail.gaps, *(Gap("patched", each) for each in fakes)]
        self.gaps[site] += gaps
        for alias in trail.aliases:
            self.aliases[alias][site] = None
        reads = [self.reads.setdefault(use, Read(use)) for use in trail.in_view if not _is_ruled_out(site, kind, use)]
        for read in reads:
            if site not in read.sites:
                self.by_site[site].append(read)
                self.by_frame[scope_of(read.node).frame][read] = None
            read.kinds[kind] = read.sites[site] = None
            if loop:
                read.loops[loop] = None
        if loop:
            self.aliases_by_loop[loop].update(dict.fromkeys(trail.aliases, kind))
        for part in parts:
            part.sites[site] = None
            part.reads.update(dict.fromkeys(reads))
            part.gaps += gaps
        return reads

    def _stops(self, site: Site, kind: str, at: At) -> bool:
        return _is_ruled_out(site, kind, at) or self._ends(kind, at)

    def _next(self, node: ast.AST, start: _Start) -> _Start | None:
        _, _, kind, loop, parts = start
        if kind in ("completion", "manager") and (over := loop_over(node)):
            target = (over.iter is not node and _second_of(over.target)) or over.target
            return _Start(target, (), "chunk" if kind == "completion" else "event", over)
        if kind == "completion" and (taker := consumer_of(node)) and not shows_the_text(taker):
            return _Start(node, (EACH,), "chunk", taker)
        found = access(node)
        gives = self._fields.get((kind, found.name)) if found and not found.is_probe else None
        if not found or not gives or found.node in self.converted:
            return None
        if found.name in ("usage", "tool_calls", "message"):
            part = self.parts.setdefault(found.node, Part(found.node, found.name, False))
            part.is_streamed |= loop is not None
            parts = parts if part in parts else (*parts, part)
        return _Start((gives.call and called(found.node)) or found.node, (EACH,) * gives.each, gives.kind, loop, parts)

    def parts_read(self, use: Use) -> list[At]:
        """The part that a use takes out of a result, if it is one that is followed."""
        read = None if use.path else self.reads.get(use)
        step = read and self._next(use.node, _Start(use.node, (), read.kind))
        return [At(step.node, step.path)] if step else []

    def converting(self, parts: set[ast.AST], sites: Iterable[Site], skipped: Container[Site]) -> "Results":
        """The results of the same calls, once some more parts are converted."""
        again = Results(self._fields, self._ends)
        again.converted = self.converted | parts
        again.makers.update({each: {} for each in again.converted})
        for site in sites:
            again.register(site)
            if site in self.followed and site not in skipped:
                again.trace(site)
        return again

    def streams(self, site: Site) -> list[ast.AST]:
        """The places where chunks are taken out of a call's result."""
        reads = (read for read in self.by_site[site] if read.kind in ("completion", "manager") and not read.use.path)
        return [read.node for read in reads if consumer_of(read.node)]

    def origins(self, node: ast.AST, path: Path = ()) -> Sources:
        return _origins(node, path, self, len(self.makers))


@remembered
def _origins(node: ast.AST, path: Path, results: Results, makers_so_far: int) -> Sources:
    found = ask.origins_until(node, results.makers, path)
    makers = [each.node for each in found.in_view if each.kind == "stop" and each.node not in results.converted]
    others = found.where(lambda each: each.kind != "stop" or each.node in results.converted).map(
        lambda each: Origin("external", each.node, "openai.types.chat") if each.kind == "stop" else each
    )
    sites = [site for each in makers for site in results.makers[each]]
    return Sources(sites, union([others, *(_default_of(each, results) for each in makers)]))


@query(lambda maker, cut: Answer())
def _default_of(maker: ast.AST, results: Results) -> Answer[Origin]:
    """What `getattr(value, name, default)` gives if the value may be no result."""
    match maker:
        case ast.Call(func=ast.Name("getattr"), args=[value, _, default]) if not is_guarded(value):
            if results.origins(value).others.example():
                return Answer([Origin("literal", default)])
    return Answer()
