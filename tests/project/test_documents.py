import json
import re

import pytest

from to_responses.model import Position, ToResponsesError
from to_responses.project.document import read_document, searchable
from to_responses.python.source.parsing import Unparsable, parse


def replace(document, old, new):
    start = document.code.index(old)
    return document.render([(start, start + len(old), new)])


def insert(document, offset, text):
    return document.render([(offset, offset, text)])


def notebook(*sources, as_list=True, language="python", **style):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["# prose\n"]}]
    for source in sources:
        outputs = [{"text": ['"source": ["output é"]']}]
        source = source.splitlines(keepends=True) if as_list else source
        cells.append({"cell_type": "code", "metadata": {"source": "x"}, "outputs": outputs, "source": source})
    content = {"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}
    return json.dumps(content, **{"indent": 1, "ensure_ascii": False, **style}).encode()


def read(*sources):
    return read_document("n.ipynb", notebook(*sources))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nold\nb", b"a\nx\ny\nb"),
        (b"a\r\nold\r\nb\r\n", b"a\r\nx\r\ny\r\nb\r\n"),
        (b"a\rold\rb\r", b"a\rx\ry\rb\r"),
        (b"a\nz\r\nold\r\nb\n", b"a\nz\r\nx\r\ny\r\nb\n"),
        (b"a\r\nold", b"a\r\nx\r\ny"),
        (b"\xef\xbb\xbfold # \xc3\xa9\n", b"\xef\xbb\xbfx\ny # \xc3\xa9\n"),
        (b"# coding: latin-1\n'\xe9\x85'\n\x0cold\n", b"# coding: latin-1\n'\xe9\x85'\n\x0cx\ny\n"),
    ],
)
def test_bytes_outside_an_edit_stay(before, after):
    document = read_document("a.py", before)
    assert not {"\r", "\ufeff"} & set(document.code)
    assert document.render([]) == before
    assert replace(document, "old", "x\ny") == after


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        read_document("a.py", b"abc").render([(0, 2, ""), (1, 3, "")])


def test_an_encoding_that_would_change_other_bytes_is_refused():
    with pytest.raises(ToResponsesError, match="cp932"):
        replace(read_document("a.py", b"# coding: cp932\nold = '\x87\x90'\n"), "old", "new")


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.py", b"\n\nx = '\xe9'", "not valid utf-8"),
        ("a.py", b"# coding: nope\n", "unknown encoding"),
        ("a.py", "x = 1".encode("utf-16"), "UTF-16"),
        ("a.ipynb", b'{"cells": [', "not a valid notebook"),
        ("a.ipynb", b'{"cells": [3]}', "not a valid notebook"),
        ("a.ipynb", b"[]", "not a valid notebook"),
        ("a.ipynb", b'{"worksheets": []}', "format 3"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(path, data, cause):
    with pytest.raises(Unparsable, match=cause):
        read_document(path, data)
    assert re.findall(rb"\w+", searchable(path, data)) == re.findall(rb"\w+", data)


def test_a_notebook_is_one_module_with_positions_by_cell():
    document = read("a = 1", "", "b = 2\nawait c\n")
    assert document.code == "a = 1\n\nb = 2\nawait c\n\n"
    assert document.position(4) == Position("n.ipynb", 4, 2)
    assert [document.cell_of(document.code.index(name)) for name in "ab"] == [2, 4]


def test_only_the_code_of_a_python_notebook_is_searched():
    assert searchable("n.ipynb", notebook("a.\nb", "é", ensure_ascii=True)) == "a.\nb\né".encode()
    assert read_document("n.ipynb", notebook("x <- 1", language="R")).code == ""


@pytest.mark.parametrize("as_list", [True, False])
@pytest.mark.parametrize("style", [{}, {"indent": 2, "ensure_ascii": True}, {"indent": None, "separators": (",", ":")}])
@pytest.mark.parametrize(
    ("old", "new"), [("old()", "one(\n  'é')"), ("b = '\\n'\n", ""), ("last", "one\ntwo"), ("last\n", "last\nmore\n")]
)
def test_a_notebook_keeps_its_layout(old, new, style, as_list):
    cells = ["!ls é\nb = '\\n'\nx = old()\n", "last"]
    document = read_document("n.ipynb", notebook(*cells, as_list=as_list, **style))
    expected = [cells[0].replace(old, new), (cells[1] + "\n").replace(old, new)[:-1]]
    assert replace(document, old, new) == notebook(*expected, as_list=as_list, **style)


def test_unchanged_lines_keep_their_escapes_and_line_endings():
    def odd(source):
        return b"\xef\xbb\xbf" + notebook(source).replace(b"<", rb"\u003c").replace(b"\n", b"\r\n")

    assert replace(read_document("n.ipynb", odd("a < b\r\nold")), "old", "x\ny") == odd("a < b\r\nx\r\ny")


@pytest.mark.parametrize(
    "cell",
    [
        "%%time\nseen()",
        "\n%%capture\nseen()",
        "%time x = seen()",
        "!echo it's (\nseen()",
        "!pip install a \\\n  b\nseen()",
        "pip install -q openai\nseen()",
        "if seen():\n    !ls\nelse:\n    %cd ..",
        "files = !ls\nseen()",
        "len?\nseen()",
        "%cd x\nx = (1\n%seen()\n!= 2)",
        "%cd x\nx = '''\n!seen()'''",
    ],
)
def test_python_among_magics_stays_visible(cell):
    document = read(cell)
    parse(document.code)
    assert (len(document.code), document.hidden) == (len(cell) + 2, [])
    assert replace(document, "seen", "changed") == notebook(cell.replace("seen", "changed"))


@pytest.mark.parametrize(
    ("cell", "hidden"),
    [
        ("%%bash\necho $name", False),
        ("%%writefile notes.txt\nname", False),
        ("%%writefile x.py\nname", True),
        ("%%unknown\nname", True),
        ("def name(:", True),
        ("!echo {name}", True),
        ("%store name", True),
        ("%timeit -n 3 name()", True),
    ],
)
def test_masked_text_is_reported_if_it_may_use_names(cell, hidden):
    document = read("a = 1", cell)
    parse(document.code)
    assert "name" not in document.code
    assert document.hidden == ([(3, cell + "\n" * ("\n" in cell or "def" in cell))] if hidden else [])


def test_a_cells_end_is_not_the_next_cells_start():
    document = read("import a", "b")
    assert insert(document, len("import a\n"), "import c\n") == notebook("import a\nimport c", "b")
    assert insert(document, document.code.index("b"), "# note\n") == notebook("import a", "# note\nb")


def test_inserted_lines_go_where_python_runs():
    assert insert(read("%%bash\nls", "%%time\nb"), 0, "import a\n") == notebook("%%bash\nls", "%%time\nimport a\nb")


def test_a_magic_survives_being_indented():
    document = read("for x in y:\n    !ls\n    f(x)")
    block = document.code[:-1]
    indented = "with y:\n" + "".join(f"    {line}" for line in block.splitlines(keepends=True))
    assert replace(document, block, indented) == notebook("with y:\n    for x in y:\n        !ls\n        f(x)")


@pytest.mark.parametrize(
    ("cells", "edit", "harm"),
    [(["a", "b"], (0, 4, ""), "next cell"), (["!ls"], (0, 4, ""), "a magic"), (["%time f(a)"], (8, 8, "\n"), "split")],
)
def test_an_edit_that_would_break_a_notebook_is_refused(cells, edit, harm):
    with pytest.raises(ToResponsesError, match=harm):
        read(*cells).render([edit])


def test_a_cell_of_an_unknown_type_is_not_passed_over():
    with pytest.raises(Unparsable, match="type is 'Code'"):
        read_document("a.ipynb", b'{"cells": [{"cell_type": "Code", "source": "x = 1"}]}')
