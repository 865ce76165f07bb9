"""Values that come from the environment, the command line or a settings class, and their visible defaults."""

import ast
from collections.abc import Iterator

from to_responses.python.flow.values import At, Origin
from to_responses.python.index.module import module_of
from to_responses.python.source.shapes import called, keyword, string

_ENV_READERS = {"os.getenv", "os.environ.get", "decouple.config", "environ.Env()", "environs.Env().str"}
FIELDS = {
    "pydantic.Field", "pydantic.v1.Field", "pydantic.PrivateAttr", "dataclasses.field", "attr.ib", "attrs.field",
    "typer.Option",
}  # fmt: skip


def setting_values(function: str, call: ast.Call) -> list[At | Origin]:
    """What a call gives, if it reads a setting or declares a field's default."""
    default = keyword(call, "default")
    if function in _ENV_READERS and call.args:
        default = call.args[1] if len(call.args) > 1 else default
        return [Origin("env", call, string(call.args[0]) or ""), *([At(default)] if default else [])]
    if function in FIELDS and (default := call.args[0] if call.args else default):
        return [At(default)]
    return []


def option_default(namespace: Origin, name: str, read: ast.AST) -> Iterator[At]:
    """The default of `args.name`, where `args` came from argparse."""
    if not namespace.name.endswith(".parse_args()"):
        return
    for method in module_of(namespace.node).attributes.get("add_argument", ()):
        if (call := called(method)) and (default := keyword(call, "default")):
            flags = [string(each) or "" for each in (keyword(call, "dest"), *call.args)]
            if name in (flag.lstrip("-").replace("-", "_") for flag in flags):
                yield At(default)
