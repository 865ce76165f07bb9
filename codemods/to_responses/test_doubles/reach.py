"""Which calls a double may intercept: those in the files that its tests can load."""

import ast
import posixpath
import re
from collections.abc import Iterable

from to_responses.chat.sites import Site, candidate_files
from to_responses.python.flow import importing
from to_responses.python.index.files import folders_above
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of
from to_responses.python.index.program import Program
from to_responses.rules.base import Run
from to_responses.test_doubles import finding
from to_responses.test_doubles.finding import MOCK_IMPORT, Double

_IMPORT = re.compile(r"(?:\bfrom[ \t]+(\.*)([\w.]*)[ \t\\\r\n]+)?\bimport\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;#])+)")
_QUOTED = re.compile(r"""["']([\w/-]+(?:\.\w+)+|\w+(?=:\w+["']))["':]""")
# Separate patterns, since one that starts with fixed text is searched far faster than an alternation.
_LOADERS = (
    rb"""import_module\(\s*(?!["'][\w.]+["']\s*\))""", rb"__import__\(", b"spec_from_file_location",
    b"SourceFileLoader", b"runpy", b"pkgutil", b"load_extension", rb"entry_points\(",
)  # fmt: skip
_FRAMEWORKS = re.compile(rb"(?:from|import) +(?:django|rest_framework|homeassistant|testbook|nbclient)\b")
_NOTEBOOK_RUNNERS = ("ipynb", "testbook", "nbclient", "nbformat", "nbconvert", "papermill", "importnb")
_IMPORTED_OR_QUOTED = r"""(?:import|from) .*@|["'].*@"""
_NOT_FIXTURES = {"import", "from", "as", "pytest", "unittest", "mock", "Mock", "MagicMock", "AsyncMock", "patch"}
_FAKING = r"""@s["']?(?: *=[^=]|: )|(?:def|class) c@s\b|(?:setattr|patch)[\w.]*\([^)]*@|@s?\.\w+ *=[^=]"""
_STUBBING = r"""@[^\n]*["']openai["']"""
_CALLED_FAKE = re.compile(rb"(?:class|def) \w*(?:[Ff]ake|[Mm]ock|[Ss]tub|[Dd]ummy)|monkeypatch\.")
_OTHER_CALLERS = re.compile(
    rb"(?:from|import) +(?:langchain\w*|litellm|instructor|llama_index|pydantic_ai|autogen\w*|crewai|dspy|haystack)\b"
    rb"|\.responses\.(?:create|parse|stream)\b"
)


def is_test_code(program: Program, path: str) -> bool:
    return program.is_test(path) or path in program.matching("mock", MOCK_IMPORT)


@remembered
def suspects(program: Program) -> list[str]:
    """The files that may have a double: test code, and what tests load from elsewhere to fake or patch with."""
    found = [*program.matching("ompletion", _FAKING), *program.matching("sys.modules", _STUBBING)]
    others = [path for path in dict.fromkeys(found) if not is_test_code(program, path)]
    return [*finding.suspects(program), *(path for path in others if _supports_tests(program, path))]


def _supports_tests(program: Program, path: str) -> bool:
    naming = [each for each in program.naming(posixpath.basename(module_key(path))) if each != path]
    tests = [each for each in naming if is_test_code(program, each) and path in _loaded(program, each)]
    if tests and not any(path in _loaded(program, each) for each in naming if not is_test_code(program, each)):
        return True
    if not _CALLED_FAKE.search(program.contents[path]) or _calls_itself(program, path):
        return False
    return any(map(program.is_test, tests)) or (
        any(map(program.is_test, program.contents)) and any(map(program.is_test, users(program, path)))
    )


def _text(program: Program, path: str) -> str:
    return program.contents[path].decode(errors="replace")


@remembered
def _names(program: Program) -> dict[str, list[str]]:
    """The name of every module and folder, with the files of that name."""
    found: dict[str, list[str]] = {}
    for path in program.contents:
        *folders, name = path.removesuffix(".py").split("/")
        found.setdefault(name, []).append(path)
        for folder in folders:
            found.setdefault(folder, [])
    return found


@remembered
def _imported(program: Program, path: str, without: tuple[ast.AST, ...]) -> set[str]:
    """The files that a file imports or names in a string. Read from its text, since most are never parsed."""
    text, known = _text(program, path), _names(program)
    for each in without:
        source = module_of(each).text
        text = text.replace("\r\n", "\n").replace(source[source.span(each)], "", 1)
    quoted = {*_QUOTED.findall(text), *re.findall(r"""import_module\(["'](\w+)""", text)}
    wanted = {(name, 0) for name in quoted}
    for dots, source, names in _IMPORT.findall(importing.import_lines(program, path).decode(errors="replace")):
        wanted.update((f"{source}.{name}".strip("."), len(dots)) for name in ("", *re.findall(r"[\w.]+", names)))
    prefixes = {
        (".".join(parts[:length]), level)
        for dotted, level in wanted
        for parts in [dotted.split(".")]
        for length, name in enumerate(parts, 1)
        if name in known or not name
    }
    keys = {key for dotted, level in prefixes for key in program.imports.resolve(path, dotted, level)}
    keys.update([folder for key in keys for folder in folders_above(key)])
    scripts = [each for name in quoted if name.endswith(".py") for each in known.get(posixpath.basename(name)[:-3], ())]
    return {*scripts, *(file for key in keys if (file := program.imports.file_of(key)) and file in program.contents)}


@remembered
def _fixtures(program: Program, conftest: str) -> re.Pattern[str]:
    """Matches the text of a file that a conftest.py acts on."""
    text = _text(program, conftest)
    always = re.search(
        r"autouse|sys\.modules|pytest_plugins|import \*|def pytest_|(?m:^\S.*(?:\.start\(\)|\.\w+ = ))", text
    )
    names = re.findall(r"""(?:def +|name=["'])(\w+)""", text) + re.findall(
        r"\w+", importing.import_lines(program, conftest).decode(errors="replace")
    )
    return re.compile("" if always else rf"\b(?:{'|'.join(set(names) - _NOT_FIXTURES) or '(?!)'})\b")


@remembered
def _loaded(program: Program, path: str, without: tuple[ast.AST, ...] = ()) -> set[str]:
    """The files that running one loads directly, less those that are only named in the strings of some tests."""
    above = (posixpath.join(folder, "conftest.py") for folder in folders_above(path) if program.is_test(path))
    return _imported(program, path, without) | {
        each for each in above if each in program.contents and _fixtures(program, each).search(_text(program, path))
    }


@remembered
def users(program: Program, path: str) -> set[str]:
    """A file, and those that load it."""
    found, work = {path}, [path]
    for each in work:
        folder, name = posixpath.split(each)
        maybe = set(program.naming(posixpath.basename(module_key(each))))
        if name in ("conftest.py", "__init__.py"):
            maybe.update(other for other in program.contents if other.startswith(folder))
        loaders = [other for other in maybe - found if each in _loaded(program, other)]
        work += loaders
        found.update(loaders)
    return found


@remembered
def _loads_by_name(program: Program, path: str) -> bool:
    in_framework = _FRAMEWORKS.search(importing.import_lines(program, path))
    return bool(in_framework) or any(re.search(each, program.contents[path]) for each in _LOADERS)


@remembered
def _loadable(program: Program) -> set[str]:
    """Every file that may be loaded by a computed name. A notebook takes a tool of its own."""
    mentions = (path for word in _NOTEBOOK_RUNNERS for path in program.matching(word, _IMPORTED_OR_QUOTED))
    runs_notebooks = any(path.endswith(".py") for path in mentions)
    return {path for path in program.contents if runs_notebooks or not path.endswith(".ipynb")}


@remembered
def files_loaded(program: Program, path: str) -> set[str]:
    """The files that running one may load."""
    return _closure(program, [path])


@remembered
def files_run_with(program: Program, path: str, without: tuple[ast.AST, ...] = ()) -> set[str]:
    """The files that are loaded by a file, or by the tests that use it."""
    return _closure(program, [path, *filter(program.is_test, users(program, path))], without)


def _closure(program: Program, work: list[str], without: tuple[ast.AST, ...] = ()) -> set[str]:
    found = set(work)
    for each in work:
        if _loads_by_name(program, each):
            return _loadable(program) | found
        loaded = _loaded(program, each, without) if without and each == work[0] else _loaded(program, each)
        work += loaded - found
        found |= loaded
    return found


@remembered
def files_reached(program: Program, path: str, without: tuple[ast.AST, ...] = ()) -> set[str]:
    """The files whose code may run while the doubles of a file are in place, which is not in the tests `without`."""
    found = files_run_with(program, path, without)
    explained = any(each in found and not program.is_test(each) for each in candidate_files(program))
    # A double was written for some call. If its imports lead to none, the code is loaded in a way not seen here.
    if explained or has_other_callers(program, found) or _calls_itself(program, path):
        return found
    return set(program.contents)


def _calls_itself(program: Program, path: str) -> bool:
    return re.search(rb"ompletions?\.a?(?:create|parse|stream)\(", program.contents[path]) is not None


def has_other_callers(program: Program, paths: Iterable[str]) -> bool:
    """Whether a framework may call Chat for these files, or they already call Responses."""
    return any(_OTHER_CALLERS.search(program.contents[path]) for path in paths)


def sites_in(run: Run, program: Program, paths: Iterable[str]) -> list[Site]:
    reached = {each for path in paths for each in files_reached(program, path)}
    return [site for site in run.sites if site.module.path in reached]


def intercepts(run: Run, double: Double, site: Site) -> bool:
    """Whether a double may intercept a call that its tests can reach."""
    if double.kind in ("old", "requests"):
        return site.old
    # A test can patch its own client in anywhere, and the instances of a patched class are all one mock.
    if not double.clients or any(in_test(each) for each in double.clients):
        return True
    if any(map(run.program.is_test, module_of(double.node).program.matching("OpenAI", r"""@["']"""))):
        return True
    return any(each.kind == "unknown" or double.clients.intersection(each.calls) for each in run.clients[site])
