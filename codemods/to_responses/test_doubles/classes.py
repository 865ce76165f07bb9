"""Hand-written clients: `self.chat = ...`, and the class behind it that has `create`."""

import ast

from to_responses.python.flow import ask, classes, receivers
from to_responses.python.index.module import Module, body_scope, module_of
from to_responses.python.source.nodes import Def, inside, parent
from to_responses.python.source.shapes import called, is_annotation, last_name
from to_responses.test_doubles import fakes
from to_responses.test_doubles.base import METHODS, SET_UP, Rewrite, Unsupported, assigned


def install_holder(rewrite: Rewrite, target: ast.AST) -> list[ast.AST]:
    """`target` is the `completions` of a class that stands for `chat` and has nothing else. Gives its own reads."""
    holder = classes.class_around(target)
    if not holder or not fakes.is_plain(holder):
        return []
    own = [each for each in fakes.own_mentions(holder) if each is not target]
    is_read = all(last_name(each) == "completions" and isinstance(getattr(each, "ctx", None), ast.Load) for each in own)
    if not is_read or body_scope(holder).bound - {"__init__", "completions"}:
        return []
    for construction in constructions(rewrite, holder):
        install_chat(rewrite, construction)
        rewrite.wrap(construction, "@.completions")
    rewrite.understood.update((target, parent(target), *own))
    rewrite.resources.append(assigned(target))
    return own


def install_chat(rewrite: Rewrite, value: ast.AST) -> None:
    """Rename the `chat` that is assigned `value`, on a client that is written as a class or built in steps."""
    statement = parent(value)
    if not isinstance(statement, ast.Assign) or last_name(target := statement.targets[0]) != "chat":
        raise Unsupported(value, SET_UP)
    owner = classes.own_class(target.value) if isinstance(target, ast.Attribute) else parent(statement)
    if assigned(target) is not value or not (isinstance(owner, ast.ClassDef) or isinstance(target, ast.Attribute)):
        raise Unsupported(value, SET_UP)
    if isinstance(owner, ast.ClassDef):
        # `responses` is also a common name for a fake's canned answers.
        taken = any(fakes.has_member(each, "responses") for each in classes.descendants(owner))
        if taken or owner.bases or any(each.name.startswith("__get") for each in owner.body if isinstance(each, Def)):
            raise Unsupported(owner, SET_UP)
        rewrite.classes.add(owner)
    if has_beta(module_of(target)):
        raise Unsupported(target, SET_UP)
    for other in module_of(target).attributes.get("responses", ()):
        if not classes.own_class(other.value):
            raise Unsupported(other, SET_UP)
    rewrite.loses_chat = True
    rewrite.rename(target, "responses")
    rewrite.understood.add(target)


def has_beta(module: Module) -> bool:
    """Whether a fake `chat` may be under `beta`, where Responses is not."""
    facts = module.whole.facts(module.path)
    stores = (each for each in module.attributes.get("chat", ()) if isinstance(each.ctx, ast.Store))
    is_made = any("beta" in column for column in (facts.written, facts.keywords, facts.defined))
    return is_made or any(last_name(each.value) == "beta" for each in stores)


def constructions(rewrite: Rewrite, cls: ast.ClassDef) -> list[ast.Call]:
    """Every call of a class, which may otherwise be named only in annotations."""
    found = []
    for node, path in rewrite.uses(cls, SET_UP):
        if not path and (call := called(node)):
            found.append(call)
        elif not is_annotation(node):
            raise Unsupported(node, SET_UP)
    return found


def methods(cls: ast.ClassDef) -> list[Def]:
    """The `create` and `parse` of a class that stands for `completions`, which it must keep to itself."""
    found = [each for each in cls.body if isinstance(each, Def) and each.name in METHODS]
    private = all(isinstance(each, ast.Attribute) and each.attr not in METHODS for each in fakes.own_mentions(cls))
    complete = all(fakes.has_member(cls, name) == any(each.name == name for each in found) for name in METHODS)
    if not (found and private and complete and fakes.is_plain(cls)) or len(classes.descendants(cls)) > 1:
        raise Unsupported(cls, SET_UP)
    return found


def check_clients(rewrite: Rewrite) -> None:
    """Once a client has lost its `chat`, nothing may ask for it."""
    for chain in rewrite.chains:
        for origin in ask.origins(chain).in_view:
            if origin.kind in ("instance", "class") and origin.node not in rewrite.classes:
                raise Unsupported(origin.node, SET_UP)
    for module in dict.fromkeys(map(module_of, rewrite.classes)):
        for node in module.attributes.get("chat", ()):
            if rewrite.understood.isdisjoint((node, parent(node))) and not called(node) and not rewrite.ignores(node):
                raise Unsupported(node, SET_UP)
    # On an object that is not traced, a record such as `calls` could be that of another fake.
    for read in (*rewrite.attributes_read, *rewrite.hidden_reads) if rewrite.classes else ():
        is_guessed = read in rewrite.hidden_reads or ask.near(read.value).may(
            lambda each: receivers.may_stand_for(each, [])
        )
        if is_guessed and parent(read) not in rewrite.understood:
            others = [each for each in module_of(read).classes if each not in rewrite.classes]
            if any(fakes.has_member(each, read.attr) and not inside(read, each) for each in others):
                raise Unsupported(read, SET_UP)
