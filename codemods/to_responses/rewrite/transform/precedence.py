"""The one place that decides where parentheses go."""

import re
from enum import IntEnum, auto

import libcst as cst

from to_responses.python.source.text import STRING_OR_COMMENT

Slot = tuple[cst.CSTNode, str]
"""A node, and the field of it that holds an expression."""


class Level(IntEnum):
    """How tightly an expression binds."""

    BARE = auto()
    LAMBDA = auto()
    TERNARY = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    INTEGER = auto()
    ATOM = auto()


_LEVELS: dict[type, Level] = {
    cst.Tuple: Level.BARE, cst.GeneratorExp: Level.BARE, cst.Yield: Level.BARE, cst.NamedExpr: Level.BARE,
    cst.Lambda: Level.LAMBDA, cst.IfExp: Level.TERNARY, cst.Or: Level.OR, cst.And: Level.AND, cst.Not: Level.NOT,
    cst.Comparison: Level.COMPARISON, cst.BitOr: Level.BIT_OR, cst.BitXor: Level.BIT_XOR, cst.BitAnd: Level.BIT_AND,
    cst.LeftShift: Level.SHIFT, cst.RightShift: Level.SHIFT, cst.Add: Level.SUM, cst.Subtract: Level.SUM,
    cst.Multiply: Level.PRODUCT, cst.Divide: Level.PRODUCT, cst.FloorDivide: Level.PRODUCT, cst.Modulo: Level.PRODUCT,
    cst.MatrixMultiply: Level.PRODUCT, cst.Plus: Level.SIGN, cst.Minus: Level.SIGN, cst.BitInvert: Level.SIGN,
    cst.Power: Level.POWER, cst.Await: Level.AWAIT, cst.Integer: Level.INTEGER,
}  # fmt: skip
_OPERATIONS = cst.BooleanOperation | cst.BinaryOperation | cst.UnaryOperation
_BRACKET_OR_BREAK = re.compile(rf"{STRING_OR_COMMENT.pattern}|\\\n|[\n()\[\]{{}}]", re.DOTALL)
_ANY_MODULE = cst.Module([])


def source(node: cst.CSTNode) -> str:
    return _ANY_MODULE.code_for_node(node)


def level(node: cst.BaseExpression) -> Level:
    if node.lpar:
        return Level.ATOM
    return _LEVELS.get(type(node.operator if isinstance(node, _OPERATIONS) else node), Level.ATOM)


def required(slot: Slot) -> int:
    """The loosest level that can stand in a slot with no parentheses."""
    match slot:
        case (cst.Attribute() | cst.Subscript() | cst.Call() | cst.Await(), _):
            return Level.ATOM
        case (cst.BinaryOperation(operator=cst.Power()), side):
            return Level.AWAIT if side == "left" else Level.SIGN
        case (cst.BinaryOperation(operator=operator), side):
            return _LEVELS[type(operator)] + (side == "right")
        case (cst.BooleanOperation(operator=operator) | cst.UnaryOperation(operator=operator), _):
            return _LEVELS[type(operator)]
        case (cst.Comparison() | cst.ComparisonTarget() | cst.StarredElement() | cst.StarredDictElement(), _):
            return Level.BIT_OR
        case (cst.IfExp(), "body" | "test") | (cst.CompFor() | cst.CompIf(), _):
            return Level.OR
        case (cst.FormattedStringExpression() | cst.TemplatedStringExpression(), _):
            return Level.TERNARY
    return Level.LAMBDA


def parenthesised(node: cst.BaseExpression) -> cst.BaseExpression:
    return node if node.lpar else node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def bare(node: cst.BaseExpression) -> cst.BaseExpression:
    """An expression without the parentheses around it. Those of a tuple or a generator are part of it."""
    own = int(isinstance(node, cst.Tuple | cst.GeneratorExp))
    if len(node.lpar) <= own:
        return node
    return node.with_changes(lpar=node.lpar[len(node.lpar) - own :], rpar=node.rpar[:own])


def breaks_line(node: cst.CSTNode) -> bool:
    """Whether an expression has a line break that only brackets around it allow."""
    match node:
        case cst.Name() | cst.SimpleString() | cst.Dict() | cst.List():
            return False
        case (
            cst.Call(func=inner, whitespace_after_func=gap) | cst.Subscript(value=inner, whitespace_after_value=gap)
        ) if gap.empty:
            return not node.lpar and breaks_line(inner)
        case cst.Attribute(value=inner, dot=dot) if dot.whitespace_before.empty and dot.whitespace_after.empty:
            return not node.lpar and breaks_line(inner)
    depth = 0
    for token in _BRACKET_OR_BREAK.findall(source(node)):
        if token == "\n" and not depth:
            return True
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
    return False


def for_moving(node: cst.BaseExpression) -> cst.BaseExpression:
    """An expression that goes elsewhere keeps only the parentheses that hold it together over lines."""
    return node if node.lpar and _parentheses_span_lines(node) else bare(node)


def _parentheses_span_lines(node: cst.BaseExpression) -> bool:
    return breaks_line(bare(node)) or any("\n" in source(each) for each in (*node.lpar, *node.rpar))


def fitted(new: cst.BaseExpression, slot: Slot) -> cst.BaseExpression:
    """An expression as it must be written in a slot."""
    holder = slot[0]
    unbracketed = isinstance(holder, cst.BaseSmallStatement | cst.BaseCompoundStatement) and breaks_line(new)
    doubles_brace = isinstance(holder, cst.FormattedStringExpression) and source(new).startswith("{")
    return parenthesised(new) if level(new) < required(slot) or unbracketed or doubles_brace else new


def in_place_of(old: cst.BaseExpression, new: cst.BaseExpression, slot: Slot | None) -> cst.BaseExpression:
    """`new` where `old` stood. Parentheses that only `old` needed go, and those that its author chose stay."""
    inner = bare(old)
    if inner is not old:
        was_needed = slot is not None and level(inner) < required(slot)
        if not was_needed or (_parentheses_span_lines(old) and "\n" in source(new)):
            count = len(old.lpar) - len(inner.lpar)
            new = bare(new)
            return new.with_changes(lpar=[*old.lpar[:count], *new.lpar], rpar=[*new.rpar, *old.rpar[-count:]])
    if slot is None or (level(old) <= level(new) and breaks_line(old)) or level(old) == level(new) == Level.BARE:
        return new
    if breaks_line(new) and not breaks_line(old) and not isinstance(slot[0], cst.Arg | cst.Element | cst.DictElement):
        return parenthesised(new)
    return fitted(new, slot)


class Placing(cst.CSTTransformer):
    """A transformer that knows the slot of the node that it is leaving."""

    def __init__(self) -> None:
        super().__init__()
        self.slots: list[Slot | None] = [None]

    def on_visit_attribute(self, node: cst.CSTNode, attribute: str) -> None:
        self.slots.append((node, attribute))

    def on_leave_attribute(self, original_node: cst.CSTNode, attribute: str) -> None:
        self.slots.pop()
