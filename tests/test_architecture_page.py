"""The page on the architecture has every assumption and every limit, as the source has them."""

import ast
import re
from itertools import pairwise
from pathlib import Path

from to_responses.assumptions import Assumption
from to_responses.python import limits

PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"


def tables():
    statements = ast.parse(Path(limits.__file__).read_text("utf-8")).body
    described = [(one, text) for one, text in pairwise(statements) if isinstance(one, ast.Assign)]
    assumed = [re.sub(r"(__\w+(?:\.py)?)", r"`\1`", f"| `{each.label}` | {each.value} |") for each in Assumption]
    return {
        "assumptions": ["| Name | We take it that |", "|---|---|", *assumed],
        "limits": [
            "| What | Limit |",
            "|---|---|",
            *(f"| {text.value.value} | {one.value.value:,} |" for one, text in described),
        ],
    }


def test_the_tables_are_current(request):
    page = current = PAGE.read_text("utf-8")
    for name, rows in tables().items():
        table = "\n".join([f"<!-- {name} -->", *rows, "<!-- end -->"])
        current, count = re.subn(rf"(?s)<!-- {name} -->.*?<!-- end -->", table, current)
        assert count == 1
    if request.config.getoption("--update-fixtures"):
        PAGE.write_text(page := current, "utf-8")
    assert page == current, "run pytest tests/test_architecture_page.py --update-fixtures"
