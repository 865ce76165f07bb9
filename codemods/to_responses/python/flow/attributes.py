"""Attributes: what `x.name` can be, and who reads one that is defined or stored."""

import ast
import posixpath
from collections.abc import Iterator

from to_responses.python import limits
from to_responses.python.flow import ask, classes, decorators, members, receivers, records, reflection
from to_responses.python.flow.answers import Answer, Gap, split
from to_responses.python.flow.values import Origin, Reach, Use
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import in_test, module_of, scope_of
from to_responses.python.libraries import definitions, functions
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import last_name, passed_to


@query(lambda cls, cut: Answer(gaps=[Gap(cut, cls)]))
def bindings(cls: ast.AST, which: str, name: str) -> Answer[ast.AST]:
    """The bindings that `x.name` can read, inside the class or out. `which` is the `name` of x's Origin."""
    assert isinstance(cls, ast.ClassDef)
    own, outside = members.own(cls, which, name), members.outside_writes(module_of(cls), name)
    found = [each for each in outside.in_view if receivers.may_be(ask.near(each.value), cls, which)]
    if any(isinstance(each, Def) for each in own):
        return Answer([*own, *found])
    return Answer([*own, *found], [*outside.gaps, *reflection.unseen_writes(cls, name)])


def of_object(owner: Origin, name: str, read: ast.AST, reach: Reach) -> Iterator[ast.AST | Gap]:
    """The bindings behind a member of one of the project's classes or instances."""
    cls = owner.node
    assert isinstance(cls, ast.ClassDef)
    found = Answer(members.own(cls, owner.name, name)) if reach is Reach.NEAR else bindings(cls, owner.name, name)
    yield from found.in_view
    yield from (Gap(gap.why, read, gap.detail) for gap in found.gaps)
    if not found.in_view or (reach is Reach.NEAR and _is_set_outside(owner, name, found)):
        yield Gap("unknown", read)
    elif reach is Reach.ALL and _outsiders_may_set(owner, name, found):
        yield Gap("exported", read, cls.name)


def _is_set_outside(owner: Origin, name: str, own: Answer[ast.AST]) -> bool:
    """Whether code outside the class may assign a member, judged without asking any callers."""
    assert isinstance(owner.node, ast.ClassDef)
    written = members.outside_writes(module_of(owner.node), name)
    if own.example(lambda each: isinstance(each, Def)):
        # A test that replaces a method makes a double, and those have rules of their own.
        written = Answer(each for each in written.in_view if not in_test(each))
    return written.may(lambda each: receivers.may_be(ask.near(each.value), owner.node, owner.name))  # type: ignore[arg-type]


def _outsiders_may_set(owner: Origin, name: str, found: Answer[ast.AST]) -> bool:
    """A package's users may assign a public field. Their subclasses may also replace a public method."""
    assert isinstance(owner.node, ast.ClassDef)
    if name.startswith("_") or classes.is_enum(owner.node):
        return False
    if found.must(lambda each: isinstance(each, Def | ast.ClassDef)):
        return not owner.name and classes.is_exported(owner.node)
    return any(map(classes.is_exported, classes.descendants(owner.node))) or _is_handed_out(owner.node)


def owners_of(binding: ast.AST) -> list[ast.ClassDef]:
    """The classes whose member a binding sets; none if some are not known."""
    if not isinstance(binding, ast.Attribute):
        return list(filter(None, [classes.class_around(binding)]))
    found = ask.objects(binding.value).where(lambda each: not each.is_none)
    owners = [each.node for each in found.in_view if isinstance(each.node, ast.ClassDef)]
    return owners if found.must(lambda each: isinstance(each.node, ast.ClassDef)) else []


@query(lambda binding, cut: Answer(gaps=[Gap(cut, binding)]))
def reads(binding: ast.AST, name: str) -> Answer[ast.AST]:
    """Every `x.name` that may read a class's member or an attribute that was stored."""
    home, owners = module_of(binding), owners_of(binding)
    family = sorted({each for owner in owners for each in classes.family(owner)}, key=lambda each: each.name)
    programs = dict.fromkeys(module_of(each).program for each in (binding, *owners))
    limit = limits.CALLER_FILES if isinstance(binding, Def) else limits.READER_FILES
    column = "outside_attributes" if owners else "attributes"
    paths = {path for each in programs for path in each.having(column, name, limit)}  # type: ignore[arg-type]
    found: list[ast.AST | Gap] = []
    if name == "__init__":
        paths = set()
    elif home.whole.is_too_much(paths, limit):
        paths, found = set(), [Gap("limit", binding, name)]
    else:
        found += reflection.lookups(home, owners, name)
        found += _class_patterns(binding, owners, name)
    paths.update(module_of(each).path for each in family)
    if path := home.program.unseen(sorted(paths), name):
        found.append(Gap("unparsable", binding, path))
    for module in home.program.modules(sorted(paths)):
        for read in module.attributes.get(name, ()):
            is_read = not isinstance(read.ctx, ast.Store) or isinstance(parent(read), ast.AugAssign)
            found += [read] if is_read and _may_read(read, binding, owners) else []
    if not name.startswith("_") or name == "__init__":
        is_for_outsiders = not isinstance(binding, Def) and not any(isinstance(each, ast.AST) for each in found)
        exported = (each for each in family if _offers_field(each, binding, is_for_outsiders))
        found += [Gap("exported", each, each.name) for each in exported]
        if name != "__init__" and not any(isinstance(each, Gap) for each in found):
            method = binding if isinstance(binding, Def) else None
            found += [Gap("exported", method or each, each.name) for each in owners if _is_handed_out(each)]
    return split(found)


def _offers_field(cls: ast.ClassDef, binding: ast.AST, unread: bool) -> bool:
    """Outsiders also get at a shipped class that is not exported: a record, or a field that only they can want."""
    if classes.is_exported(cls):
        return True
    return not isinstance(binding, Def) and (unread or records.is_record(cls)) and classes.is_shipped(cls)


@query(lambda cls, cut: False)
def _is_handed_out(cls: ast.ClassDef) -> bool:
    """Whether a package gives its users an instance: as a global, as a result or in a public field."""
    module = module_of(cls)
    if module.is_test or not module.whole.files.is_installable(posixpath.dirname(module.path)):
        return False
    made = (each.node for each in ask.constructions(cls).in_view if not in_test(each.node))
    return any(gap.why == "exported" for each in made for gap in ask.uses(each).gaps)


def _class_patterns(binding: ast.AST, owners: list[ast.ClassDef], name: str) -> Iterator[Gap]:
    """`case Owner(name=...)` and `case Owner(first)` read attributes too."""
    program = module_of(binding).program
    for owner in () if isinstance(binding, Def) else owners:
        for module in program.modules(program.having("patterns", owner.name)):
            for mention in (*module.names.get(owner.name, ()), *module.attributes.get(owner.name, ())):
                pattern = parent(mention)
                if isinstance(pattern, ast.MatchClass) and (pattern.patterns or name in pattern.kwd_attrs):
                    yield Gap("referenced", binding, name)


def _may_read(read: ast.Attribute, binding: ast.AST, owners: list[ast.ClassDef]) -> bool:
    name = read.attr

    def may_have_it(origin: Origin) -> bool:
        if not isinstance(origin.node, ast.ClassDef):
            return name != "__init__" and receivers.may_stand_for(origin, owners)
        own = members.own(origin.node, origin.name, name)
        if binding in own:
            return True
        if isinstance(binding, ast.Attribute) and not classes.own_class(binding.value):
            return receivers.may_be(ask.near(binding.value), origin.node, origin.name)
        forwards = receivers.is_proxy(origin) or _has_unknown_base(origin.node)
        return not own and name != "__init__" and origin.kind == "instance" and origin.name != "super" and forwards

    found = ask.near(read.value)
    return found.example(may_have_it) is not None if name == "__init__" else found.may(may_have_it)


def _has_unknown_base(cls: ast.ClassDef) -> bool:
    return any(each.startswith(("?", "wrapt.", "werkzeug.local.")) for each in classes.foreign_bases(cls))


def _is_shown(cls: ast.ClassDef, uses: Answer[Use]) -> bool:
    """Whether a record is made into text by its generated `__repr__`, which spells out every field."""

    def shows(use: Use) -> bool:
        call = passed_to(use.node)
        is_printed = call is not None and ask.external_name(call.func).startswith(functions.SHOW_AS_TEXT)
        return is_printed or isinstance(parent(use.node), ast.FormattedValue)

    return records.is_record(cls) and not members.own(cls, "exact", "__repr__") and uses.example(shows) is not None


def _is_returned_to_a_decorator(cls: ast.ClassDef) -> bool:
    """A web framework serialises what a route returns, of whatever class."""
    made = (each.node for each in ask.constructions(cls).in_view if not in_test(each.node))
    returned = (each for node in made for each in ask.uses(node).aliases if isinstance(parent(each), ast.Return))
    routes = (scope_of(each).node for each in returned)
    return any(isinstance(each, Def) and decorators.gaps(each, caches=False) for each in routes)


@remembered
def is_exposed(cls: ast.ClassDef) -> bool:
    """Whether code out of view may read all of an instance's attributes, as a serialiser does."""
    if classes.foreign_bases(cls) - definitions.BLIND_TO_FIELDS or reflection.is_read_wholesale(cls):
        return True
    uses = receivers.instance_uses(cls)
    if records.is_record(cls) and any(gap.why in ("decorated", "no-callers", "stored") for gap in uses.gaps):
        return True
    # A mapping that is not in view, such as a shelf or a session, may pickle what it is given.
    if any(gap.why == "stored" and isinstance(parent(gap.node), ast.Subscript) for gap in uses.gaps):
        return True
    if any(gap.why == "decorated" for gap in uses.gaps) and _is_returned_to_a_decorator(cls):
        return True
    is_dumped = any(last_name(getattr(parent(each.node), "func", None)) == "vars" for each in uses.in_view)
    return is_dumped or _is_shown(cls, uses) or receivers.examined_by_library(cls, True).may()
