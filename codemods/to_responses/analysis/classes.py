"""Classes: their families, what `x.name` can be, and who reads an attribute."""

import ast
import posixpath
import re
from collections.abc import Iterator

from to_responses.analysis import calls, imports, library, origins
from to_responses.analysis.memo import query, remembered
from to_responses.analysis.module import Def, Module, ancestors, body_scope, module_of, parent
from to_responses.analysis.program import Program, is_test
from to_responses.analysis.shapes import called, is_argument_of, keyword, last_name, passed_to, string
from to_responses.analysis.values import At, Escape, Origin, unknown
from to_responses.analysis.variables import bindings_in, variable

AS_MEMBER = r"\.[\s\\]*@\b"
_OUTSIDE = r"\.(?<!\bself\.)[\s\\]*@\b"
_AS_BASE = r"class \w+[^:]*\([^):]*\b@\b|\b@ +as +\w|\n[ \t]+(?:\w+\.)*@,?\r?\n(?:[ \t]+[\w.\[\]]+,?\r?\n)*[ \t]*\):"
_ASSIGNED = r"[ \t]*(?:[-+|]?=(?!=)|[:,][^\n=(]*=(?!=))"

# A name that more files than this have is too common to look for. What depends on it counts as out of view.
_MAX_GUESSED_FILES = 4
_MAX_WRITER_FILES = 12
_MAX_READER_FILES = 16
_MAX_CALLER_FILES = 40


def class_around(node: ast.AST) -> ast.ClassDef | None:
    return next((above for above in ancestors(node) if isinstance(above, ast.ClassDef)), None)


def decorator_names(definition: Def | ast.ClassDef) -> list[str]:
    return [last_name(each.func if isinstance(each, ast.Call) else each) for each in definition.decorator_list]


def is_property(function: Def) -> bool:
    return bool({"property", "cached_property"} & set(decorator_names(function)))


def _base_origins(cls: ast.ClassDef) -> Iterator[tuple[ast.expr, ast.ClassDef | None]]:
    for base in cls.bases:
        plain = base.value if isinstance(base, ast.Subscript) else base
        for origin in origins.near(plain):
            yield plain, origin.node if origin.kind == "class" and isinstance(origin.node, ast.ClassDef) else None


@query(lambda cls: [cls])
def lineage(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and its bases in the project, in the order Python searches them."""
    every = [cls, *(each for _, base in _base_origins(cls) if base and base is not cls for each in lineage(base))]
    return list(dict.fromkeys(reversed(every)))[::-1]


def foreign_bases(cls: ast.ClassDef) -> set[str]:
    return {last_name(name) for each in lineage(cls) for name, base in _base_origins(each) if not base}


@query(lambda cls: [cls])
def descendants(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and all its subclasses."""
    found = [cls]
    for each in found:
        program = module_of(each).program
        for module in program.modules(program.using(each.name, _AS_BASE)):
            candidates = (other for other in module.classes if other not in found and _may_name(other, each.name))
            found += [other for other in candidates if any(base is each for _, base in _base_origins(other))]
    return found


def _may_name(cls: ast.ClassDef, base: str) -> bool:
    aliased = f"{base} as " in module_of(cls).text.code
    return aliased or any(
        last_name(getattr(each, "value", each) if isinstance(each, ast.Subscript) else each) == base
        for each in cls.bases
    )


def own_class(receiver: ast.expr) -> ast.ClassDef | None:
    """The class, if `receiver` is a method's `self` or `cls`."""
    bindings = variable(receiver).bindings if isinstance(receiver, ast.Name) else []
    return calls.owner_of_self(bindings[0]) if len(bindings) == 1 and isinstance(bindings[0], ast.arg) else None


@query(lambda cls: [])
def members(cls: ast.AST, which: str, name: str) -> list[ast.AST]:
    """The bindings that `x.name` can read. `which` is the `name` of x's Origin."""
    assert isinstance(cls, ast.ClassDef)
    return [
        *own_members(cls, which, name),
        *(each for each in outside_stores(cls, name) if _may_be(each.value, cls, which)),
    ]


@query(lambda cls: [])
def own_members(cls: ast.AST, which: str, name: str) -> list[ast.AST]:
    """Those that the class's family makes itself."""
    assert isinstance(cls, ast.ClassDef)
    concrete = [cls] if which == "exact" else descendants(cls)
    lines = [lineage(each) for each in concrete]
    if which == "super":
        lines = [line[line.index(cls) + 1 :] for line in lines if cls in line]
    found: list[ast.AST] = []
    for line in lines:
        found += next(filter(None, (bindings_in(body_scope(each), name) for each in line)), [])
    family = dict.fromkeys(each for line in lines for each in line)
    for module in dict.fromkeys(map(module_of, family)):
        found += [each for each in _stores(module.tree, name) if own_class(each.value) in family]
    return list(dict.fromkeys(found))


def _stores(tree: ast.AST, name: str) -> list[ast.Attribute]:
    return [each for each in module_of(tree).attributes.get(name, ()) if isinstance(each.ctx, ast.Store)]


def outside_stores(anywhere: ast.AST, name: str) -> list[ast.Attribute]:
    return _outside_stores(module_of(anywhere).program, name)


@remembered
def _outside_stores(program: Program, name: str) -> list[ast.Attribute]:
    """Every `x.name = ...` in the project in which `x` is not a method's own `self`."""
    modules = program.modules([] if is_set_everywhere(program, name) else program.using(name, _OUTSIDE + _ASSIGNED))
    return [each for module in modules for each in _stores(module.tree, name) if not own_class(each.value)]


def is_set_everywhere(program: Program, name: str) -> bool:
    paths = program.using(name, _OUTSIDE + _ASSIGNED)
    return name != "base_url" and sum(not is_test(path) for path in paths) > _MAX_WRITER_FILES


def is_untyped(origin: Origin) -> bool:
    """Whether nothing shows what kind of object this is."""
    if origin.kind == "unknown":
        return origin.name != "builtin"
    return origin.kind == "external" and library.may_hold_anything(origin.name)


def _may_be(receiver: ast.expr, cls: ast.ClassDef, which: str) -> bool:
    """Whether a receiver can be the class or one of its instances; unless `which` is "exact", or a subclass's."""
    found = origins.near(receiver)
    others = [each.node for each in found if isinstance(each.node, ast.ClassDef)]
    related = any(each in lineage(cls) or (which != "exact" and cls in lineage(each)) for each in others)
    return related or any(map(is_untyped, found))


def by_name(anywhere: ast.AST, name: str) -> list[ast.AST]:
    """What `x.name` may be when nothing is known of `x`: any member of that name, unless the name is common."""
    program = module_of(anywhere).program
    if name in library.BUILTIN_METHODS:
        return []
    paths = program.using(name, rf"def +@\b|[. \t]@{_ASSIGNED}|\n[ \t]+@: [^\n,]*\n")
    paths = [path for path in paths if not is_test(path)]
    modules = [module_of(anywhere)] if len(paths) > _MAX_GUESSED_FILES else program.modules(paths)
    found: list[ast.AST] = []
    for module in modules:
        found += _stores(module.tree, name)
        found += [each for cls in module.classes for each in bindings_in(body_scope(cls), name)]
    return found


@query(lambda binding: [Escape("too-far", binding)])
def loads(binding: ast.AST, name: str) -> list[At | Escape]:
    """Every `x.name` that may read a class's member or an attribute that was stored."""
    program = module_of(binding).program
    owners = _owners(binding)
    family = {each for owner in owners for concrete in descendants(owner) for each in lineage(concrete)}
    paths = program.using(name, _OUTSIDE if owners else AS_MEMBER)
    found: list[At | Escape] = []
    if name == "__init__":
        paths = []
    elif len(paths) > (_MAX_CALLER_FILES if isinstance(binding, Def) else _MAX_READER_FILES):
        paths, found = [], [Escape("too-far", binding, name)]
    else:
        found += dynamic_lookups(binding, name)
    paths = sorted({*paths, *(module_of(each).path for each in family)})
    patterns = [path for each in owners for path in program.using(each.name, r"case [^\n]*@\(\s*[^)\s]")]
    found += [Escape("referenced", binding, name)] if patterns else []
    if path := program.unseen(paths, name):
        found.append(Escape("unparsable", binding, path))
    if not name.startswith("_") or name == "__init__":
        found += [Escape("exported", each, each.name) for each in sorted(family, key=_by_name) if _is_exported(each)]
    for module in program.modules(paths):
        for load in module.attributes.get(name, ()):
            if not isinstance(load.ctx, ast.Store) or isinstance(parent(load), ast.AugAssign):
                found += [At(load)] if _may_read(load, binding, name) else []
    return found


def _by_name(cls: ast.ClassDef) -> str:
    return cls.name


def _is_exported(cls: ast.ClassDef) -> bool:
    """Judged from the text of the files that could offer it, which spares parsing every file that uses it."""
    module = module_of(cls)
    if imports.offers(module, cls.name):
        return True
    program, home = module.program, posixpath.dirname(module.path)
    if cls.name.startswith("_") or not imports.is_installable(program, home):
        return False
    packages = [posixpath.join(folder, "__init__.py") for folder in imports.folders_above(module.path)]
    naming = [
        *program.using(cls.name, r"\b@\b"),
        *(path for path in imports.possible_importers(module) if b"*" in imports.import_lines(program, path)),
    ]
    return any(path in packages for path in naming) or any(
        b"__all__" in program.contents[path] for path in program.using(cls.name, """["']@["']""")
    )


def _owners(binding: ast.AST) -> list[ast.ClassDef]:
    """The classes whose member a binding sets; none if some are not known."""
    if not isinstance(binding, ast.Attribute):
        return list(filter(None, [class_around(binding)]))
    nodes = [origin.node for origin in origins.objects(binding.value) if not origin.is_none]
    owners = [node for node in nodes if isinstance(node, ast.ClassDef)]
    return owners if len(owners) == len(nodes) else []


def _may_read(load: ast.Attribute, binding: ast.AST, name: str) -> bool:
    return any(
        binding in members(origin.node, origin.name, name)
        if origin.kind in ("instance", "class")
        else is_untyped(origin) and name != "__init__"
        for origin in origins.near(load.value)
    )


def dynamic_lookups(owner: ast.AST, name: str) -> Iterator[Escape]:
    """Where a member of a class or module may be fetched or patched through a string."""
    program, home = module_of(owner).program, module_of(owner)
    call = r"(?:getattr|setattr|patch|patch\.object|methodcaller|attrgetter|spy)\("
    for module in program.modules(program.using(name, rf"""{call}[^)]*["'.]@["'.]""")):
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
    field = rf"\{{[\w.]*\.{re.escape(name)}\."
    for module in program.modules(program.using(name, rf"""(?<!f)["'][^\n"']*{field}""")):
        yield from (Escape("referenced", text, name) for text in module.strings if re.search(field, str(text.value)))
    for module in program.modules(_computed_lookups(home, owner is home.tree)):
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
    subject = re.escape(posixpath.basename(imports.module_key(home.path))) if on_module else r"[^,\n]+"
    paths = program.using("getattr", rf"""@\({subject},\s*(?:[^\s"']|["'][^"']*["'] *[+%])""")
    importers = [path for path in imports.possible_importers(home) if path in paths]
    return [*(path for path in paths if path == home.path), *importers[:_MAX_GUESSED_FILES]]


def _may_own(subject: ast.expr, owner: ast.AST, surely: bool = False) -> bool:
    found = origins.near(subject)
    if isinstance(owner, ast.Module):
        return any(each.kind == "module" and each.name == imports.module_key(module_of(owner).path) for each in found)
    owners = _owners(owner)
    if not owners or (surely and any(map(is_untyped, found))):
        return not surely
    return any(_may_be(subject, each, "") for each in owners)


def is_set_unseen(cls: ast.AST, name: str) -> bool:
    """Whether `setattr(self, ...)` or `self.__dict__` in the class may set an attribute."""
    if not isinstance(cls, ast.ClassDef) or any(isinstance(each, Def) for each in own_members(cls, "exact", name)):
        return False
    return is_set_everywhere(module_of(cls).program, name) or any(_is_reflective(each) for each in lineage(cls))


@query(lambda cls: False)
def _is_reflective(cls: ast.ClassDef) -> bool:
    """Whether code in or near a class gets or sets its attributes wholesale."""
    home = module_of(cls)
    program = home.program
    suspects = {
        path for word in ("__dict__", "setattr", "vars", "namespace") for path in program.using(word, r"\.@|@[(=]|=@")
    }
    near = [path for path in (home.path, *imports.possible_importers(home)) if path in suspects and not is_test(path)]
    for module in program.modules(near[:_MAX_GUESSED_FILES]):
        subjects = [each.value for each in module.attributes.get("__dict__", ())]
        for mention in (*module.names.get("setattr", ()), *module.names.get("vars", ())):
            call = called(mention)
            if not call and getattr(parent(mention), "arg", "") == "default":
                return True
            subjects += call.args[:1] if call and not any(map(string, call.args[1:2])) else []
        parses = filter(None, map(called, module.attributes.get("parse_args", ())))
        subjects += filter(None, (keyword(each, "namespace") for each in parses))
        if any(_may_be(subject, cls, "") for subject in subjects):
            return True
    return False


def exposes_attributes(cls: ast.ClassDef) -> bool:
    """Whether code out of view may read all of an instance's attributes, as a serialiser does."""
    if foreign_bases(cls) - library.INERT_BASES or any(map(_is_reflective, lineage(cls))):
        return True
    program = module_of(cls).program
    return is_record(cls) and bool(program.mentioning("asdict(") or program.mentioning("response_model"))


def is_record(cls: ast.ClassDef) -> bool:
    """Whether the class's constructor takes its annotated fields."""
    decorated = any({"dataclass", "define", "frozen"} & set(decorator_names(each)) for each in lineage(cls))
    return decorated or bool(foreign_bases(cls) & library.MODEL_BASES)


def fields(cls: ast.ClassDef) -> dict[str, ast.Name]:
    return {
        each.target.id: each.target
        for base in reversed(lineage(cls))
        for each in base.body
        if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
    }


def field_values(field: ast.AnnAssign, ask_callers: bool) -> Iterator[At | Origin]:
    """What an annotated name in a class body can hold."""
    cls, name = parent(field), last_name(field.target)
    assert isinstance(cls, ast.ClassDef)
    if field.value:
        yield At(field.value)
    if declared := calls.declared(field.annotation):
        yield from declared
    elif "BaseSettings" in (bases := foreign_bases(cls)):
        yield Origin("env", field, name.upper())
    elif bases - library.INERT_BASES - {"NamedTuple"}:
        yield unknown(field)
    if is_record(cls) and not ask_callers:
        yield from [] if declared else [unknown(field)]
    elif is_record(cls):
        constructions = calls.constructions(cls)
        for invocation in constructions.invocations:
            yield from calls.given(invocation, name, list(fields(cls)).index(name))[0]
        yield from (unknown(field, escape.why) for escape in constructions.gaps if not declared)
