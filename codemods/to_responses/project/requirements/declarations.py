"""Where each kind of file declares its requirements. A finder takes the file's text and yields spans of it."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from posixpath import basename

from packaging.utils import canonicalize_name


@dataclass(frozen=True)
class Declaration:
    """A required package. `constraint` starts at `start`; it is empty for any version, None for a URL or build."""

    name: str
    start: int
    constraint: str | None
    in_shell: bool = False


Finder = Callable[[str], Iterator[Declaration]]

_CLAUSE = r"(?:[<>=!~]=?=?)[ \t]*v?\d[\w.!+*-]*"
_REQUIREMENT = re.compile(
    rf"""(?x) [ \t\ufeff]* (?P<name>[A-Za-z0-9][\w.-]*) [ \t]* (?:\[[^\]\n]*\])? [ \t(]*
    (?P<constraint> {_CLAUSE} (?:[ \t]*,[ \t]*{_CLAUSE})* )? (?P<fixed>[@=])?"""
)
_STRING = re.compile(r"""(?s)#[^\n]*|(?P<quote>'''|\"\"\"|'|")(?P<body>(?:\\.|[^\\])*?)(?P=quote)""")
_PIP_INSTALL = re.compile(r"(?m)^[^#\n]*?\b(?:pip3?|conda|uv)\b[^#\n]*?\b(?:install|add)\b((?:.*\\\r?\n)*[^#\n]*)")
_PYTHON_INSTALL = re.compile(
    r"""(?mx) ^[^#\n]*? (?: (?P<command> \b (?:os\.system|subprocess\.\w+|run_commands) \( (?=\s*["']) )
    | pip_install\( | \bpackages_to_install\ *= | ["']pip["']\ *: | ["']pip3?["'],\s*["']install["'], )"""
)
_BETWEEN_ITEMS = re.compile(r"[\s,\[]*")
_ITEM_ENDS = re.compile(r"(?:\s|#[^\n]*\n)*[,)\]]")
_SHELL_WORD = re.compile(r"""(?<=")[^"\s][^"]*(?=")|(?<=')[^'\s][^']*(?=')|[^\s"']+""")
_SCRIPT_METADATA = re.compile(r"(?m)^\ufeff?# /// script\r?\n((?:#.*\n)+?)# ///\r?$")
_REQUIREMENTS_FILE = re.compile(
    r"(?i)(?:.*/)?(?:[^/]*(?:require|reqs|constraints)[^/]*|requirements/[^/]+)\.(?:txt|in|pip)"
)
_KEY_FOLLOWS = re.compile(r"[ \t]*=")


def finder_for(path: str) -> Finder | None:
    """The finder for a file that declares requirements for the code around it."""
    name = basename(path)
    if name in ("pyproject.toml", "Pipfile", "pixi.toml", "uv.toml"):
        return in_toml
    if name in ("setup.py", "manifest.json"):
        return _in_strings
    if name in ("setup.cfg", "tox.ini"):
        return _in_ini
    if name in ("environment.yml", "environment.yaml"):
        return _in_yaml_lists
    if name.startswith(("Dockerfile", "Containerfile")):
        return in_commands
    return in_lines if _REQUIREMENTS_FILE.fullmatch(path) else None


def in_lines(text: str) -> Iterator[Declaration]:
    return _after(r"(?m)^|(?<=\r)(?!\n)", text)


def in_commands(text: str) -> Iterator[Declaration]:
    for command in _PIP_INSTALL.finditer(text):
        for word in _SHELL_WORD.finditer(text, *command.span(1)):
            yield from (replace(each, in_shell=True) for each in _at(text, *word.span()))


def in_python_installs(text: str) -> Iterator[Declaration]:
    """What a program installs itself: by running pip, or in the image or task of Modal, Ray or Kubeflow."""
    for opening in _PYTHON_INSTALL.finditer(text):
        if any(string.start() < opening.end() < string.end() for string in _STRING.finditer(text)):
            continue  # Quoted code may be a test's data.
        for start, end in _listed_strings(text, opening.end()):
            if opening["command"]:
                yield from (replace(each, start=start + each.start) for each in in_commands(text[start:end]))
            else:
                yield from _at(text, start, end)


def _listed_strings(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The strings that follow one another from `start`, each a whole argument or a whole item of a list."""
    for item in _STRING.finditer(text, start):
        if not _BETWEEN_ITEMS.fullmatch(text, start, item.start()):
            return
        start = item.end()
        if item["body"] and _ITEM_ENDS.match(text, start):
            yield item.span("body")


def in_script(text: str) -> Iterator[Declaration]:
    """A script with inline metadata, which may install more as it runs."""
    yield from in_python_installs(text)
    for block in _SCRIPT_METADATA.finditer(text):
        yield from in_toml(" " * block.start(1) + re.sub(r"(?m)^#", " ", block[1]))


def in_toml(text: str) -> Iterator[Declaration]:
    """tomllib gives no positions, so it reads a copy in which each string that may hold a version is its own span."""

    def tag(string: re.Match[str]) -> str:
        if not re.search(r"[\d@]", string["body"] or "") or _KEY_FOLLOWS.match(text, string.end()):
            return string[0]
        return '"@{}:{}"'.format(*string.span("body"))

    document = tomllib.loads(_STRING.sub(tag, text).replace("\ufeff", " "))
    for name, table in document.items():
        yield from _in_toml_value(text, name, table, listed=name.endswith(("packages", "dependencies")))


def _in_toml_value(text: str, key: str, value: object, listed: bool) -> Iterator[Declaration]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if listed and (found := list(_in_toml_entry(text, name, inner))):
                yield from found
            else:
                yield from _in_toml_value(text, name, inner, listed or "dependenc" in key or "dependenc" in name)
    elif isinstance(value, list) and (listed or key == "dependencies"):
        for item in value:
            if isinstance(item, str):
                yield from _at(text, *span) if (span := _span(item)) else _at(item, 0, len(item))


def _in_toml_entry(text: str, name: str, value: object) -> Iterator[Declaration]:
    """A package as a key, as Poetry and Pipenv write it: a constraint, a table, or a list of tables."""
    if isinstance(value, str):
        start, end = _span(value) or (0, 0)
        yield Declaration(canonicalize_name(name), start, text[start:end])
    for table in value if isinstance(value, list) else [value]:
        if isinstance(table, dict) and table.keys() & {"git", "url", "path", "file"}:
            yield Declaration(canonicalize_name(name), 0, None)
        elif isinstance(table, dict) and "version" in table:
            yield from _in_toml_entry(text, name, table["version"])


def _span(tag: str) -> tuple[int, int] | None:
    return (int(match[1]), int(match[2])) if (match := re.fullmatch(r"@(\d+):(\d+)", tag)) else None


def _in_strings(text: str) -> Iterator[Declaration]:
    """Only a string with a version is surely a requirement: a bare name may be a keyword."""
    for string in _STRING.finditer(text):
        for line in re.compile(r".+").finditer(text, *string.span("body")) if string["body"] else ():
            yield from (found for found in _at(text, *line.span()) if found.constraint)


def _in_ini(text: str) -> Iterator[Declaration]:
    return (found for found in _after(r"(?m)^[ \t]+|^[\w.-]+[ \t]*[=:](?!=)|;(?<!^;)", text) if found.constraint)


def _in_yaml_lists(text: str) -> Iterator[Declaration]:
    return _after(r"""(?m)^[ \t]*-[ \t]+["']?(?:[\w-]+::)?""", text)


def _after(opening: str, text: str) -> Iterator[Declaration]:
    for match in re.finditer(opening, text):
        yield from _at(text, match.end(), len(text))


def _at(text: str, start: int, end: int) -> Iterator[Declaration]:
    if match := _REQUIREMENT.match(text, start, end):
        constraint = None if match["fixed"] else match["constraint"] or ""
        yield Declaration(canonicalize_name(match["name"]), match.start("constraint"), constraint)
