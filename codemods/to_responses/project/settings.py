"""The `[tool.to-responses]` table of `pyproject.toml`."""

import re
from dataclasses import dataclass, fields
from keyword import iskeyword
from pathlib import Path

from to_responses.model import ACCEPTABLE, ToResponsesError

_TABLE = "tool.to-responses"
_OUR_NAME = re.compile(rb"to[-_ ]?responses?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Settings:
    """`exclude` holds gitignore patterns, `accept` names of decisions, and `endpoints` hosts that serve Responses."""

    exclude: tuple[str, ...] = ()
    accept: frozenset[str] = frozenset()
    endpoints: frozenset[str] = frozenset()
    helpers_module: str = ""
    """The dotted name of the one module that is to have all helpers."""


def read_settings(folder: Path) -> Settings | None:
    """The settings in the folder's `pyproject.toml`, or None if it has no table of ours."""
    path = folder / "pyproject.toml"
    tables = _our_tables(path)
    if misspelt := sorted(tables.keys() - {_TABLE}):
        raise ToResponsesError(f"{path}: [{misspelt[0]}] must be spelt [{_TABLE}]")
    return _checked(tables[_TABLE], f"{path}: [{_TABLE}]") if tables else None


def has_settings(path: Path) -> bool:
    """Whether a `pyproject.toml` that is not in force was meant to configure us."""
    try:
        return bool(_our_tables(path))
    except ToResponsesError:
        return False


def _our_tables(path: Path) -> dict[str, object]:
    """The tables whose name is ours or nearly so, by dotted name."""
    try:
        data = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise ToResponsesError(f"{path}: cannot be read: {error.strerror}") from error
    # Without its NULs, a file in UTF-16 shows the name too.
    if not _OUR_NAME.search(data.replace(b"\0", b"")):
        return {}

    import tomllib

    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ToResponsesError(f"{path}: not valid TOML: save it as UTF-8") from error
    except ValueError as error:
        raise ToResponsesError(f"{path}: not valid TOML: {error}") from error
    parents = {"": document} | {f"{key}.": document[key] for key in document if key.lower() in ("tool", "tools")}
    return {
        prefix + name: table
        for prefix, parent in parents.items()
        if isinstance(parent, dict)
        for name, table in parent.items()
        if _OUR_NAME.fullmatch(name.encode())
    }


def _checked(table: object, where: str) -> Settings:
    if not isinstance(table, dict):
        raise ToResponsesError(f"{where} must be a table")
    keys = [field.name.replace("_", "-") for field in fields(Settings)]
    for key, value in table.items():
        if key not in keys:
            raise ToResponsesError(f"{where} has an unknown setting {key!r}; the settings are {', '.join(keys)}")
        if key == "helpers-module":
            if not isinstance(value, str) or not all(map(_is_name, value.split("."))) or value.endswith(".py"):
                raise ToResponsesError(f'{where} {key} must be the name of a module, such as "app.responses_helpers"')
        elif not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ToResponsesError(f"{where} {key} must be a list of strings")
    for name in table.get("accept", ()):
        if name not in ACCEPTABLE:
            raise ToResponsesError(
                f"{where} accept has an unknown decision {name!r}; the decisions are {', '.join(ACCEPTABLE)}"
            )
    return Settings(
        tuple(table.get("exclude", ())),
        frozenset(table.get("accept", ())),
        frozenset(table.get("endpoints", ())),
        table.get("helpers-module", ""),
    )


def _is_name(word: str) -> bool:
    return word.isidentifier() and not iskeyword(word)
