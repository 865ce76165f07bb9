"""The vocabulary of mock libraries, and which client a patch is aimed at."""

import ast

from to_responses.chat import clients
from to_responses.python.flow import namespaces, origins
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import in_test, module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, passed_to, string

MOCKS = ("Mock", "MagicMock", "AsyncMock")


def is_patch(call: ast.Call) -> bool:
    name = last_name(call.func)
    return name in ("patch", "setattr") or (
        name == "object" and last_name(getattr(call.func, "value", None)) == "patch"
    )


def patch_of(argument: ast.AST) -> ast.Call | None:
    """The patch whose target `argument` names, in whole or in part."""
    call = passed_to(argument)
    return call if call and is_patch(call) and argument in call.args[: target_length(call)] else None


def is_undone(patch: ast.Call) -> bool:
    """Whether a patch surely ends with the test or the block that makes it."""
    above = parent(patch)
    by_fixture = ast.unparse(patch.func).startswith(("monkeypatch.", "mocker."))
    return by_fixture or isinstance(above, ast.withitem) or patch in getattr(above, "decorator_list", ())


def target_length(patch: ast.Call) -> int:
    """A target is one dotted string, or an object and a name."""
    return 1 if last_name(patch.func) == "patch" or (patch.args and string(patch.args[0])) else 2


def named(dotted: str, at: ast.AST) -> list[Origin]:
    """What `module.name` in a patch string is. Empty if that is not known."""
    home = module_of(at)
    if home.program.imports.resolve(home.path, dotted, 0):
        return [Origin("module", at, dotted)]
    owner, _, name = dotted.rpartition(".")
    keys = home.program.imports.resolve(home.path, owner, 0) if owner else []
    if not keys and dotted.partition(".")[0] in clients.LOOK_ALIKES:
        return [Origin("external", at, dotted)]
    steps = [step for key in keys for step in namespaces.member(Origin("module", at, key), name)]
    return [each for step in steps for each in ([step] if isinstance(step, Origin) else origins.origins(*step))]


def subject(target: ast.expr, dotted: str = "") -> list[Origin]:
    """The object that a patch changes. `dotted` is the part of a string that names it, if not all does."""
    if not (text := string(target)):
        return list(origins.origins(target))
    dotted = dotted or text
    return [Origin("external", target, dotted)] if dotted.startswith("openai.") else named(dotted, target)


def is_other_vendor(origin: Origin) -> bool:
    return origin.kind == "external" and origin.name.partition(".")[0] in clients.LOOK_ALIKES


def is_foreign(found: list[Origin]) -> bool:
    """Whether something always belongs to another SDK, or to the project's own code."""
    return bool(found) and all(is_other_vendor(each) or _is_own(each) for each in found)


def _is_own(origin: Origin) -> bool:
    if isinstance(origin.node, ast.ClassDef):
        return not in_test(origin.node) and not any("OpenAI" in ast.unparse(each) for each in origin.node.bases)
    return origin.kind == "module"


def constructors(found: list[Origin]) -> frozenset[ast.AST]:
    """The `OpenAI(...)` calls that make a client, if it is always one of them."""
    built = [each for each in found if not each.is_none]
    plain = all(each.name.startswith("openai.") and each.name.endswith("OpenAI()") for each in built)
    return frozenset(each.node for each in built if plain)
