"""Code that reaches members by strings or wholesale: `getattr`, `setattr`, `patch`, `__dict__`, serialisers."""

import ast
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from to_responses.python import limits
from to_responses.python.flow import (
    ask,
    classes,
    command_lines,
    computed_classes,
    doctests,
    importing,
    receivers,
    roundabout_patches,
)
from to_responses.python.flow.answers import Answer, Gap, Why
from to_responses.python.index.facts import Facts
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import functions
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, keyword, last_name, passed_to, string

_GETTERS = ("getattr", "methodcaller", "attrgetter", "getattr_static")
_PATCHERS = ("setattr", "patch", "object", "spy")
_TAKE_NAMES = {*_GETTERS, *_PATCHERS, "format", "format_map", "globals", "eval"}
_CALLED_WITH_NAMES = {each.encode() for each in (*_GETTERS, *_PATCHERS)}


class Access(NamedTuple):
    """Code that gets or sets attributes of `subject` whose names it works out. `names` are those, if they are known."""

    subject: ast.expr
    node: ast.AST
    sets: bool
    names: list[str] | None = None
    wholesale: bool = True


def lookups(home: Module, owners: list[ast.ClassDef] | None, name: str) -> Iterator[Gap]:
    """Where a member may be fetched or patched through a string. It is a module's own if `owners` is None."""
    program = home.program

    def may_own(subject: ast.expr) -> bool:
        found = ask.near(subject)
        if owners is None:
            return found.example(lambda each: each.kind == "module" and each.name == module_key(home.path)) is not None
        return not owners or any(receivers.may_be(found, each) for each in owners)

    for module in program.modules(_may_look_up(program, name)):
        for text in (each for each in module.strings if name in str(each.value)):
            yield from _by_string(text, name, may_own)
    yield from roundabout_patches.gaps(home, name, may_own)
    yield from command_lines.gaps(home, owners, name)
    yield from doctests.gaps(home, name)
    if owners is None:
        yield from _computed_on_module(home, name)
    for owner in owners or ():
        yield from _aimed_at(owner, lambda each: _may_get(each, name), "referenced", name)


@remembered
def _may_look_up(program: Program, name: str) -> list[str]:
    """The files in which a string with a member's name may be given to a function that looks it up."""
    with_paths = program.having("names", "attrgetter")

    def may_look_up(path: str) -> bool:
        facts = program.facts(path)
        is_passed = not name.isascii() or path in with_paths or facts.passes(name, _CALLED_WITH_NAMES)
        return (is_passed or facts.may_have_field(name)) and facts.has("strings", name)

    found = filter(may_look_up, program.with_word(name))
    return [path for path in found if not _TAKE_NAMES.isdisjoint(program.facts(path).names)]


def _may_get(access: Access, name: str) -> bool:
    return not access.sets and not access.wholesale and (access.names is None or name in access.names)


def _by_string(text: ast.Constant, name: str, may_own: Callable[[ast.expr], bool]) -> Iterator[Gap]:
    value, call = str(text.value), passed_to(text)
    if re.search(rf"\{{[\w.\[\]]*\.{re.escape(name)}[.\[]", value):
        yield Gap("referenced", text, name)
    function, steps = last_name(call.func) if call else "", value.split(".")
    if not call or name not in (steps if function == "attrgetter" else steps[-1:]):
        return
    subject = call.args[0] if call.args and call.args[0] is not text else None
    if may_own(subject) if subject else not module_of(text).whole.subject.names_own_member(value):
        if function in _GETTERS:
            yield Gap("referenced", text, name)
        elif function in _PATCHERS:
            yield Gap("patched", text, name)


@remembered
def _accesses_of_module(home: Module) -> list[Access]:
    program, key = home.program, module_key(home.path)
    spellings = {*importing.spellings(home, posixpath.basename(key))}

    def may_be_aimed(path: str) -> bool:
        facts = program.facts(path)
        if facts.bound_by_import.isdisjoint(spellings) or not any(map(facts.may_pass, spellings)):
            return False
        calls = [*_computed(facts, "getattr"), *facts.first_arguments("setattr"), *facts.first_arguments("vars")]
        calls += facts.first_arguments("getmembers")
        return any(each.partition(",")[0].rpartition(".")[2] in spellings for each in calls)

    words = {path for word in ("getattr", "setattr", "vars", "getmembers") for path in program.with_word(word)}
    paths = [path for path in program.graph.importers(home.path) if path in words and may_be_aimed(path)]
    return [
        access
        for module in program.modules(paths)
        for access in _accesses_in(module)
        if ask.near(access.subject).example(lambda each: each.kind == "module" and each.name == key)
    ]


def writes_to_module(home: Module, name: str, is_passed_around: Callable[[], bool]) -> list[Gap]:
    """A module that is passed around may be the object of any `setattr` that is not traced."""
    found = _accesses_of_module(home)
    if (untraced := [each for each in _untraced_accesses(home.program) if each.sets]) and is_passed_around():
        found = [*found, *untraced]
    return [Gap("unknown", each.node, name) for each in found if _may_set(each, name)]


def wrappings(home: Module, name: str) -> list[Gap]:
    """Where a member of a module that is passed around may be fetched, in code that also replaces members."""
    return [Gap("referenced", each.node, name) for each in _untraced_accesses(home.program) if _may_get(each, name)]


@remembered
def _untraced_accesses(program: Program) -> list[Access]:
    found = (each for module in program.modules(_setting_by_name(program)) for each in _accesses_in(module))
    return [each for each in found if ask.near(each.subject).gaps]


def _may_set(access: Access, name: str) -> bool:
    return access.sets and (access.names is None or name in access.names)


def _computed_on_module(home: Module, name: str) -> Iterator[Gap]:
    found = _accesses_of_module(home)
    yield from (Gap("referenced", each.node, name) for each in found if _may_get(each, name) or each.wholesale)
    itself = [each for each in home.names.get("__name__", ()) if picks_from_modules(each)]
    for read in (*home.names.get("globals", ()), *home.names.get("eval", ()), *itself):
        if any(_may_spell(text, name) for text in home.strings):
            yield Gap("referenced", read, name)


def picks_from_modules(key: ast.AST) -> bool:
    above = parent(key)
    return isinstance(above, ast.Subscript) and ask.external_name(above.value) == "sys.modules"


def _may_spell(text: ast.Constant, name: str) -> bool:
    """Whether a string is a name, or the prefix or suffix that one is built with."""
    piece = string(text) or ""
    is_joined = isinstance(parent(text), ast.JoinedStr | ast.BinOp) and bool(piece.strip("_"))
    return piece == name or (is_joined and (name.startswith(piece) or name.endswith(piece)))


def _computed(facts: Facts, function: str) -> list[str]:
    """The calls of `getattr` or `setattr` in a file whose second argument is not a plain string."""
    return [each for each in facts.first_arguments(function) if not each.endswith(',""')]


@remembered
def _accesses_in(module: Module) -> list[Access]:
    found = [Access(each.value, each, not _is_only_read(each)) for each in module.attributes.get("__dict__", ())]
    for word in ("getattr", "setattr", "vars"):
        for call in filter(None, map(called, module.names.get(word, ()))):
            if word == "vars" and call.args:
                found.append(Access(call.args[0], call, not _is_only_read(call)))
            elif len(call.args) > 1 and (word == "setattr" or not string(call.args[1])):
                found.append(Access(call.args[0], call, word == "setattr", ask.strings(call.args[1]), False))
    for call in filter(None, map(called, module.attributes.get("__setattr__", ()))):
        subject = call.args[0] if len(call.args) == 3 else getattr(call.func, "value", call)
        found += [Access(subject, call, True, ask.strings(call.args[-2]), False)] if len(call.args) > 1 else []
    for call in module.calls_of("getmembers"):
        found += [Access(each, call, False, wholesale=False) for each in call.args[:1]]
    for name in ("parse_args", "parse_known_args"):
        for call in filter(None, map(called, module.attributes.get(name, ()))):
            found += [Access(each, call, True) for each in filter(None, [keyword(call, "namespace"), *call.args[1:]])]
    return found


def _is_only_read(namespace: ast.AST) -> bool:
    """Whether an object's dict of attributes is looked at or copied here, and so not changed."""
    above, call = parent(namespace), passed_to(namespace)
    if isinstance(above, ast.Subscript):
        return isinstance(above.ctx, ast.Load)
    is_splat = isinstance(above, ast.Dict) or (isinstance(above, ast.keyword) and not above.arg)
    return (
        last_name(above) in ("items", "keys", "values", "get", "copy")
        or (call is not None and functions.changes_no_argument(ask.external_name(call.func)))
        or isinstance(above, ast.FormattedValue | ast.Compare | ast.For | ast.comprehension)
        or is_splat
    )


def _may_reflect_on_others(facts: Facts) -> bool:
    """Whether a file may reach attributes by computed names on anything but `self`."""
    calls = [*_computed(facts, "getattr"), *facts.first_arguments("setattr"), *facts.first_arguments("vars")]
    return any(each.partition(",")[0] != "self" for each in calls) or not facts.outside_attributes.isdisjoint(
        ("__dict__", "__setattr__", *["parse_args", "parse_known_args"] * ("namespace" in facts.keywords))
    )


@remembered
def _reflecting(module: Module) -> list[str]:
    """The files with such code that can run with a module. If they are many, those at first or second hand."""
    program, graph = module.program, module.program.graph
    words = ("getattr", "setattr", "vars", "__dict__", "__setattr__", "namespace")
    users = [path for path in (module.path, *graph.importers(module.path)) if not program.is_test(path)]
    near = set(users).union(*map(graph.imported, users))
    paths = {path for word in words for path in program.with_word(word) if path in near}
    found = {path for path in paths if _may_reflect_on_others(program.facts(path))}
    every = found.union(_setting_by_name(program))
    return sorted(found if program.is_too_much(every, limits.REFLECTING_FILES) else every)


@remembered
def _setting_by_name(program: Program) -> list[str]:
    """The files that call `setattr` with a computed name on anything but `self`, unless they are too many."""
    paths = program.having("names", "setattr", 4 * limits.REFLECTING_FILES)
    found = [
        path
        for path in paths
        if any(each.partition(",")[0] != "self" for each in _computed(program.facts(path), "setattr"))
        and not program.is_test(path)
    ]
    return [] if program.is_too_much(found, limits.REFLECTING_FILES) else found


@remembered
def _accesses_near(cls: ast.ClassDef) -> Answer[Access]:
    home = module_of(cls)
    paths = _reflecting(home)
    if home.whole.is_too_much(paths, limits.REFLECTING_FILES):
        return Answer(gaps=[Gap("limit", cls, cls.name)])
    modules = dict.fromkeys([*map(module_of, classes.lineage(cls)), *home.program.modules(paths)])
    return Answer(each for module in modules for each in _accesses_in(module))


def _aimed_at(cls: ast.ClassDef, test: Callable[[Access], bool], why: Why, name: str = "") -> list[Gap]:
    """A gap if an access of some kind may be made to a class's instances."""
    found = _accesses_near(cls)
    aimed = found.example(lambda each: test(each) and _is_aimed_at(each, cls))
    return [*found.gaps, *([Gap(why, aimed.node, name)] if aimed else [])]


def _is_aimed_at(access: Access, cls: ast.ClassDef) -> bool:
    """An object that cannot be traced counts in the files that know the class, unless it is only read by a name."""
    found = ask.objects(access.subject)
    if found.example(lambda each: receivers.is_related(each, cls)):
        return True
    here, home = module_of(access.node), module_of(cls)
    knows_class = here is home or home.path in here.whole.graph.imported(here.path)
    return knows_class and (access.sets or access.wholesale) and receivers.may_be(found, cls)


@remembered
def unseen_writes(cls: ast.ClassDef, name: str) -> list[Gap]:
    """Where `setattr`, `__dict__` or a computed subclass may set an attribute of a class's instances."""
    computed = [Gap("unknown", each, name) for each in computed_classes.setting(cls, name)]
    return [*_aimed_at(cls, lambda each: _may_set(each, name), "unknown", name), *computed]


def is_read_wholesale(cls: ast.ClassDef) -> bool:
    return bool(_aimed_at(cls, lambda each: each.wholesale, "exported"))
