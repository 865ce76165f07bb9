"""The files, other than Python, that say how a project is built and started."""

import posixpath
import re

from to_responses.project.paths import folders_above
from to_responses.python.index.memo import remembered
from to_responses.python.index.program import Program

_LAUNCHER = re.compile(
    r"(Dockerfile|Containerfile|Procfile|[Mm]akefile|[Jj]ustfile|Jenkinsfile|Earthfile|Tiltfile|crontab)[^/]*$"
    r"|(^|/)((package|launch|tasks)\.json|README(\.txt)?)$"
    r"|\.(toml|cfg|ini|ya?ml|sh|bash|zsh|bat|cmd|ps1|mk|just|nix|service|conf|md|rst|tf|dockerfile)$"
)
_MANIFEST = re.compile(
    r"(Dockerfile|Containerfile|Procfile).*|requirements.*\.txt|Pipfile|pyproject\.toml|setup\.cfg|host\.json|app\.yaml"
)


@remembered
def launchers(program: Program) -> dict[str, str]:
    """The text of each, by its path."""
    return {path: text_of(program, path) for path in filter(_LAUNCHER.search, program.project.others)}


def text_of(program: Program, path: str) -> str:
    try:
        return program.project.read(path).decode(errors="replace").replace("\\\n", " ")
    except OSError:
        return ""


def is_prose(path: str) -> bool:
    return path.endswith((".md", ".rst", ".txt", "README"))


@remembered
def built_folders(program: Program) -> set[str]:
    """The folders with a build or requirements file of their own, each of which may be deployed without the rest."""
    return {folder for folder, name in map(posixpath.split, program.project.others) if _MANIFEST.fullmatch(name)}


def built_folder(program: Program, path: str) -> str:
    """The nearest one around a file, or the project's root."""
    return next((each for each in folders_above(path) if each in built_folders(program)), "")
