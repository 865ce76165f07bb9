"""Which calls a double may intercept: those in the files that its tests can load."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from to_responses.analysis import imports
from to_responses.analysis.memo import remembered
from to_responses.analysis.program import Program, is_test
from to_responses.analysis.sites import Site, candidate_files
from to_responses.rules.base import Run
from to_responses.rules.doubles.finding import Double

_IMPORT = re.compile(r"(?:\bfrom[ \t]+(\.*)([\w.]*)[ \t\\\r\n]+)?\bimport\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;#])+)")
_QUOTED = re.compile(r"""["']([\w/-]+(?:\.\w+)+|\w+(?=:\w+["']))["':]""")
_LOADS_BY_NAME = re.compile(
    rb"import_module\(\s*(?![\"'][\w.]+[\"']\s*\))|__import__\(|spec_from_file_location|SourceFileLoader|runpy|pkgutil"
    rb"|load_extension|entry_points\(|(?:from|import) +(?:django|rest_framework|homeassistant|testbook|nbclient)\b"
)
_NOT_FIXTURES = {"import", "from", "as", "pytest", "unittest", "mock", "Mock", "MagicMock", "AsyncMock", "patch"}
_OTHER_CALLERS = re.compile(
    rb"(?:from|import) +(?:langchain\w*|litellm|instructor|llama_index|pydantic_ai|autogen\w*|crewai|dspy|haystack)\b"
    rb"|\.responses\.(?:create|parse|stream)\b"
)


def _text(program: Program, path: str) -> str:
    return program.contents[path].decode(errors="replace")


@remembered
def _imported(program: Program, path: str) -> set[str]:
    """The files that a file imports or names in a string. Read from its text, since most are never parsed."""
    text = _text(program, path)
    wanted: list[tuple[str, int]] = []
    for dots, source, names in _IMPORT.findall(imports.import_lines(program, path).decode(errors="replace")):
        wanted += [(f"{source}.{name}".strip("."), len(dots)) for name in ("", *re.findall(r"[\w.]+", names))]
    quoted = set(_QUOTED.findall(text)) | set(re.findall(r"""import_module\(["'](\w+)""", text))
    files = {each for name in quoted if name.endswith(".py") for each in _ending_in(program, name)}
    for dotted, level in {*wanted, *((name, 0) for name in quoted)}:
        parts = dotted.split(".")
        for length in range(1, len(parts) + 1):
            for key in imports.resolve(program, path, ".".join(parts[:length]), level):
                files.update(
                    filter(None, (imports.file_of(program, each) for each in (key, *imports.folders_above(key))))
                )
    return files


def _ending_in(program: Program, name: str) -> Iterator[str]:
    return (path for path in program.contents if posixpath.basename(path) == posixpath.basename(name))


@remembered
def _fixtures(program: Program, conftest: str) -> re.Pattern[str]:
    """Matches the text of a file that a conftest.py acts on."""
    text = _text(program, conftest)
    always = re.search(
        r"autouse|sys\.modules|pytest_plugins|import \*|def pytest_|(?m:^\S.*(?:\.start\(\)|\.\w+ = ))", text
    )
    names = re.findall(r"""(?:def +|name=["'])(\w+)""", text) + re.findall(
        r"\w+", imports.import_lines(program, conftest).decode(errors="replace")
    )
    return re.compile("" if always else rf"\b(?:{'|'.join(set(names) - _NOT_FIXTURES) or '(?!)'})\b")


@remembered
def _loaded(program: Program, start: str) -> set[str]:
    """Every file that running one may load, itself included."""
    found, work = {start}, [start]
    for path in work:
        near = set(_imported(program, path))
        if is_test(path):
            above = (posixpath.join(folder, "conftest.py") for folder in imports.folders_above(path))
            near.update(
                each
                for each in above
                if each in program.contents and _fixtures(program, each).search(_text(program, path))
            )
        work += near - found
        found |= near
    return found


@remembered
def files_reached(program: Program, path: str) -> set[str]:
    """The files whose code may run while the doubles of a file are in place."""
    users = [path]
    if (
        not re.search(r"(^|/)test_[^/]*$|_test\.py$", path)
        or len(program.mentioning(posixpath.basename(path)[:-3])) > 1
    ):
        users += [each for each in program.contents if is_test(each) and path in _loaded(program, each)]
    found = {each for user in users for each in _loaded(program, user)}
    explained = any(each in found and not is_test(each) for each in candidate_files(program))
    # A double was written for some call. If its imports lead to none, the code is loaded in a way not seen here.
    if not (explained or has_other_callers(program, found) or _calls_itself(program, path)):
        return set(program.contents)
    return set(program.contents) if any(_LOADS_BY_NAME.search(program.contents[each]) for each in found) else found


def _calls_itself(program: Program, path: str) -> bool:
    return re.search(rb"ompletions?\.a?(?:create|parse|stream)\(", program.contents[path]) is not None


def has_other_callers(program: Program, paths: Iterable[str]) -> bool:
    """Whether a framework may call Chat for these files, or they already call Responses."""
    return any(_OTHER_CALLERS.search(program.contents[path]) for path in paths)


def sites_in(run: Run, paths: Iterable[str]) -> list[Site]:
    reached = {each for path in paths for each in files_reached(run.program, path)}
    return [site for site in run.sites if site.module.path in reached]


def intercepts(run: Run, double: Double, site: Site) -> bool:
    """Whether a double may intercept a call that its tests can reach."""
    if double.kind in ("old", "requests"):
        return site.old
    # The instances of a patched class are all one mock, wherever they are built.
    if not double.clients or any(map(is_test, run.program.matching("OpenAI", r"""@["']"""))):
        return True
    return any(each.kind == "unknown" or double.clients.intersection(each.calls) for each in run.clients[site])
