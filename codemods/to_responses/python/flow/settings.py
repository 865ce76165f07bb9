"""Values that come from the environment, the command line or a settings class, and their visible defaults."""

import ast
from collections.abc import Iterator

from to_responses.python.flow.values import At, Origin
from to_responses.python.index.module import module_of
from to_responses.python.libraries.functions import ENV_READERS, FIELDS
from to_responses.python.source.shapes import called, keyword, string


def setting_values(function: str, call: ast.Call) -> list[At | Origin]:
    """What a call gives, if it reads a setting or declares a field's default."""
    default = keyword(call, "default")
    if function in ENV_READERS and call.args:
        default = call.args[1] if len(call.args) > 1 else default
        return [Origin("env", call, string(call.args[0]) or ""), *([At(default)] if default else [])]
    if function in FIELDS and (default := call.args[0] if call.args else default):
        return [At(default)]
    return []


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
