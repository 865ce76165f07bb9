"""Whether a new module would be deployed wherever a file is."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatch

from pathspec import PathSpec

from to_responses.project.paths import folders_above, is_under
from to_responses.python.index.imports import module_key
from to_responses.python.index.launchers import built_folders, is_prose, launchers, text_of
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program

_COPY = r"\b(?:(?i:copy|add|xcopy|copy-item)|zip|tar|scp|cp|rsync|install|source_file|curl|wget)\s"
_TAKES_FILES = [
    re.compile(rf"(?m)^[^#\n]*?{_COPY}.*"),
    re.compile(r"--(?:from-file|py-files)\b.*|\bpython\S* +(?:-[IP]\b|-? *<).*"),
    re.compile(r"(?m)^ *- \S+\.py:/"),
    re.compile(r"(?m)^[ -]*(?:files|loop|with_items):(?: *\[.*|(?:\s+- .*)+)"),
    re.compile(r"(?m)^ *(?:scripts|script-files|(?:only-)?include) *= *(?:\[[^\]]*|.*(?:\n +\S.*)*)"),
]
"""Commands that copy files or run one apart from its folder, volumes, and lists of what is packaged."""
_COPIES_A_VARIABLE = re.compile(rf"{_COPY}.*(?:\$|\{{\{{)")
_SETS_A_VARIABLE = re.compile(r"(?m)^\s*(?:export +|ARG +|ENV +)?\w+ *[:?+]?=.*")
_VARIABLE_NAME = re.compile(r"(?:\$\w+|[)}])\.py\b")
_COPIES_ALL = re.compile(r"(?mi)^\s*(?:COPY|ADD) +(?:--\S+ +)*\./? ")
_STAGE = re.compile(r"(?mi)^FROM ")
_EXCLUDES_ALL = re.compile(r"""(?m)^ *- ["']!(\./)?\*\*(/\*)?["']""")
_IGNORE_FILE = re.compile(r"\.(?!git)\w+ignore$")
_LOADS_A_PATH = ("spec_from_file_location", "SourceFileLoader", "run_path")
_TAKES_A_PATH = {*_LOADS_A_PATH, "exec", "ZipFile", "tarfile", "copy2", "copyfile", "from_inline"}
_INSTALLS_ITSELF = re.compile(r"pip[3x]? install +(?:-\S+ +)*[\"']?\.(?![\w./])|\[project\.scripts\]")


def surely_ships_with(module: Module, folder: str) -> bool:
    """Whether the file cannot run without a folder: it is in it, or imports a module that is."""
    program = module.whole
    imported = (each for each in program.graph.imported(module.path) if not each.endswith("__init__.py"))
    return folder == posixpath.dirname(module.path) or any(
        posixpath.dirname(each) == folder and posixpath.basename(each) not in _copied_by_name(program)
        for each in imported
    )


def ships_with(module: Module, folder: str) -> bool:
    """Whether a new module in a folder goes where a file does, as far as the project's builds show."""
    program = module.whole
    if _is_filtered_out(program, module.path, folder):
        return False
    if surely_ships_with(module, folder):
        return True
    inside = [each for each in (module.path, *program.graph.imported(module.path)) if is_under(each, folder)]
    between = {each for path in inside for each in folders_above(path) if len(each) > len(folder)}
    has_modules = any(posixpath.dirname(each) == folder for each in program.files.under(folder))
    return has_modules and between.isdisjoint(_picked_folders(program))


@remembered
def _picked_folders(program: Program) -> set[str]:
    """The folders that a build may take without what is around them: it is in them, or has their path."""
    found = set(built_folders(program))
    for path, text in launchers(program).items():
        words = () if is_prose(path) else set(re.findall(r"[\w./-]+", re.sub(r"\$\{[^}]*\}/", "", text)))
        for base in folders_above(path):
            found.update(
                filter(program.files.under, (posixpath.normpath(posixpath.join(base, each)) for each in words))
            )
    return found


def _is_filtered_out(program: Program, path: str, folder: str) -> bool:
    """Whether a file such as `.dockerignore` lets `path` through, and not a new module in `folder`."""
    new = posixpath.join(folder, "new_module.py")
    return any(
        not drops(path.removeprefix(base)) and drops(new.removeprefix(base))
        for base, drops in _filters(program)
        if path.startswith(base) and new.startswith(base)
    )


@remembered
def _filters(program: Program) -> list[tuple[str, Callable[[str], bool]]]:
    """The rules of each ignore file, with its folder and a final slash."""
    return [
        (path.removesuffix(posixpath.basename(path)), drops)
        for path in filter(_IGNORE_FILE.search, program.project.others)
        for drops in _readings(text_of(program, path).splitlines())
    ]


def _readings(lines: list[str]) -> Iterator[Callable[[str], bool]]:
    """Docker matches each pattern from the top, and other tools, like git, at any depth."""
    patterns = [each for each in map(str.strip, lines) if each and not each.startswith("#")]
    for reading in (patterns, [re.sub(r"^(!?)(\.?/)?", r"\1/", each) for each in patterns]):
        with suppress(ValueError, re.error):
            yield PathSpec.from_lines("gitignore", reading).match_file


@remembered
def _copied_by_name(program: Program) -> set[str]:
    """The names of the Python files that a build picks out, where it does not take the whole folder as well."""
    stages = (stage for text in launchers(program).values() if ".py" in text for stage in _STAGE.split(text))
    picks = [each for stage in stages if not _COPIES_ALL.search(stage) for each in _picks(stage)]
    setups = (data for path, data in program.contents.items() if posixpath.basename(path) == "setup.py")
    picks += (each.decode(errors="replace") for data in setups for each in re.findall(rb"\bscripts *=[^\]]*", data))
    names = {name for text in picks for name in re.findall(r"[\w.*?-]+\.py\b", text)}
    patterns = [each for each in names if re.search(r"[*?]", each) and not fnmatch("new_module.py", each)]
    every = set(map(posixpath.basename, program.contents)) if patterns else ()
    return names.union(name for name in every for each in patterns if fnmatch(name, each))


def _picks(text: str) -> list[str]:
    """The parts of a build file in which the name of a file means that it is taken by itself."""
    if _EXCLUDES_ALL.search(text):
        return [text]
    variables = _SETS_A_VARIABLE.findall(text) if _COPIES_A_VARIABLE.search(text) else []
    found = [*variables, *(each for pattern in _TAKES_FILES for each in pattern.findall(text))]
    # A variable that stands for a module's name may hold any word of the file.
    words = re.findall(r"[\w-]+", text) if any(map(_VARIABLE_NAME.search, found)) else []
    return [*found, *(f"{each}.py" for each in words)]


def ships_alone(module: Module) -> bool:
    """Whether a file may be run with none of the files that lie beside it."""
    program, (folder, name) = module.whole, posixpath.split(module.path)
    return (
        module.document.is_notebook
        or not name.endswith((".py", ".pyw"))
        or re.search(r"(?m)^# /// script$", module.text.code) is not None
        or _is_loaded_from_elsewhere(module)
        or (name in _copied_by_name(program) and name != "__init__.py")
        or _is_filtered_out(program, module.path, folder)
        or _is_taken_by_path(module)
        or (not program.files.is_package(folder) and _is_installed_as_a_module(program, module.path))
    )


def _is_taken_by_path(module: Module) -> bool:
    """Whether code names a file and loads or packs files by their paths, itself or with a helper of the tests."""
    program, stem = module.whole, posixpath.basename(module_key(module.path))
    if any(program.facts(path).names & _TAKES_A_PATH for path in program.graph.naming(module.path)):
        return True
    if program.files.is_package(posixpath.dirname(module.path)):
        return False
    return any(program.facts(path).has("strings", stem) for path in _tests_with_a_loader(program))


@remembered
def _tests_with_a_loader(program: Program) -> set[str]:
    loaders = {path for word in _LOADS_A_PATH for path in program.having("names", word) if program.is_test(path)}
    return {path for loader in loaders for path in program.graph.users(loader) if program.is_test(path)}


def _is_loaded_from_elsewhere(module: Module) -> bool:
    """Functions on Vercel and Modal, and tests under pytest's `importlib` mode, lack their own folder on the path."""
    program, folder = module.whole, posixpath.dirname(module.path)
    if "modal" in program.facts(module.path).packages and not program.files.is_package(folder):
        return True
    if module.is_test:
        return any(re.search(r"import-mode\W+importlib", text) for text in launchers(program).values())
    settings = posixpath.join(posixpath.dirname(folder), "vercel.json")
    return posixpath.basename(folder) == "api" and settings in program.project.others


def _is_installed_as_a_module(program: Program, path: str) -> bool:
    """Whether a distribution is made of single modules, as this one may be, so that a new one would be left out."""
    files, folder = program.files, posixpath.dirname(path)
    top = files.subproject(path)
    is_built = files.is_installable(folder) or top in _installed_by_default(program)
    if not is_built or folder not in (top, posixpath.join(top, "src")):
        return False
    manifests = (posixpath.join(top, name) for name in ("setup.py", "setup.cfg", "pyproject.toml"))
    text = "".join(
        launchers(program).get(each) or program.contents.get(each, b"").decode(errors="replace") for each in manifests
    )
    stem = re.escape(posixpath.basename(module_key(path)))
    packages = (each for each in files.under(top) if each.endswith("__init__.py") and not program.is_test(each))
    return folder != top or not any(packages) or re.search(rf"""py[-_]modules|["' ]{stem}(:|\.py)""", text) is not None


@remembered
def _installed_by_default(program: Program) -> set[str]:
    """The folders that name no build backend and are installed all the same, for which pip takes setuptools."""
    texts = launchers(program)
    folders = {program.files.subproject(path) for path, text in texts.items() if _INSTALLS_ITSELF.search(text)}
    return {each for each in folders if "[project]" in texts.get(posixpath.join(each, "pyproject.toml"), "")}
