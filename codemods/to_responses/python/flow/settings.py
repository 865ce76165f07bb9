"""Values that come from the environment, the command line, a request or settings, and their visible defaults."""

import ast
from collections.abc import Iterator

from to_responses.python.flow.values import At, Origin, Path
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries.functions import ENV_READERS, FIELDS, FRAMEWORK_SETTINGS, ROUTE_PARAMETERS
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, keyword, last_name, string

_ALIASES = ("alias", "validation_alias", "env")
_FILLERS = ("update", "from_mapping", "configure")


def setting_values(function: str, call: ast.Call) -> list[At | Origin]:
    """What a call gives, if it reads a setting or declares a field's default."""
    default = keyword(call, "default")
    if function in ENV_READERS and call.args:
        default = call.args[1] if len(call.args) > 1 else default
        return [Origin("env", call, string(call.args[0]) or ""), *([At(default)] if default else [])]
    if function in FIELDS and (default := call.args[0] if call.args else default):
        return [At(default)]
    return []


def parameter_default(function: str, call: ast.Call) -> list[At]:
    """What a route's parameter gets if the request has no value for it."""
    default = next(iter(call.args), None) or keyword(call, "default")
    is_required = default is None or getattr(default, "value", None) is ...
    return [At(default)] if function in ROUTE_PARAMETERS and default and not is_required else []


def variable_of(field: ast.AnnAssign, family: list[ast.ClassDef]) -> Iterator[Origin]:
    """The environment variables that may fill a field of a settings class."""
    aliases = [each for name in _ALIASES for each in _texts_under(field, name)]
    prefixes = [each for cls in family for each in _texts_under(cls, "env_prefix")]
    for name in aliases or [prefix + last_name(field.target) for prefix in prefixes or [""]]:
        yield Origin("env", field, name.upper())


def _texts_under(node: ast.AST, name: str) -> Iterator[str]:
    """The strings that are given to a keyword, or assigned to a name, anywhere in a node."""
    for each in ast.walk(node):
        match each:
            case ast.keyword(arg=given, value=value) | ast.Assign(targets=[ast.Name(given)], value=value):
                yield from filter(None, map(string, ast.walk(value))) if given == name else ()


def configured(settings: Origin, name: object, path: Path = ()) -> list[At]:
    """What the project may have put under a name in a framework's settings. It comes on top of the library's value."""
    if not isinstance(name, str) or not name.isupper() or not FRAMEWORK_SETTINGS.fullmatch(settings.name):
        return []
    return [At(each, path) for each in _given_to_constant(module_of(settings.node).program, name)]


@remembered
def _given_to_constant(program: Program, name: str) -> list[ast.AST]:
    """Each `NAME = ...`, `config["NAME"] = ...` and `update(NAME=...)` outside tests."""
    found: list[ast.AST] = []
    for module in program.modules(path for path in program.naming(name) if not program.is_test(path)):
        keys = (parent(each) for each in module.strings if each.value == name)
        targets = (*module.names.get(name, ()), *keys)
        found += [each for each in targets if isinstance(getattr(each, "ctx", None), ast.Store)]
        calls = filter(None, (called(each) for word in _FILLERS for each in module.attributes.get(word, ())))
        found += filter(None, (keyword(call, name) for call in calls))
    return found


def option_default(namespace: Origin, name: str) -> Iterator[At]:
    """The default of `args.name`, where `args` came from argparse."""
    return map(At, option_keywords(namespace, name, "default"))


def option_keywords(namespace: Origin, name: str, wanted: str) -> Iterator[ast.expr]:
    """What `add_argument` is given under one keyword for `args.name`."""
    if not namespace.name.endswith(".parse_args()"):
        return
    for method in module_of(namespace.node).attributes.get("add_argument", ()):
        if (call := called(method)) and (value := keyword(call, wanted)):
            flags = [string(each) or "" for each in (keyword(call, "dest"), *call.args)]
            if name in (flag.lstrip("-").replace("-", "_") for flag in flags):
                yield value
