"""Whether a receiver can be an instance of one of the project's classes. Only proof rules it out."""

import ast

from to_responses.python import limits
from to_responses.python.flow import ask, classes, invocations, members
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin, Use
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import in_test, module_of
from to_responses.python.libraries import definitions, functions
from to_responses.python.source.nodes import Def
from to_responses.python.source.shapes import passed_to


def may_be(receiver: Answer[Origin], cls: ast.ClassDef, which: str = "") -> bool:
    """Whether it can be the class or one of its instances; unless `which` is "exact", or a subclass's."""
    return receiver.may(lambda origin: is_related(origin, cls, which) or may_stand_for(origin, [cls]))


def is_related(origin: Origin, cls: ast.ClassDef, which: str = "") -> bool:
    other = origin.node
    return isinstance(other, ast.ClassDef) and (
        other in classes.lineage(cls) or (which != "exact" and cls in classes.lineage(other))
    )


def may_stand_for(origin: Origin, owners: list[ast.ClassDef]) -> bool:
    """Whether a value that is not plainly an instance may be one, or a proxy for one. No owners means any class."""
    if isinstance(origin.node, ast.ClassDef):
        return origin.kind == "instance" and is_proxy(origin)
    if origin.kind == "literal":
        return isinstance(origin.node, ast.BinOp) and not _is_plain_operation(origin.node)
    if origin.kind != "external" or origin.is_mock:
        return False
    subject = module_of(origin.node).whole.subject
    if origin.name.partition(".")[0] == subject.package:
        return subject.may_be_users_object(origin.name)
    if functions.may_make_anything(origin.name):
        return True
    return _may_have_been_given(origin) and (not owners or any(map(reaches_a_library, owners)))


def _may_have_been_given(origin: Origin) -> bool:
    """Whether a third-party value is made by a call, or is an attribute that the project assigns."""
    read = origin.node
    return "(" in origin.name or (
        isinstance(read, ast.Attribute) and bool(module_of(read).program.having("outside_written", read.attr, 0))
    )


def _is_plain_operation(node: ast.BinOp) -> bool:
    return any(
        ask.near(each).must(lambda origin: origin.kind in ("literal", "builtin")) for each in (node.left, node.right)
    )


def is_proxy(instance: Origin) -> bool:
    return any(members.own(instance.node, instance.name, name) for name in ("__getattr__", "__getattribute__"))


@query(lambda cls, cut: Answer(gaps=[Gap(cut, cls)]))
def instance_uses(cls: ast.ClassDef) -> Answer[Use]:
    """Everything that is done with the instances that the project makes, and with `self`, outside tests."""
    constructions = ask.constructions(cls)
    if len(constructions.in_view) > limits.INSTANCES or len(classes.descendants(cls)) > limits.SUBCLASSES:
        return Answer(gaps=[Gap("limit", cls, cls.name)])
    made = [each.node for each in constructions.in_view]
    methods = (each for owner in classes.family(cls) for each in owner.body if isinstance(each, Def))
    selves = [first for each in methods for first in each.args.args[:1] if classes.owner_of_self(first)]
    unseen = Answer[Use](gaps=(gap for gap in constructions.gaps if gap.why in ("limit", "cycle")))
    return union([unseen, *(ask.uses(each) for each in (*made, *selves) if not in_test(each) or in_test(cls))])


@remembered
def examined_by_library(cls: ast.ClassDef, inside: bool) -> Answer[ast.Call]:
    """The calls that hand an instance to third-party code that may look at it. With `inside`, also in a container.

    Where an instance is followed until it is stored or returned to a framework, only the project takes it from there.
    """
    uses = instance_uses(cls)
    given = (each for each in uses.in_view if (inside or not each.path) and _libraries_at(each) - functions.HOLDERS)
    unfollowed = (gap for gap in uses.gaps if gap.why == "limit" and gap.node is cls)
    return Answer(filter(None, (passed_to(each.node) for each in given)), unfollowed)


def _libraries_at(use: Use) -> set[str]:
    """The third-party functions that are given a value at one of its uses, and may do something with it."""
    call = passed_to(use.node)
    callees = ask.objects(invocations.invocation(call).callee).in_view if call else ()
    return {each.name for each in callees if each.kind == "external" and not functions.leaves_objects_alone(each.name)}


@remembered
def reaches_a_library(cls: ast.ClassDef) -> bool:
    """Whether third-party code may get hold of an instance, and so hand it back."""
    if classes.foreign_bases(cls) - definitions.INERT_BASES:
        return True
    uses = instance_uses(cls)
    is_lost = any(gap.why in ("stored", "limit", "cycle", "referenced") for gap in uses.gaps)
    return is_lost or uses.example(_libraries_at) is not None
