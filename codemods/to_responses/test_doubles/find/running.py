"""Which tests may run a piece of code: through callers, fixtures, set-up methods, routes and imports."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from to_responses.python.flow import ask, classes, fixtures
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import keyword, string
from to_responses.rules.base import Draft
from to_responses.test_doubles.find import suspects
from to_responses.test_doubles.find.contained import Contained

_HOOK = re.compile(r"(?i)(async)?(set_?up|tear_?down)_?(class|module|method|function|testdata)?|pytest_\w+")
_SCRIPT_RUNNERS = ("run_path", "run_module", "from_file", "from_file_location")
_NO_CALLER = ("no-callers", "exported", "patched")


@remembered
def tests_in(module: Module) -> list[ast.AST]:
    """A file's tests. Its top level counts as one, since a script may be a test too."""
    members = [*module.tree.body, *(each for owner in module.classes for each in owner.body)]
    return [module.tree, *filter(_is_test, members)]


@remembered
def tests_around(node: ast.AST) -> list[ast.AST]:
    """The tests that may run a piece of test code. Only the files on the way to it are parsed."""
    program, causes = module_of(node).program, _causes_of(node, frozenset())
    near = {module_of(each).path for each in causes.nodes}.union(*map(program.graph.users, causes.files))
    paths = sorted(near & program.graph.users(module_of(node).path) & suspects.test_code(program).paths)
    return [test for module in program.modules(paths) for test in tests_in(module) if runs(test, node)]


def meeting(double: ast.AST, nodes: Sequence[ast.AST]) -> list[ast.AST]:
    """The nodes that may run while a double is in place. If none seems to, any may."""
    tests = tests_around(extent(double)) if nodes[1:] else []
    return [each for each in nodes if any(may_run(test, each) for test in tests)] or list(nodes)


def may_run(test: ast.AST, node: ast.AST) -> bool:
    """Like `runs`, with no guess at which routes a test requests."""
    return runs(test, node) or _loads(module_of(test), _files_with_routes_to(node))


@remembered
def _files_with_routes_to(node: ast.AST) -> frozenset[str]:
    handlers = (each for each in leading_to(node) if isinstance(each, Def) and not in_tests(each) and _route(each))
    return frozenset(module_of(each).path for each in handlers)


def extent(mock: ast.AST) -> ast.AST:
    """A mock that is assigned to something imported stays there for the tests that follow."""
    root = mock if isinstance(getattr(mock, "ctx", None), ast.Store) else None
    while isinstance(root, ast.Attribute):
        root = root.value
    is_imported = isinstance(root, ast.Name) and any(isinstance(each, ast.alias) for each in variable(root).bindings)
    return module_of(mock).tree if is_imported else mock


def sharing_a_test(fake: ast.AST, drafts: list[Draft]) -> list[Draft]:
    calls = meeting(fake, [each.site.node for each in drafts])
    return [each for each in drafts if each.site.node in calls]


def runs(test: ast.AST, node: ast.AST, replaced: frozenset[str] = frozenset()) -> bool:
    """Whether `node` may be evaluated by a test, or on the way to it, without the functions named in `replaced`."""
    causes = _causes_of(node, frozenset())
    if replaced := replaced & causes.functions:
        causes = _causes_of(node, replaced)
    if not causes.nodes.isdisjoint(_with_ancestors(test)):
        return True
    if isinstance(test, ast.Module) or not _loads(module_of(test), causes.files):
        return False
    if _loads(module_of(test), causes.on_import) or in_tests(node) or not (own := contained(test)):
        return True
    return not own.code.keys().isdisjoint(_with_ancestors(node))


@remembered
def contained(test: ast.AST) -> Contained | None:
    """All that a test, its fixtures and its set-up can run, if that is in view."""
    if not isinstance(test, Def):
        return None
    around = [each for each in ancestors(test) if isinstance(each, ast.ClassDef)]
    line = [each for cls in around for each in classes.lineage(cls)]
    heads = [part for each in line for part in (*each.decorator_list, *each.body) if not isinstance(part, Def)]
    if any(each.partition(".")[0] != "unittest" for cls in around for each in classes.foreign_bases(cls)):
        return None
    helpers = [each for cls in line for each in cls.body if isinstance(each, Def) and not _is_test(each)]
    support = [each for each in _support(module_of(test)) if runs(test, each)]
    found = Contained([test, *heads, *helpers, *support])
    return found if found.is_complete else None


@remembered
def _support(tests: Module) -> list[ast.AST]:
    """The fixtures and hooks that a file's tests may get."""
    whole = tests.whole
    paths = sorted(path for path in whole.graph.run_by_tests([tests.path]) if whole.is_test(path))
    functions = (each for module in whole.modules(paths) for each in module.tree.body if isinstance(each, Def))
    return [each for each in functions if fixtures.is_fixture(each) or _HOOK.fullmatch(each.name)]


class _Causes(NamedTuple):
    """What leads to a node, with the names of the functions and the paths of the files among it."""

    nodes: set[ast.AST]
    functions: frozenset[str]
    files: frozenset[str]
    on_import: frozenset[str]
    """The files whose own statements lead to it. Any other only has a function with callers out of view."""


@remembered
def _causes_of(node: ast.AST, replaced: frozenset[str]) -> _Causes:
    found, work = {node}, [node]
    for each in work:
        new = [step for step in _steps(each) if step not in found and getattr(step, "name", None) not in replaced]
        found.update(new)
        work += new
    functions = frozenset(each.name for each in found if isinstance(each, Def))
    files = frozenset(module_of(each).path for each in found if isinstance(each, ast.Module))
    plain = (each for each in found if each is node or not isinstance(each, Def | ast.Module) or in_tests(each))
    on_import = filter(_is_top_level, plain)
    return _Causes(found, functions, files, frozenset(module_of(each).path for each in on_import))


def _is_top_level(node: ast.AST) -> bool:
    return isinstance(node, ast.Module) or any(isinstance(each, ast.Module) for each in _steps(node))


@remembered
def _with_ancestors(test: ast.AST) -> tuple[ast.AST, ...]:
    return (test, *ancestors(test))


@remembered
def _loads(tests: Module, paths: frozenset[str]) -> bool:
    return not paths.isdisjoint(tests.whole.graph.loaded([tests.path]))


def leading_to(node: ast.AST) -> set[ast.AST]:
    """The expressions and definitions that may set off `node`. A file stands for all the code that loads it."""
    return _causes_of(node, frozenset()).nodes


def _is_test(node: ast.AST) -> bool:
    is_named = isinstance(node, Def) and node.name.startswith("test") and not fixtures.is_fixture(node)
    return is_named and in_tests(node)


def in_tests(node: ast.AST) -> bool:
    module = module_of(node)
    return suspects.is_test_code(module.program, module.path)


@remembered
def _steps(node: ast.AST) -> Sequence[ast.AST]:
    if isinstance(node, ast.Module) or _is_test(node):
        return []
    if isinstance(node, Def):
        return _of_test_support(node) if in_tests(node) else list(dict.fromkeys(_of_function(node)))
    if isinstance(node, ast.ClassDef):
        return [*classes.descendants(node), *_mentions(node)]
    for above in ancestors(node):
        if isinstance(above, Def) or (isinstance(above, ast.ClassDef) and in_tests(node)):
            return [above]
        if isinstance(above, ast.If) and "__main__" in map(string, ast.walk(above.test)) and not in_tests(node):
            name = module_of(node).path.removesuffix(".py").removesuffix("/__main__").rpartition("/")[2]
            return [each for each in _strings(node, name) if _runs_scripts(module_of(each))]
    return [module_of(node).tree]


def _runs_scripts(module: Module) -> bool:
    named = any(each.value == "__main__" and not isinstance(parent(each), ast.Compare) for each in module.strings)
    return named or any(each.endswith(_SCRIPT_RUNNERS) for each in module.whole.facts(module.path).names)


def _of_test_support(function: Def) -> Sequence[ast.AST]:
    owner = parent(function)
    if fixtures.is_fixture(function):
        options = [each for each in function.decorator_list if isinstance(each, ast.Call)]
        if any(keyword(each, name) for each in options for name in ("autouse", "name")):
            return [owner]
        named = [each for each in _strings(function, function.name) if string(each) == function.name]
        return [*fixtures.requests(function), *named]
    is_fake = isinstance(owner, ast.ClassDef) and not owner.bases and not any(map(_is_test, owner.body))
    return [owner] if is_fake or _HOOK.fullmatch(function.name) else _mentions(function)


def _mentions(definition: ast.AST) -> list[ast.AST]:
    """Where tests name one of their own functions or classes, other than as a base or a type."""
    read = (each for each in ask.uses(definition).aliases if isinstance(getattr(each, "ctx", None), ast.Load))
    return [each for each in read if in_tests(each) and not isinstance(parent(each), ast.ClassDef | ast.arg)]


def _of_function(function: Def) -> Iterator[ast.AST]:
    found, owner = ask.callers(function), parent(function)
    yield from (each.node for each in found.in_view)
    if isinstance(owner, ast.ClassDef) and function.name.startswith("__") and function.name.endswith("__"):
        yield from (each.node for each in ask.constructions(owner).in_view)
    for gap in found.gaps:
        if gap.why == "decorated" and (segment := _route(function)):
            yield from (*_strings(function, segment), *_strings(function, function.name))
        elif gap.why not in _NO_CALLER:
            yield module_of(function).tree if gap.node is function else gap.node


def _route(function: Def) -> str:
    """The last fixed part of a web handler's only path."""
    paths = [string(each.args[0]) for each in function.decorator_list if isinstance(each, ast.Call) and each.args]
    segments = re.findall(r"/[\w-]+", paths[0] or "") if len(paths) == 1 else []
    return segments[-1] if segments else ""


def _strings(near: ast.AST, part: str) -> list[ast.Constant]:
    """The strings in tests that have `part`."""
    return _strings_in(suspects.test_code(module_of(near).program), part)


@remembered
def _strings_in(tests: Program, part: str) -> list[ast.Constant]:
    modules = tests.modules(tests.mentioning(part))
    return [each for module in modules for each in module.strings if part in str(each.value)]
