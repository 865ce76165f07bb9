"""Operations on small sources. A node is named by its own text."""

import ast
import subprocess
import sys

import pytest
from support.projects import write_project

from to_responses.planning.files import rewritten
from to_responses.project.tree import open_project
from to_responses.python.index.program import Program
from to_responses.python.index.subject import Subject
from to_responses.rewrite.changes import Changes, Symbol, code
from to_responses.rewrite.operations import Conflict


@pytest.fixture
def rewrite(tmp_path):
    def run(source, change):
        module = Program(open_project([write_project(tmp_path, {"app.py": source})]), Subject()).module("app.py")

        def node(text, kind=ast.expr | ast.keyword):
            found = (each for each in ast.walk(module.tree) if isinstance(each, kind))
            return next(
                each
                for each in found
                if module.text.of(each).startswith(text) and (kind is ast.stmt or module.text.of(each) == text)
            )

        changes = Changes()
        change(changes, node)
        return rewritten(module, changes).new.decode()

    return run


@pytest.mark.parametrize(
    ("source", "new", "expected"),
    [
        ("x.real", "1", "(1).real"),
        ("x.y", "a or b", "(a or b).y"),
        ("not x", "a and b", "not (a and b)"),
        ("not x", "a == b", "not a == b"),
        ("1 - x", "a - b", "1 - (a - b)"),
        ("x - 1", "a - b", "a - b - 1"),
        ("x ** 2", "-a", "(-a) ** 2"),
        ("x == 1", "a is None", "(a is None) == 1"),
        ("f(x)", "a if b else c", "f(a if b else c)"),
        ("[*x]", "a or b", "[*(a or b)]"),
        ("[i for i in x]", "a if b else c", "[i for i in (a if b else c)]"),
        ("1 if x else 2", "a if b else c", "1 if (a if b else c) else 2"),
        ("f'{x}'", "lambda: 1", "f'{(lambda: 1)}'"),
        ("f'{x}'", "{1: 2}", "f'{({1: 2})}'"),
        ('f"{x}"', 'a["k"]', "f\"{a['k']}\""),
        ('f"{x=}"', "a", 'f"x={a!r}"'),
        ("y = (x)", "a or b", "y = (a or b)"),
    ],
)
def test_a_replacement_gets_just_the_parentheses_that_it_needs(rewrite, source, new, expected):
    assert rewrite(source, lambda changes, node: changes.replace(node("x"), new)) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("(a or b).strip()", "a.strip()"),
        ("def f():\n    return(a or b).strip()", "def f():\n    return(a).strip()"),
        ("if (a or b):\n    pass", "if (a):\n    pass"),
    ],
)
def test_parentheses_go_only_if_the_old_code_needed_them(rewrite, source, expected):
    assert rewrite(source, lambda changes, node: changes.replace(node("a or b"), code("@", node("a")))) == expected


@pytest.mark.parametrize(
    ("source", "quoted", "template", "expected"),
    [
        ("f(a or b)", "a or b", "@.y", "f((a or b).y)"),
        ("f(y := a)", "y := a", "@.z", "f((y := a).z)"),
        ("f(i for i in a)", "(i for i in a)", "g(@, 1)", "f(g((i for i in a), 1))"),
        ("y = 1, 2", "1, 2", "g(@)", "y = g((1, 2))"),
        ("for i in[1]: pass", "[1]", "g(@)", "for i in(g([1])): pass"),
    ],
)
def test_quoted_source_keeps_its_meaning(rewrite, source, quoted, template, expected):
    assert rewrite(source, lambda changes, node: changes.wrap(node(quoted), template)) == expected


def test_operations_on_one_node_apply_in_a_fixed_order(rewrite):
    def change(changes, node):
        changes.enclose(node("a.b"), "outer(@)")
        changes.wrap(node("a.b"), "inner(@)")
        changes.replace(node("a.b"), code("@.own", node("a.b")))
        changes.rename(node("a.b"), "c")
        changes.rename(node("a"), "z")

    assert rewrite("print(a.b)\n", change) == "print(outer(inner(z.c.own)))\n"


@pytest.mark.parametrize("method", ["replace", "wrap"])
def test_two_different_changes_of_a_kind_conflict(rewrite, method):
    with pytest.raises(Conflict):
        rewrite("x\n", lambda changes, node: [getattr(changes, method)(node("x"), code(each)) for each in "ab"])


def test_a_result_that_parses_and_does_not_compile_is_refused(rewrite):
    with pytest.raises(SyntaxError, match="comprehension iterable"):
        rewrite("print(y := f())\n", lambda changes, node: changes.wrap(node("y := f()"), "[i for i in @]"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f(a=1, b=2)", "f(a=1, c=3)"),
        ("f(b=2, a=1)", "f(a=1, c=3)"),
        ("f(b=2)", "f(c=3)"),
        ("f(b=2, **more)", "f(c=3, **more)"),
        ("f(\n  a=1,  # One.\n  b=2,  # Two.\n)", "# Two.\nf(\n  a=1,  # One.\n  c=3,\n)"),
        ("f(\n  b=2,\n  a=1  # One.\n)", "f(\n  a=1,  # One.\n  c=3\n)"),
        ("f(b=2,\n  a=1)", "f(a=1,\n  c=3)"),
    ],
)
def test_items_are_dropped_and_added_in_their_own_layout(rewrite, source, expected):
    def change(changes, node):
        changes.drop(node("b=2"))
        changes.add(node("b=2").parent, "c=3")

    assert rewrite(source, change) == expected


def test_arguments_stay_lined_up_when_their_bracket_moves(rewrite):
    def change(changes, node):
        changes.rename(node("send"), "go")
        changes.wrap(node("[1,\n        2]"), "list(@)")

    assert rewrite("send(a=[1,\n        2],\n     b=3)\n", change) == "go(a=list([1,\n           2]),\n   b=3)\n"


BRANCHES = "if a:\n    one()  # One.\nelif b:\n    two('''\n    ''')\nelse:\n    three()\n"


@pytest.mark.parametrize(
    ("test", "value", "expected"),
    [
        ("a", True, "one()  # One.\n"),
        ("a", False, "# One.\nif b:\n    two('''\n    ''')\nelse:\n    three()\n"),
        ("b", True, "if a:\n    one()  # One.\nelse:\n    two('''\n    ''')\n"),
        ("b", False, "if a:\n    one()  # One.\nelse:\n    three()\n"),
    ],
)
def test_a_constant_condition_leaves_one_branch(rewrite, test, value, expected):
    assert rewrite(BRANCHES, lambda changes, node: changes.fold(node(test), value)) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a = 1\n\nx = 2\n\nb = 3\n", "a = 1\n\nb = 3\n"),
        ("def f():\n    x = 2\n\n    b = 3\n", "def f():\n    b = 3\n"),
        ("def f():\n    # Why.\n    x = 2  # How.\n    b = 3\n", "def f():\n    # Why.\n    # How.\n    b = 3\n"),
        ("for a in b:\n    x = 2\n", "for a in b:\n    pass\n"),
        ("a = 1; x = 2\n", "a = 1; pass\n"),
    ],
)
def test_a_removed_statement_leaves_its_comments_and_no_hole(rewrite, source, expected):
    assert rewrite(source, lambda changes, node: changes.remove(node("x = 2", ast.stmt))) == expected


def test_bytes_that_libcst_would_not_write_back_are_kept(rewrite):
    source = "if x:\r\n\ttry :\n\t\ta\r\n\texcept E :\r\n\t\tb\n\f\n\fc\n"
    assert rewrite(source, lambda changes, node: changes.rename(node("x"), "y")) == source.replace("if x", "if y")


@pytest.mark.parametrize("arguments", [["check"], ["--help"]])
def test_only_a_patch_loads_libcst(tmp_path, arguments):
    write_project(tmp_path, {"app.py": "import openai\nopenai.chat.completions.create(model='m', messages=[])\n"})
    command = [sys.executable, "-X", "importtime", "-m", "to_responses_cli", *arguments]
    imported = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "to_responses_cli" in imported
    assert "libcst" not in imported


def test_a_helper_that_is_passed_and_not_called_keeps_its_parts():
    assert code("f($to_input[images])") == ("f(", Symbol("to_input", parts=frozenset(["images"])), ")")
