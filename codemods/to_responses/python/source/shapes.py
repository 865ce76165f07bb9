"""Questions that syntax alone answers."""

import ast

from to_responses.python.source.nodes import bound_name, parent

LEAVES_BLOCK = ast.Return | ast.Raise | ast.Continue | ast.Break


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c` or `c`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def integer(node: ast.AST | None) -> int | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = integer(node.operand)
        return value and -value
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def alternatives(annotation: ast.expr | None) -> list[ast.expr]:
    """The types that an annotation allows, other than None."""
    match annotation:
        case ast.BinOp():
            return alternatives(annotation.left) + alternatives(annotation.right)
        case ast.Subscript() if last_name(annotation.value) in ("Optional", "Union"):
            return [
                each for part in getattr(annotation.slice, "elts", [annotation.slice]) for each in alternatives(part)
            ]
    return [annotation] if annotation and not is_none(annotation) else []


def is_annotation(node: ast.AST) -> bool:
    """Whether a node is an annotation, or a type within one."""
    above = parent(node)
    if isinstance(above, ast.Subscript | ast.BinOp | ast.Tuple):
        return is_annotation(above)
    return node in (getattr(above, "annotation", None), getattr(above, "returns", None))


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((each.value for each in call.keywords if each.arg == name), None)


def dict_items(node: ast.AST | None) -> dict[str, ast.expr] | None:
    """The items of a dict display whose keys are all distinct string literals."""
    if not isinstance(node, ast.Dict):
        return None
    items = {name: value for key, value in zip(node.keys, node.values, strict=True) if (name := string(key))}
    return items if len(items) == len(node.keys) else None


def called(node: ast.AST) -> ast.Call | None:
    """The call `node(...)`."""
    above = parent(node)
    return above if isinstance(above, ast.Call) and above.func is node else None


def method_call(node: ast.AST) -> tuple[str, ast.Call] | None:
    """The method's name and the call, for `node.method(...)`."""
    above = parent(node)
    return (above.attr, call) if isinstance(above, ast.Attribute) and (call := called(above)) else None


def argument_around(node: ast.AST) -> ast.AST:
    """The keyword or starred expression around an argument, or the argument itself."""
    return parent(node) if isinstance(parent(node), ast.keyword | ast.Starred) else node


def passed_to(node: ast.AST) -> ast.Call | None:
    """The call that has `node` as an argument."""
    above = parent(node)
    if isinstance(above, ast.keyword | ast.Starred):
        above = parent(above)
    return above if isinstance(above, ast.Call) and above.func is not node else None


def is_argument_of(node: ast.AST, *names: str) -> bool:
    call = passed_to(node)
    return call is not None and last_name(call.func) in names


def is_tested(node: ast.AST) -> bool:
    """Whether only the truth of the value matters."""
    match above := parent(node):
        case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
            return above.test is node
        case ast.comprehension():
            return node in above.ifs
        case ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp():
            return is_tested(above)
    return is_argument_of(node, "bool")


def none_test(node: ast.AST) -> tuple[ast.Compare, bool] | None:
    """The comparison of `node` with None, and whether it is true for a value that is present."""
    above = parent(node)
    if isinstance(above, ast.Compare) and len(above.ops) == 1 and not is_none(node):
        operands, operator = (above.left, *above.comparators), above.ops[0]
        if any(map(is_none, operands)) and isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
            return above, isinstance(operator, ast.IsNot | ast.NotEq)
    return None


def or_empty_text(node: ast.AST) -> ast.BoolOp | None:
    """`node or ""`."""
    above = parent(node)
    if isinstance(above, ast.BoolOp) and isinstance(above.op, ast.Or) and above.values[0] is node:
        return above if [string(each) for each in above.values[1:]] == [""] else None
    return None


def presence_test(node: ast.AST) -> tuple[ast.AST, bool] | None:
    """The expression that tests whether `node` is present or non-empty, and whether it is true when so."""
    if is_tested(node):
        return node, True
    if is_argument_of(node, "len"):
        length = parent(node)
        if is_tested(length):
            return length, True
        match comparison := parent(length):
            case ast.Compare(ops=[operator], comparators=[limit]) if comparison.left is length:
                verdict = _EMPTINESS.get((type(operator), integer(limit)))
                return None if verdict is None else (comparison, verdict)
    return none_test(node)


_EMPTINESS: dict[tuple[type, int | None], bool] = {
    (ast.Gt, 0): True, (ast.GtE, 1): True, (ast.NotEq, 0): True,
    (ast.Eq, 0): False, (ast.Lt, 1): False, (ast.LtE, 0): False,
}  # fmt: skip


def same(one: ast.AST, other: ast.AST) -> bool:
    if type(one) is not type(other) or last_name(one) != last_name(other):
        return False
    return isinstance(one, ast.Name) or ast.unparse(one) == ast.unparse(other)


def can_end(block: list[ast.stmt]) -> bool:
    """Whether running a block can reach its end."""
    match last := block[-1] if block else None:
        case ast.If():
            return can_end(last.body) or can_end(last.orelse)
        case ast.With() | ast.AsyncWith():
            return can_end(last.body)
        case ast.Try():
            return can_end(last.orelse or last.body) or any(can_end(each.body) for each in last.handlers)
    return not isinstance(last, ast.Return | ast.Raise)


def without_arguments(node: ast.AST) -> str:
    """An expression in the user's own names, without its arguments, which may be secrets."""
    match node:
        case ast.Attribute():
            return f"{without_arguments(node.value)}.{node.attr}"
        case ast.Call():
            return f"{without_arguments(node.func)}()"
        case ast.Subscript():
            return f"{without_arguments(node.value)}[...]"
        case ast.AnnAssign():
            return without_arguments(node.target)
    return bound_name(node) or "a value"
