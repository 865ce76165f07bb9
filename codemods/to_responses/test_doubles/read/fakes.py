"""What a fake is made of: a mock, a namespace, one of the SDK's own models, or a small class written for the tests."""

import ast
from keyword import iskeyword
from typing import TypeGuard

from to_responses.python.flow import ask
from to_responses.python.index.module import body_scope, module_of
from to_responses.python.names.variables import bindings_in, variable
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import dict_items, last_name, string
from to_responses.test_doubles.find.mocks import built

_MODELS = {
    "ChatCompletion", "Choice", "ChatCompletionMessage", "CompletionUsage",
    "ChatCompletionMessageToolCall", "ChatCompletionMessageFunctionToolCall", "Function",
}  # fmt: skip


def is_keyword_name(name: str) -> bool:
    return name.isidentifier() and not iskeyword(name) and not name.startswith("__")


def class_body(node: ast.AST) -> ast.Dict | None:
    """The dict in `type("Name", (), {...})`, called or not."""
    match node.func if isinstance(node, ast.Call) and not node.args and not node.keywords else node:
        case ast.Call(func=ast.Name("type"), args=[_, ast.Tuple([] | [ast.Name("object")]), ast.Dict() as body]):
            names = dict_items(body)
            return body if names is not None and all(map(is_keyword_name, names)) else None
    return None


def members(node: ast.AST) -> dict[str, ast.expr] | None:
    """The attributes of an object that one expression spells out."""
    if is_model(node):
        return {str(each.arg): each.value for each in node.keywords}
    fields = built(node)
    return dict_items(class_body(node)) if fields is None else fields


def model_name(node: ast.AST | None) -> str:
    """The SDK's name for a Chat model that `node` names, or ""."""
    name = ask.external_name(node) if isinstance(node, ast.Name | ast.Attribute) else ""
    return last if name.startswith("openai.types.") and (last := name.rpartition(".")[2]) in _MODELS else ""


def is_model(node: ast.AST) -> TypeGuard[ast.Call]:
    """Whether it is `ChatCompletion(...)` or one of its parts, with plain keywords."""
    is_plain_call = isinstance(node, ast.Call) and not node.args and all(each.arg for each in node.keywords)
    return is_plain_call and bool(model_name(getattr(node, "func", None)))


def payload(node: ast.AST | None) -> ast.Dict | None:
    """A dict whose keys can be keywords."""
    names = dict_items(node) or ()
    return node if isinstance(node, ast.Dict) and names and all(map(is_keyword_name, names)) else None


def is_plain(cls: ast.ClassDef) -> bool:
    """Whether a class's body alone says what its instances do."""
    special = any(isinstance(each, Def) and each.name.startswith("__") and each.name != "__init__" for each in cls.body)
    return not (cls.bases or cls.keywords or cls.decorator_list or special)


def own_mentions(cls: ast.ClassDef) -> list[ast.AST]:
    """What is right around each `self` in a class's methods."""
    methods = [each for each in cls.body if isinstance(each, Def) and each.args.args]
    receivers = [each.args.args[0] for each in methods if "staticmethod" not in map(last_name, each.decorator_list)]
    return [parent(read) for each in receivers for read in variable(each).reads]


def has_member(cls: ast.ClassDef, name: str) -> bool:
    return bool(bindings_in(body_scope(cls), name)) or name in map(last_name, own_mentions(cls))


def assignments(cls: ast.ClassDef) -> list[ast.Assign] | None:
    """The statements of a class that does nothing but set its attributes."""
    body: list[ast.stmt] = []
    for each in cls.body:
        is_init = isinstance(each, ast.FunctionDef) and each.name == "__init__" and not each.decorator_list
        body += each.body if is_init and isinstance(each, ast.FunctionDef) else [each]
    body = [each for each in body if not (isinstance(each, ast.Expr) and string(each.value) is not None)]
    inner = {each.name for each in cls.body if isinstance(each, ast.ClassDef)}
    body = [each for each in body if not (isinstance(each, ast.ClassDef) and each in cls.body)]
    found = [each for each in body if isinstance(each, ast.Assign) and len(each.targets) == 1]
    targets = [each.targets[0] for each in found]
    on_self = [each for each in own_mentions(cls) if last_name(each) not in inner]
    simple = all(each in on_self or (isinstance(each, ast.Name) and parent(parent(each)) is cls) for each in targets)
    distinct = len(set(map(last_name, targets))) == len(targets)
    return found if is_plain(cls) and found == body and simple and distinct and set(on_self) <= {*targets} else None


def class_called(node: ast.AST) -> ast.ClassDef | None:
    """The class in the same file that a call surely builds."""
    found = ask.origins(node.func).only() if isinstance(node, ast.Call) else None
    cls = found.node if found and found.kind == "class" else None
    return cls if isinstance(cls, ast.ClassDef) and module_of(cls) is module_of(node) else None


def values(call: ast.Call, given: dict[ast.AST, ast.expr]) -> dict[str, ast.expr] | None:
    """The attributes of a new object. For a hand-written class, `given` gains what each parameter's reads stand for."""
    if (found := members(call)) is not None:
        return found
    cls = class_called(call)
    statements = assignments(cls) if cls else None
    if not cls or statements is None or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    for init in (each.args for each in cls.body if isinstance(each, ast.FunctionDef)):
        names = [each.arg for each in init.args]
        passed: dict[str | None, ast.expr] = dict(zip(names[::-1], init.defaults[::-1], strict=False))
        passed.update([*zip(names[1:], call.args, strict=False), *((each.arg, each.value) for each in call.keywords)])
        if passed.keys() != set(names[1:]) or any(len(variable(each).reads) != 1 for each in init.args[1:]):
            return None
        for each in init.args[1:]:
            given[variable(each).reads[0]] = given.get(passed[each.arg], passed[each.arg])
    return {last_name(each.targets[0]): each.value for each in statements}
