import ast
import subprocess
import sys
import warnings

import pytest

from to_responses.python.source.newer import parse_newer
from to_responses.python.source.parsing import MAX_CHAIN, MAX_CHARACTERS, Unparsable, parse, parse_natively

NEWER = "lazy import json\n"


def segments(code, kind):
    return [ast.get_source_segment(code, node) for node in ast.walk(parse(code)) if isinstance(node, kind)]


def test_ordinary_code_never_imports_libcst():
    program = "import sys, to_responses.python.source.parsing as p; p.parse('await x'); print('libcst' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize("start", ["", NEWER])
def test_no_warning_leaks(start):
    with warnings.catch_warnings(record=True, action="always") as caught:
        parse(start + "x = '\\d', f'\\d{x}', 1if x else 2")
    assert not caught


@pytest.mark.parametrize(
    "code",
    [
        "def f[T: int, *U, **P](é, b=call(1)): pass",
        "def f[\n  T = int,  # (\n] (a=call(1)): pass",
        "class A[É]: call(1)",
        "class A[\n T\n](call(1)): pass",
        "type X[T] = call(1)",
        "type X[\nT\n]=call(1)",
        "type X=call(1)",
        'x = f"é{d["k"]} {call(1)!r:>{w}}"',
        'x = ("a"\n  f"{f"{call(1)}"}"  # note\n  "b")',
        'x = f"{\n  call(1)  # why\n}"',
        "x = f'{'\\n'.join(call(1))}'",
        "x = t'é {call(1)=}'",
        "x = t'a' t'{call(1)}'",
        "try: pass\nexcept A, call(1) : pass",
        "try: pass\nexcept* A, call(1): pass",
        "try: pass\nexcept E : f'{a!r }{d['k']}{call(1)}'",
        "\fx = t'{call(1)}'",
        "lazy from a import b; call(1)",
        "[*call(1) for a in b]",
        "{**call(1) for a in b}",
        "match x:\n  case +1: call(1)",
        "x = f'''a {g(\"\"\"q\nr\"\"\", call(1))}'''",
        "x = f'''{f\"\"\"\n {call(1)}\"\"\"}'''",
        'x = f"""é\n  {a} é {call(1)} {\n b}"""',
    ],
)
def test_positions_are_true_in_newer_syntax_and_f_strings(code):
    assert "call(1)" in segments(code, ast.Call)
    assert segments(code, ast.Name) == [node.id for node in ast.walk(parse(code)) if isinstance(node, ast.Name)]


def test_a_string_of_several_lines_in_a_field_has_its_true_place():
    assert '"""q\nr"""' in segments("x = f'''a {g(\"\"\"q\nr\"\"\")}'''", ast.Constant)


@pytest.mark.parametrize(
    "string",
    [
        "f'a{{b}} {c!r:>{d}s} \\N{EM DASH}\\n' 'e' rf'\\d{f}'",
        "f'{a = } {b=:3} {(c)=!s} {d, e} {(x for x in y)}'",
        'f"""say "{a}" \\\n{f"{b}"}"""',
        "F'' f'{a:}' Rf'\\n'",
    ],
)
def test_rebuilt_strings_equal_pythons_own(string):
    assert ast.dump(parse_newer(string)) == ast.dump(ast.parse(string))


@pytest.mark.parametrize("prefix", ["t", "Rt", "Tr"])
def test_a_template_string_is_a_joined_string(prefix):
    assert ast.dump(parse(prefix + "'a{b}'")) == ast.dump(ast.parse("f'a{b}'"))


def test_several_exceptions_without_brackets_are_a_tuple():
    assert segments("try: pass\nexcept A, b.C: pass", ast.Tuple) == ["A, b.C"]


def test_native_parsing_tells_newer_syntax_apart():
    assert parse_natively("x = 1")
    assert not parse_natively("x = (")


@pytest.mark.parametrize("start", ["", NEWER])
@pytest.mark.parametrize(
    "code",
    ["x = " + "a + " * 1000 + "a", "if a: pass\n" + "elif b: pass\n" * 1000, "x = " + "[" * 50 + "]" * 50],
    ids=["sum", "elif", "brackets"],
)
def test_long_chains_parse(start, code):
    parse(start + code)


def test_long_flat_code_is_within_the_limits():
    parse(NEWER + "x = [" + "-a.b, " * MAX_CHAIN + "]\n" + "if a: pass\nelif b: pass\n" * MAX_CHAIN)


@pytest.mark.parametrize("start", ["", NEWER])
@pytest.mark.parametrize(
    "code",
    [
        "(" * 3000 + ")" * 3000,
        "f'{" + "(" * 3000 + ")" * 3000 + "}'",
        "-" * 100_000 + "a",
        "if a: 0\n" + "elif a: 0\n" * 20_000,
    ],
    ids=["brackets", "field", "signs", "elif"],
)
def test_nesting_past_the_limits_is_refused(start, code):
    with pytest.raises(Unparsable, match="nested too deeply"):
        parse(start + code)


def test_a_huge_file_is_refused():
    with pytest.raises(Unparsable, match="too large"):
        parse("#" * (MAX_CHARACTERS + 1))


@pytest.mark.parametrize("line", ["print 'a'", "exec code", "raise E, 'a'", "x = 0777", "a <> b", "x = ur'a'"])
def test_python_2_is_named(line):
    with pytest.raises(Unparsable, match="Python 2") as caught:
        parse(f"import a\n{line}\n")
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("code", "line"),
    [("a\nb = = 1\n", 2), ("f(\na,\nb,\nc,\n", 1), (NEWER + "a\nb\nc = = 1\n", 4), ("\0", 1), ("'\ud800'", 1)],
)
def test_a_syntax_error_has_its_line(code, line):
    with pytest.raises(Unparsable) as caught:
        parse(code)
    assert caught.value.line == line
