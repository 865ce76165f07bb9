"""What an installable package offers to code outside the project."""

import ast
import posixpath

from to_responses.python.index.module import Module
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.shapes import string


def offers(module: Module, name: str) -> bool:
    """Whether an installable package offers a module's global to outsiders."""
    if not module.whole.files.is_installable(posixpath.dirname(module.path)):
        return False
    listings = [getattr(binding, "parent", binding) for binding in bindings_in(module.scope, "__all__")]
    if any(string(node) == name for listing in listings for node in ast.walk(listing)):
        return True
    return module.path.endswith("__init__.py") and not name.startswith("_")
