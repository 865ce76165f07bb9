"""A rule's new code as LibCST nodes, with the source that it quotes put in."""

import ast
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import libcst as cst

from to_responses.rewrite.operations import Code, Symbol, Verbatim
from to_responses.rewrite.transform import precedence
from to_responses.rewrite.transform.blocks import Line, lines_of

_parsed = cache(cst.parse_module)
_INDENTATION = re.compile(r"(?<=\n)(?:    )+")


class Template:
    """`quoted` gives the rewritten source of a node, and `name` what a symbol is called in the file."""

    def __init__(
        self, quoted: Callable[[ast.AST], cst.CSTNode], name: Callable[[Symbol], str], quote: str, indent: str
    ) -> None:
        self._quoted = quoted
        self._name = name
        self._quote = quote
        self._indent = indent
        self._holes: dict[str, Any] = {}

    def expression(self, code: Code) -> Any:
        return self._expression(self.text(code))

    def lines(self, code: Code) -> list[Line]:
        text = _INDENTATION.sub(lambda match: self._indent * (len(match[0]) // 4), self.text(code))
        module = _parsed(f"pass\n{text}\n").visit(_Filling(self._holes, self._indent))
        return lines_of(module.body[1:], module.footer)

    def text(self, code: Code) -> str:
        """The code with a name in place of each expression that it holds."""
        pieces = []
        for part in code:
            match part:
                case str():
                    pieces.append(part.replace('"', self._quote))
                case Verbatim():
                    pieces.append(part.text)
                case Symbol():
                    pieces.append(self._name(part))
                case ast.AST():
                    pieces.append(self._hole(self._quoted(part)))
                case _:
                    text = self.text(part)
                    pieces.append(self._hole(self._expression(text)) if _is_expression(text) else text)
        return "".join(pieces)

    def _hole(self, node: cst.CSTNode) -> str:
        name = f"_hole_{len(self._holes)}_"
        self._holes[name] = node
        return name

    def _expression(self, text: str) -> Any:
        if text in self._holes:
            return self._holes[text]
        module: Any = _parsed(f"({text})\n").visit(_Filling(self._holes, self._indent))
        found = module.body[0].body[0].value
        return found.with_changes(lpar=found.lpar[1:], rpar=found.rpar[:-1])


def _is_expression(text: str) -> bool:
    """False for a piece of a list of items, such as `, key=value`."""
    try:
        return len(getattr(ast.parse(f"[{text}]", mode="eval").body, "elts", ())) == 1 and text.strip()[0] != "*"
    except SyntaxError:
        return False


class _Filling(precedence.Placing):
    def __init__(self, holes: dict[str, cst.CSTNode], indent: str) -> None:
        super().__init__()
        self._holes = holes
        self._indent = indent

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        match updated_node:
            case cst.Name(value=name) if isinstance(new := self._holes.get(name), cst.BaseExpression):
                slot = self.slots[-1]
                assert slot
                if updated_node.lpar:
                    new = precedence.bare(new)
                    return new.with_changes(lpar=[*updated_node.lpar, *new.lpar], rpar=[*new.rpar, *updated_node.rpar])
                return precedence.fitted(new, slot)
            case cst.SimpleStatementLine(body=[cst.Expr(value=cst.Name(value=name))]) if name in self._holes:
                return self._holes[name]
            case cst.IndentedBlock():
                return updated_node.with_changes(indent=self._indent)
            case cst.EmptyLine(comment=None):
                return cst.EmptyLine(indent=False)
        return updated_node
