"""The `[tool.to-responses]` table of `pyproject.toml`."""

from dataclasses import dataclass, fields
from pathlib import Path

from to_responses.model import DECISIONS, ToResponsesError


@dataclass(frozen=True)
class Settings:
    """`exclude` holds gitignore patterns, `accept` names of decisions, and `endpoints` hosts that serve Responses."""

    exclude: tuple[str, ...] = ()
    accept: frozenset[str] = frozenset()
    endpoints: frozenset[str] = frozenset()


def read_settings(folder: Path) -> Settings | None:
    """The settings in the folder's `pyproject.toml`, or None if it has no table of ours."""
    path = folder / "pyproject.toml"
    try:
        data = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise ToResponsesError(f"{path}: cannot be read: {error.strerror}") from error
    if b"to-responses" not in data:
        return None

    import tomllib

    try:
        tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    except ValueError as error:
        raise ToResponsesError(f"{path}: not valid TOML: {error}") from error
    if not isinstance(tools, dict) or "to-responses" not in tools:
        return None
    return _checked(tools["to-responses"], f"{path}: [tool.to-responses]")


def _checked(table: object, where: str) -> Settings:
    if not isinstance(table, dict):
        raise ToResponsesError(f"{where} must be a table")
    keys = [field.name for field in fields(Settings)]
    for key, value in table.items():
        if key not in keys:
            raise ToResponsesError(f"{where} has an unknown setting {key!r}; the settings are {', '.join(keys)}")
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ToResponsesError(f"{where} {key} must be a list of strings")
    for name in table.get("accept", ()):
        if name not in DECISIONS:
            raise ToResponsesError(
                f"{where} accept has an unknown decision {name!r}; the decisions are {', '.join(DECISIONS)}"
            )
    return Settings(
        tuple(table.get("exclude", ())), frozenset(table.get("accept", ())), frozenset(table.get("endpoints", ()))
    )
