"""The facts of a file against its tree, and which files the import graph lets run together."""

import ast
import inspect
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.analysis import PACKAGE, program_of

from to_responses.python.index import clues
from to_responses.python.index.closures import Closures, closure
from to_responses.python.index.facts import Facts

NODES = st.sampled_from("abcdefg")

AWKWARD = """
from . import (a,  # b
    c as d)
if x: import e.f; import g
(one
    .  # why
    first,
  two.second) = pair = f"{three.third!r:>{four.fourth}}"
for five.fifth in y: self.own = z.read(key=1) == 2
with m as six.sixth: seven.seventh \\
    += 1
class K(  # note
    Base,
): field: int
match x:
    case [
        K(field=1)
    ]: getattr(x, 'eighth'  # why
    )
"""
SOURCES = [AWKWARD, *(Path(inspect.getfile(each)).read_text("utf-8") for each in (ast, inspect, pytest.Config))]


@pytest.mark.parametrize("source", SOURCES, ids=["awkward", "ast", "inspect", "pytest"])
def test_no_column_lacks_what_the_tree_has(source):
    facts, nodes = Facts(source.encode()), list(ast.walk(ast.parse(source)))

    def of(*kinds):
        return [each for each in nodes if isinstance(each, kinds)]

    written = [each for each in of(ast.Attribute) if isinstance(each.ctx, ast.Store)]
    assert {each.id for each in of(ast.Name)} <= facts.names
    assert {each.attr for each in of(ast.Attribute)} <= facts.attributes
    assert {each.attr for each in written} <= facts.written
    assert {each.attr for each in written if ast.unparse(each.value) != "self"} <= facts.outside_written
    assert {each.name for each in of(ast.FunctionDef, ast.ClassDef)} <= facts.defined
    assert {base.id for each in of(ast.ClassDef) for base in each.bases if isinstance(base, ast.Name)} <= facts.bases
    assert {each.arg for each in of(ast.keyword) if each.arg} <= facts.keywords
    for column, clue in clues.FOR_COLUMN.items():
        in_tree = {each.attr for each in of(ast.Attribute)} | {each.id for each in of(ast.Name)}
        words = facts.bases if column == "bases" else {each.attr for each in written}
        words = {each.attr for each in of(ast.Attribute)} if "attributes" in column else words & in_tree
        assert [word for word in words if not clue(source.encode(), word.encode())] == []
    assert {each.name for each in of(ast.alias)} <= {name for each in facts.imports for name, _ in each.names}


def test_patterns_and_passed_names_are_facts():
    facts = Facts(AWKWARD.encode() + b"table['ninth'] = {'tenth': 'x/eleventh'}")
    assert "K" in facts.patterns
    passed = [facts.passes(each, {b"getattr"}) for each in ("eighth", "ninth", "tenth", "eleventh")]
    assert passed == [True, False, False, False]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('getattr(x, "name")', True),
        ("mock.getattr (x, 'a.name', None)", True),
        ('getattr(\n    x,  # as in f(\n    "name",\n)', True),
        ('getattr(x["("], "name")', True),
        ('getattr(f(x), "name")', True),
        ('getattr(x, """\nf(""", "name")', True),
        ('(getattr)(x, "name")', True),
        ('x.get("name")', False),
        ('x.get("other", "name")', False),
        ('getattr(x, ["name", "other"][n])', False),
    ],
)
def test_a_string_is_only_ruled_out_as_an_argument_where_its_call_is_plain(source, expected):
    assert Facts(source.encode()).passes("name", {b"getattr"}) is expected


@pytest.mark.parametrize("source", ["b = a", "b = m.a  # c", "b: T = (  # c\n  m\n  .a\n)", "b = \\\n  m . a\r\n"])
def test_a_renaming_is_seen_in_the_bytes(source):
    assert Facts(source.encode()).may_rename("a")
    assert Facts(source.encode()).renames["a"] == ["b"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [("type(f(a, b))", False), ("g(type(x[0]), y)", False), ("type(f(a), b, {})", True), ("type(type(a, b, c))", True)],
)
def test_a_call_with_several_arguments_is_told_from_nested_ones(source, expected):
    assert Facts(source.encode()).calls_with_several("type") is expected


def test_comments_and_prose_are_no_facts():
    facts = Facts(b"# import a; x.b = 1\nself.c = 'some d words'\ny.e(f=y.g)\n")
    assert (facts.imports, facts.written, facts.outside_written, facts.strings) == ([], {"c"}, set(), set())


TOGETHER = {
    "an importer and what else it imports": ({"run.py": "import app, other", "other.py": ""}, True),
    "a standard module's namesake": ({"app.py": "import trace", "trace.py": "import other", "other.py": ""}, True),
    "a mere neighbour": ({"other.py": "import os"}, False),
    "another user of a shared module": ({"app.py": "import util", "util.py": "", "other.py": "import util"}, False),
    "an import in a comment": ({"other.py": "# import app"}, False),
    "a name in a string": ({"app.py": "api = make()", "other.py": "serve('app:api')"}, True),
    "a name that the module may get from another": ({"app.py": "from lib import *", "other.py": "f('app.api')"}, True),
    "a data file of the same stem": ({"other.py": "open('app.yml')"}, False),
    "a setup script's entry points": ({"setup.py": "setup(entry_points={})", "other.py": ""}, False),
    "plugins": ({"other.py": "from importlib.metadata import entry_points\nentry_points()"}, True),
    "a script that is run by its path": ({"other.py": "run(['python', 'app.py'])"}, True),
    "a computed import": ({"run.py": "import importlib\nimportlib.import_module(input())", "other.py": ""}, True),
    "a computed import in another folder": ({"x/run.py": "__import__(input())", "other.py": ""}, False),
    "a framework that loads by convention": ({"run.py": "import django", "other.py": ""}, True),
    "a test's conftest": ({"test_a.py": "import pytest, app", "conftest.py": "import other", "other.py": ""}, True),
}


@pytest.mark.parametrize(("files", "expected"), TOGETHER.values(), ids=TOGETHER)
def test_what_can_run_together(files, expected, tmp_path):
    assert ("other.py" in program_of(tmp_path, {"app.py": "", **files}).around("app.py").paths) == expected


def test_the_modules_of_an_installed_package_run_together(tmp_path):
    files = {"lib/__init__.py": "", "lib/a.py": "", "lib/b.py": ""}
    assert "lib/b.py" not in program_of(tmp_path / "app", files).around("lib/a.py").paths
    assert "lib/b.py" in program_of(tmp_path / "lib", {**files, "pyproject.toml": PACKAGE}).around("lib/a.py").paths


def test_a_name_alone_makes_no_test(tmp_path):
    files = {"load_test.py": "print(1)", "ab_test.py": "def test_b(): ...", "app.py": "import ab_test"}
    program = program_of(tmp_path, {**files, "test_app.py": "def test_it(): ..."})
    assert list(filter(program.is_test, program.contents)) == ["test_app.py"]


@given(st.dictionaries(NODES, st.lists(NODES, max_size=3)), st.lists(st.sets(NODES), max_size=4))
def test_kept_closures_are_those_of_a_plain_walk(edges, questions):
    def neighbours(node):
        return edges.get(node, ())

    kept = Closures(neighbours, shown="abcdef")
    assert [kept.of(each) for each in questions] == [closure(each, neighbours) - {"g"} for each in questions]
