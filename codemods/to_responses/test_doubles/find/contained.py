"""Everything that a test can run, if it builds its own objects and uses nothing that was set up out of its sight.

This looks forward from the test, and so rules out the code whose callers cannot all be found. A method counts if its
class and its name are both mentioned on the way.
"""

import ast
import sys
from collections.abc import Iterable

from to_responses.python import limits
from to_responses.python.flow import ask, classes, fixtures
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of, scope_of
from to_responses.python.libraries import definitions
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, inside, parent
from to_responses.python.source.shapes import called, last_name, string
from to_responses.test_doubles.find import mocks

_LOADS_CODE = {
    "exec", "eval", "globals", "import_module", "__import__", "reload", "exec_module", "runpy", "modules", "pickle",
    "__subclasses__", "getfixturevalue", "usefixtures", "entry_points",
}  # fmt: skip
_PICKS_BY_NAME = {"getattr", "attrgetter", "methodcaller", "getmembers", "vars"}
_ANY_NAME = "<any name>"
_PLAIN_LIBRARIES = {"pytest", "mock", "openai", "httpx", "pydantic", *sys.stdlib_module_names}
"""A test that uses any other, such as a web framework's client, may reach the project through it."""
_PLAIN_FIXTURES = {"self", "cls", "monkeypatch", "mocker", "tmp_path", "capsys", "caplog"}
_PLAIN_GLOBALS = ("logging.", "re.", "os.", "pathlib.", "typing.")


class Contained:
    def __init__(self, starts: Iterable[ast.AST]) -> None:
        self.code = dict.fromkeys(starts)
        """The functions, and the other pieces of code, that may run."""
        self.packages: set[str] = set()
        self.is_complete = True
        words: set[str] = set()
        methods: dict[Def, None] = {}
        done = 0
        while self.is_complete and (new := list(self.code)[done:]):
            done += len(new)
            for piece in map(_read, new):
                self.code.update(dict.fromkeys(piece.code))
                self.packages |= piece.packages
                self.is_complete &= piece.is_complete
                words |= piece.words
                methods.update(dict.fromkeys(piece.methods))
            self.code.update({each: None for each in methods if each.name in words or _ANY_NAME in words})
            self.is_complete &= sum(isinstance(each, Def) for each in self.code) <= limits.TEST_FUNCTIONS


@remembered
def _read(piece: ast.AST) -> "_Piece":
    return _Piece(piece)


class _Piece:
    """What one function, or other piece of code, mentions. `methods` only run if their names are mentioned too."""

    def __init__(self, piece: ast.AST) -> None:
        self.code: list[ast.AST] = []
        self.methods: list[Def] = []
        self.packages: set[str] = set()
        self.words: set[str] = set()
        self.is_complete = True
        if isinstance(piece, Def) and (fixtures.is_fixture(piece) or piece.name.startswith("test")) and in_test(piece):
            self.is_complete &= all(map(_is_given_in_view, (*piece.args.args, *piece.args.kwonlyargs)))
        work = [piece]
        for node in work:
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            is_field = isinstance(node, ast.AnnAssign) and isinstance(parent(node), ast.ClassDef)
            work += (each for each in ast.iter_child_nodes(node) if is_field or each not in hints)
            if isinstance(node, ast.Name | ast.Attribute):
                self._mention(node)
            elif isinstance(node, ast.Constant):
                self.words.add(str(node.value))
            elif isinstance(node, ast.alias):
                # A module of the project's own runs when it is imported.
                self.is_complete &= ask.near(node).must(lambda each: each.kind == "external")

    def _mention(self, node: ast.Name | ast.Attribute) -> None:
        name = last_name(node)
        self.words.add(name)
        if name in _LOADS_CODE and isinstance(node.ctx, ast.Load):
            self.is_complete = False
        elif name in _PICKS_BY_NAME and not ((call := called(node)) and any(map(string, call.args[1:2]))):
            self.words.add(_ANY_NAME)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and _is_from_outside(node):
            self._take(node)

    def _take(self, node: ast.AST) -> None:
        found = ask.near(node).complete()
        self.is_complete &= found is not None and all(self._is_followed(each, node) for each in found)

    def _is_followed(self, value: Origin, at: ast.AST) -> bool:
        if value.kind == "module":
            if isinstance(above := parent(at), ast.Attribute):
                self._take(above)
            return isinstance(above, ast.Attribute)
        if value.kind == "external":
            self.packages.add(package := value.name.partition(".")[0])
            is_made = "(" in value.name and not value.name.startswith(_PLAIN_GLOBALS)
            return not is_made and (package in _PLAIN_LIBRARIES or not in_test(at))
        if isinstance(value.node, ast.ClassDef):
            if value.kind == "instance" and not _only_has_settings(value.node):
                return False
            has_hooks = bool(classes.foreign_bases(value.node) - definitions.INERT_BASES)
            for cls in classes.lineage(value.node):
                self.methods += (methods := [each for each in cls.body if isinstance(each, Def)])
                rest = [each for each in cls.body if each not in methods]
                unnamed = [each for each in methods if has_hooks or each.name[:2] == each.name[-2:] == "__"]
                self.code += [*rest, *unnamed, *cls.bases, *cls.keywords, *cls.decorator_list]
                self.is_complete &= all(map(_is_never_filled, (getattr(each, "value", each) for each in rest)))
        elif value.kind in ("function", "literal") and not isinstance(value.node, ast.Constant):
            self.code.append(value.node)
        return _is_never_filled(value.node)


def _is_from_outside(name: ast.Name) -> bool:
    """Whether a name is a global or an import. What a local is given is read where it is given."""
    local = variable(name)
    return local.scope is module_of(name).scope or any(isinstance(each, ast.alias) for each in local.bindings)


def _is_never_filled(value: ast.AST | None) -> bool:
    """A container may be a registry that other modules add to."""
    if not isinstance(value, ast.List | ast.Set | ast.Dict) or ask.is_as_written(value):
        return True
    found = ask.contents(value)
    is_added_to = found.example(lambda each: not inside(each.site, value))
    return bool(found.example()) and not is_added_to and all(each.why != "limit" for each in found.gaps)


@remembered
def _only_has_settings(cls: ast.ClassDef) -> bool:
    """Whether the instances that are made on import keep only plain values, and so lead to no other code."""
    made = (each for each in ask.constructions(cls).in_view if scope_of(each.node).outer is None)
    given = [value for each in made for value in (*each.args, *(keyword.value for keyword in each.keywords))]
    nodes = (node for each in classes.lineage(cls) for node in ast.walk(each))
    stores = [each for each in nodes if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)]
    return (
        all(isinstance(each, ast.Constant) for each in given)
        and classes.foreign_bases(cls) <= definitions.INERT_BASES
        and all(getattr(scope_of(each).node, "name", "") == "__init__" for each in stores)
        and all(isinstance(getattr(parent(each), "value", None), ast.Name | ast.Constant) for each in stores)
        and not any(module_of(cls).program.having("outside_written", each.attr, 0) for each in stores)
    )


def _is_given_in_view(parameter: ast.arg) -> bool:
    """Whether a test's parameter is no fixture of a plugin."""
    if parameter.arg in _PLAIN_FIXTURES or mocks.patch_giving(parameter):
        return True
    found = ask.origins(parameter)
    return found.may() and all(each.node is not parameter for each in found.gaps)
