"""Code that reaches members by strings or wholesale: `getattr`, `patch`, `__dict__`, serialisers."""

import ast
import posixpath
import re
from collections.abc import Iterator

from to_responses.python.flow import attributes, classes, importing, origins, records
from to_responses.python.flow.values import Escape
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.libraries import library
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import called, is_argument_of, keyword, last_name, passed_to, string

_MAX_NEAR_FILES = 15


def dynamic_lookups(owner: ast.AST, name: str) -> Iterator[Escape]:
    """Where a member of a class or module may be fetched or patched through a string."""
    program, home = module_of(owner).program, module_of(owner)
    call = r"(?:getattr|setattr|patch|patch\.object|methodcaller|attrgetter|spy)\("
    for module in program.modules(program.using(name, rf"""{call}(?:[^()]|\([^()]*\))*["'.]@["'.]""")):
        for text in module.strings:
            steps = (string(text) or "").split(".")
            if name not in (steps if is_argument_of(text, "attrgetter") else steps[-1:]) or not (
                lookup := passed_to(text)
            ):
                continue
            subject = lookup.args[0] if lookup.args and lookup.args[0] is not text else None
            if subject and not _may_own(subject, owner):
                continue
            if not subject and re.search(r"(ompletions|ChatCompletion)\.\w+$", string(text) or ""):
                continue
            if is_argument_of(text, "getattr", "methodcaller", "attrgetter"):
                yield Escape("referenced", text, name)
            elif is_argument_of(text, "setattr", "patch", "object", "spy"):
                yield Escape("patched", text, name)
    for module in program.modules(program.using(name, r"""(?<!f)["'][^\n"']*\{[\w.]*\.@\.""")):
        yield from (
            Escape("referenced", text, name)
            for text in module.strings
            if re.search(rf"\{{[\w.]*\.{name}\.", str(text.value))
        )
    if len(computing := _computed_lookups(home, owner is home.tree)) > _MAX_NEAR_FILES:
        yield Escape("too-far", owner, name)
        return
    for module in program.modules(computing):
        for read in module.names.get("getattr", ()):
            lookup = called(read)
            if lookup and len(lookup.args) > 1 and not string(lookup.args[1]):
                names = origins.strings(lookup.args[1])
                if (names is None or name in names) and _may_own(lookup.args[0], owner, surely=True):
                    yield Escape("referenced", lookup, name)
    if owner is home.tree:
        for read in (*home.names.get("globals", ()), *home.names.get("eval", ())):
            if any(string(text) == name for text in home.strings):
                yield Escape("referenced", read, name)


@remembered
def _computed_lookups(home: Module, on_module: bool) -> list[str]:
    """The files near a module that may call `getattr` with a name that is computed."""
    program = home.program
    names = importing.spellings(home, posixpath.basename(module_key(home.path))) if on_module else []
    subject = "|".join(map(re.escape, names)) or r"[^,\n]+"
    paths = program.using("getattr", rf"""@\(\s*(?:\w+\.)*(?:{subject}),\s*(?:[^\s"']|["'][^"']*["'] *[+%])""")
    importers = [path for path in importing.possible_importers(home) if path in paths]
    return [*(path for path in paths if path == home.path), *importers]


def _may_own(subject: ast.expr, owner: ast.AST, surely: bool = False) -> bool:
    found = origins.near(subject)
    if isinstance(owner, ast.Module):
        return any(each.kind == "module" and each.name == module_key(module_of(owner).path) for each in found)
    owners = attributes.owners_of(owner)
    if not owners or (surely and any(map(classes.is_untyped, found))):
        return not surely
    return any(classes.may_be(subject, each, "") for each in owners)


def is_set_unseen(cls: ast.AST, name: str) -> bool:
    """Whether `setattr(self, ...)` or `self.__dict__` in the class may set an attribute."""
    if not isinstance(cls, ast.ClassDef) or any(
        isinstance(each, Def) for each in attributes.own_members(cls, "exact", name)
    ):
        return False
    return attributes.is_set_everywhere(module_of(cls).program, name) or any(
        _is_reflective(each, True) for each in classes.lineage(cls)
    )


@query(lambda cls, cut: False)
def _is_reflective(cls: ast.ClassDef, only_setting: bool = False) -> bool:
    """Whether code in or near a class gets or sets its attributes wholesale."""
    home = module_of(cls)
    program = home.program
    suspects = {
        path for word in ("__dict__", "setattr", "vars", "namespace") for path in program.using(word, r"\.@|@[(=]|=@")
    }
    near = [
        path
        for path in (home.path, *importing.possible_importers(home))
        if path in suspects and not program.is_test(path)
    ]
    if len(near) > _MAX_NEAR_FILES:
        return True
    for module in program.modules(near):
        subjects = [
            each.value for each in module.attributes.get("__dict__", ()) if not (only_setting and _is_only_read(each))
        ]
        for mention in (*module.names.get("setattr", ()), *module.names.get("vars", ())):
            call = called(mention)
            if only_setting and last_name(mention) == "vars" and (not call or _is_only_read(call)):
                continue
            if not call and getattr(parent(mention), "arg", "") == "default":
                return True
            subjects += call.args[:1] if call and not any(map(string, call.args[1:2])) else []
        parses = filter(None, map(called, module.attributes.get("parse_args", ())))
        subjects += filter(None, (keyword(each, "namespace") for each in parses))
        if any(classes.may_be(subject, cls, "") for subject in subjects):
            return True
    return False


def _is_only_read(namespace: ast.AST) -> bool:
    """Whether an object's dict of attributes is looked at or copied here, and so not changed."""
    above = parent(namespace)
    if isinstance(above, ast.Subscript):
        return isinstance(above.ctx, ast.Load)
    return (
        last_name(above) in ("items", "keys", "values", "get", "copy")
        or is_argument_of(namespace, "print", "pprint", "str", "repr", "dict", "list", "sorted", "len", "dump", "dumps")
        or isinstance(above, ast.FormattedValue | ast.Compare | ast.For | ast.comprehension)
    )


def exposes_attributes(cls: ast.ClassDef) -> bool:
    """Whether code out of view may read all of an instance's attributes, as a serialiser does."""
    if classes.foreign_bases(cls) - library.INERT_BASES or any(map(_is_reflective, classes.lineage(cls))):
        return True
    program = module_of(cls).program
    return records.is_record(cls) and bool(program.mentioning("asdict(") or program.mentioning("response_model"))
