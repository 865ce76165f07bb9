"""Which decorators hand a function's arguments and result through untouched, as retry and timing wrappers do."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, classes, members
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import body_scope, scope_of
from to_responses.python.libraries import containers, definitions, functions
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import argument_around, called, last_name, method_call, passed_to, string

_ONLY_INSPECT = ("functools.wraps", "functools.update_wrapper", "inspect.", "asyncio.iscoroutinefunction")


def gaps(function: Function, caches: bool = True) -> list[Gap]:
    """One for each decorator, of a function or of its class, that may change or see what goes in or out."""
    own = function.decorator_list if isinstance(function, Def) else []
    opaque = [each for each in own if not is_transparent(each)]
    opaque = [each for each in opaque if caches or classes.decorator_name(each) not in definitions.CACHES]
    owner = parent(function)
    names = [last_name(getattr(each, "func", each)) for each in opaque]
    if isinstance(owner, ast.ClassDef) and isinstance(function, Def):
        names += _may_wrap_method(owner, function.name)
    return [Gap("decorated", function, each) for each in names]


def _may_wrap_method(cls: ast.ClassDef, method: str) -> Iterator[str]:
    """The names of what may wrap a method from outside: a class decorator, a metaclass or a hook of a base."""
    for decorator in filter(may_keep_class, cls.decorator_list):
        named = getattr(decorator, "func", decorator)
        if ask.near(named).may(lambda each: not isinstance(each.node, Def) or _may_replace(each.node, method)):
            yield last_name(named)
    for hook in _hooks(cls):
        if hook.name == "__getattribute__" or _may_replace(hook, method):
            yield hook.name


@remembered
def _hooks(cls: ast.ClassDef) -> list[Def]:
    found = [*members.own(cls, "super", "__init_subclass__"), *members.own(cls, "exact", "__getattribute__")]
    for maker in (each.value for base in classes.lineage(cls) for each in base.keywords if each.arg == "metaclass"):
        own = (each.node for each in ask.near(maker).in_view if each.kind == "class")
        found += (hook for each in own for name in ("__new__", "__init__") for hook in members.own(each, "exact", name))
    return [each for each in found if isinstance(each, Def)]


def _may_replace(code: Def, member: str) -> bool:
    """Whether code that is given a class, or its namespace, may put something else in place of a member."""
    wholesale = ("setattr", "__dict__", "vars", *["items"] * (code.name == "__new__"))
    stores = (each for each in ast.walk(code) if isinstance(getattr(each, "ctx", None), ast.Store))
    names = (string(each.slice) if isinstance(each, ast.Subscript) else getattr(each, "attr", "") for each in stores)
    return member in names or any(last_name(each) in wholesale for each in ast.walk(code))


def may_keep_class(decorator: ast.expr) -> bool:
    name = classes.decorator_name(decorator)
    return name not in definitions.PLAIN_CLASS_DECORATORS and not name.startswith(definitions.TEST_DECORATORS)


def has_own_wrapper(function: ast.AST) -> bool:
    """Whether a decorator of the project's own, and not a framework's, may change what a function takes or gives."""
    opaque = (each for each in getattr(function, "decorator_list", ()) if not is_transparent(each))
    found = union(ask.near(each) for each in opaque)
    own = (each.node for each in found.in_view if isinstance(each.node, Def) and each.node.args.args)
    return any(_wrappers(each).in_view for each in own)


@query(lambda decorator, cut: False)
def is_transparent(decorator: ast.expr) -> bool:
    found = ask.near(decorator)
    return bool(found.in_view) and found.must(_is_transparent)


def _is_transparent(decorator: Origin) -> bool:
    if decorator.kind == "function":
        return isinstance(decorator.node, Def) and _only_forwards(decorator.node)
    if decorator.kind != "external":
        return False
    if decorator.name.startswith(definitions.TEST_DECORATORS):
        return True
    name = decorator.name.removesuffix("()")
    takes_code = name.partition(".")[0] not in ("functools", "pytest", "pytest_asyncio")
    return name in definitions.PLAIN_DECORATORS and not (takes_code and _is_given_code(decorator.node))


@query(lambda call, cut: True)
def _is_given_code(call: ast.AST) -> bool:
    """Whether the call of a library's decorator has, at any depth, a function of ours that may get the result."""
    if isinstance(call, ast.BinOp):
        return any(ask.near(each).may(_is_code) for each in (call.left, call.right))
    if not isinstance(call, ast.Call) or ask.external_name(call.func) in definitions.ERROR_PREDICATES:
        return False
    if "result" in ask.external_name(call.func):
        return True
    values = [*call.args, *(each.value for each in call.keywords if each.arg not in definitions.ERROR_CALLBACKS)]
    unseen = [each for each in call.keywords if not each.arg or "result" in each.arg or "callback" in each.arg]
    return bool(unseen) or any(ask.near(each).example(_is_code) for each in values)


def _is_code(origin: Origin) -> bool:
    return origin.kind in ("function", "instance") or _is_given_code(origin.node)


def fallbacks(function: Function) -> Iterator[ast.expr]:
    """What the transparent decorators of a function may return in place of its result."""
    for decorator in function.decorator_list if isinstance(function, Def) else ():
        for origin in ask.near(decorator).in_view if is_transparent(decorator) else ():
            if isinstance(origin.node, Def):
                wrapped = origin.node.args.args[0]
                exits = (each.value for wrapper in _wrappers(origin.node).in_view for each in _exits(wrapper.node))
                yield from (each for each in exits if each and not _is_result_of(each, wrapped))


def _exits(function: ast.AST) -> list[ast.Return | ast.Yield | ast.YieldFrom]:
    return body_scope(function).exits if isinstance(function, Def) else []


def _wrappers(decorator: Def) -> Answer[Origin]:
    """What a decorator returns, other than the function that it was given."""
    found = union(ask.near(each.value) for each in _exits(decorator) if each.value)
    return Answer(found.in_view, (gap for gap in found.gaps if gap.node is not decorator.args.args[0]))


def _is_result_of(value: ast.expr, wrapped: ast.arg) -> bool:
    calls = [called(read) for read in variable(wrapped).reads]
    values = [value]
    if isinstance(value, ast.Name):
        values = [getattr(parent(each), "value", None) or value for each in variable(value).reaching(value)]
    return all(any(inner in calls for inner in ast.walk(each)) for each in values)


def _only_forwards(decorator: Def) -> bool:
    if not decorator.args.args or not _wrappers(decorator).must(lambda each: isinstance(each.node, Def)):
        return False
    for read in variable(decorator.args.args[0]).reads:
        if call := called(read):
            if not (_forwards_arguments(call) and _only_returned(call)):
                return False
        elif not (isinstance(parent(read), ast.Attribute | ast.Return) or _is_given_to(read, *_ONLY_INSPECT)):
            return False
    return True


def _is_given_to(node: ast.AST, *functions: str) -> bool:
    call = passed_to(node)
    return call is not None and ask.external_name(call.func).startswith(functions)


def _forwards_arguments(call: ast.Call) -> bool:
    """Whether a call passes on its function's own parameters, in their order, and nothing else changes them."""
    wrapper = scope_of(call).frame.node
    if not isinstance(wrapper, Def) or any(each.arg for each in call.keywords):
        return False
    own = [*wrapper.args.posonlyargs, *wrapper.args.args, *filter(None, [wrapper.args.vararg, wrapper.args.kwarg])]
    values = [each.value if isinstance(each, ast.Starred | ast.keyword) else each for each in call.args + call.keywords]
    return [last_name(each) for each in values] == [each.arg for each in own] and all(
        isinstance(value, ast.Name)
        and len(variable(value).bindings) == 1
        and not any(_looks_inside(read) or _may_change(read, call) for read in variable(value).reads)
        for value in values
    )


def _looks_inside(read: ast.Name) -> bool:
    """Whether a use of the arguments changes them, or reads one that a rewrite may rename or reshape."""
    above, method = parent(read), method_call(read)
    stable = scope_of(read).module.whole.subject.stable_keywords
    if isinstance(above, ast.Subscript):
        return not isinstance(above.ctx, ast.Load) or string(above.slice) not in stable
    if method and method[0] == "get":
        return not any(string(each) in stable for each in method[1].args[:1])
    return last_name(above) in ("update", "setdefault", "pop") or isinstance(above, ast.Compare)


def _may_change(read: ast.Name, forwarding: ast.Call) -> bool:
    """Whether a wrapper adds to an argument, or gives it or its items to a name or a function that may."""
    above, call = parent(read), passed_to(read)
    if read.id in ("self", "cls"):
        return False
    if call and argument_around(read) is read:
        is_forwarded = last_name(call.func) == last_name(forwarding.func)
        return not (is_forwarded or functions.changes_no_argument(ask.external_name(call.func)))
    adds = isinstance(above, ast.Attribute) and above.attr in containers.ADDS_ONE | containers.ADDS_MANY
    return adds or isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.For)


def _only_returned(node: ast.AST) -> bool:
    match above := parent(node):
        case ast.Await():
            return _only_returned(above)
        case ast.Assign(targets=[ast.Name() as target]):
            return all(isinstance(parent(read), ast.Return) for read in variable(target).reads)
    return isinstance(above, ast.Return) or (_is_given_to(node, "asyncio.wait_for") and _only_returned(above))


@query(lambda function, cut: True)
def sees_arguments(function: Function) -> bool:
    """Whether a decorator of the project's does more with the arguments than hand them on, as a cache does."""
    found = union(ask.near(each) for each in getattr(function, "decorator_list", ()))
    wrappers = union(
        _wrappers(each.node) for each in found.in_view if isinstance(each.node, Def) and each.node.args.args
    )
    for wrapper in (each.node for each in wrappers.in_view if isinstance(each.node, Def)):
        parameters = (each for each in ast.walk(wrapper.args) if isinstance(each, ast.arg) and each.arg != "self")
        for read in (read for each in parameters for read in variable(each).reads):
            call = passed_to(read)
            picks_one = isinstance(parent(read), ast.Subscript) or last_name(parent(read)) == "get"
            if not (call and _forwards_arguments(call)) and not picks_one:
                return True
    return False
