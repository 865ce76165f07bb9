"""What a project takes from the `openai` module, which matters where it is written for the SDK from before 1.0."""

import ast
from typing import NamedTuple

from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap, union
from to_responses.python.index.module import Module
from to_responses.python.source.nodes import parent


class ModuleUses(NamedTuple):
    """Every `openai.x` that comes of a file's imports, under any name and in any file, and where the trail is lost."""

    attributes: list[ast.Attribute]
    lost: list[Gap]


def module_uses(module: Module) -> ModuleUses:
    imported = (alias for each in module.imports if isinstance(each, ast.Import) for alias in each.names)
    trail = union(ask.uses(alias) for alias in imported if alias.name.partition(".")[0] == "openai")
    around = (parent(use.node) for use in trail.in_view if not use.path)
    # Outsiders who want the SDK import it themselves.
    lost = [gap for gap in trail.gaps if gap.why in ("stored", "limit", "cycle")]
    return ModuleUses([each for each in around if isinstance(each, ast.Attribute)], lost)
