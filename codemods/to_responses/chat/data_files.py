"""The project's data and settings files that a module names, and the messages that are written in them."""

import ast
import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.shapes import string

_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg")
_SPEAKERS = ("system", "developer", "user", "assistant")


@remembered
def named_in(module: Module) -> list[str]:
    texts = (string(each) or "" for each in ast.walk(module.tree))
    names = {posixpath.basename(each) for each in texts if each.endswith(_SUFFIXES)}
    return [path for path in module.whole.project.others if posixpath.basename(path) in names] if names else []


@remembered
def has_a_named_message(whole: Program, path: str) -> bool:
    data = whole.project.read(path)
    if b"role" not in data or b"name" not in data:
        return False
    waiting, seen = list(_documents(path, data)), set()
    for each in waiting:
        if isinstance(each, dict) and each.get("role") in _SPEAKERS and each.get("name") and "content" in each:
            return True
        if isinstance(each, dict | list) and id(each) not in seen:  # YAML can refer to itself.
            seen.add(id(each))
            waiting += each.values() if isinstance(each, dict) else each
    return False


def _documents(path: str, data: bytes) -> Iterator[object]:
    """A file that is not valid gives the program no messages either."""
    import yaml

    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if path.endswith((".yaml", ".yml")):
            yield from yaml.safe_load_all(data)
        elif path.endswith(".jsonl"):
            yield from map(json.loads, filter(bytes.strip, data.splitlines()))
        elif path.endswith(".json"):
            yield json.loads(data)
