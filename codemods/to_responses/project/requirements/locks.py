"""Files that a tool generates, and the command that brings each up to date."""

import re
import shlex
from collections.abc import Collection, Iterator
from posixpath import dirname, join

from packaging.version import Version

from to_responses.project.paths import folders_above
from to_responses.project.requirements.manifest import Manifest
from to_responses.project.tree import Project

_COMMANDS = {
    "uv.lock": "uv lock --upgrade-package openai",
    "poetry.lock": "poetry update openai",
    "pdm.lock": "pdm update openai",
    "Pipfile.lock": "pipenv update openai",
    "pixi.lock": "pixi update openai",
    "pylock.toml": "pip lock .",
    "requirements.lock": "rye lock --update openai",
    "requirements-dev.lock": "rye lock --update openai",
}
_LOCKED = re.compile(
    rb"""(?sx) (?: name\ =\ "openai"\s+version\ =\ " | "openai":\ \{[^}]*"version":\ "== | /openai-
    | \bopenai== ) (\d+(?:\.\d+)*)"""
)
_COMPILED_BY = re.compile(r"(?m)^#\s+((?:pip-compile|uv pip compile|uv export)\b.*?)\s*$")


def lock_notices(project: Project, folders: Collection[str], changed: Collection[str], floor: str) -> Iterator[str]:
    """A lock file is stale if it has an older SDK, or if the file that it was made from changes."""
    paths = {join(folder, name): name for folder in folders for name in _COMMANDS}
    # The members of a uv workspace share the lock file at its top.
    paths |= {join(above, "uv.lock"): "uv.lock" for folder in folders for above in folders_above(folder)}
    for path in sorted(paths.keys() & set(project.others)):
        folder = dirname(path)
        remedy = f"Run `{_COMMANDS[paths[path]]}`{f' in {folder}' if folder else ''}."
        try:
            versions = [Version(found.decode()) for found in _LOCKED.findall(project.read(path))]
        except OSError as error:
            yield f"{path} cannot be read ({error.strerror}), and may lock openai below {floor}. {remedy}"
            continue
        if versions and min(versions) < Version(floor):
            yield f"{path} locks openai {min(versions)}, and the migrated code needs {floor}. {remedy}"
        elif any(join(folder, name) in changed for name in ("pyproject.toml", "Pipfile", "pixi.toml")):
            yield f"{path} no longer matches the raised openai requirement. {remedy}"


def is_hashed(manifest: Manifest) -> bool:
    return bool(re.search(r"(?m)^[^#\n]*--hash[= ]", manifest.text))


def is_compiled(manifest: Manifest) -> bool:
    return bool(_COMPILED_BY.search(manifest.text))


def compile_command(manifest: Manifest) -> str:
    """The command that regenerates a requirements file. Only the tool's name is taken from the file's header."""
    header = _COMPILED_BY.search(manifest.text)
    output = f"--output-file {shlex.quote(manifest.path)}"
    if header and header[1].startswith("uv export"):
        return f"uv export --upgrade-package openai{'' if is_hashed(manifest) else ' --no-hashes'} {output}"
    tool = "uv pip compile" if header and header[1].startswith("uv") else "pip-compile"
    inputs = re.findall(r"(?<= )[\w./-]+\.(?:in|toml|cfg|py)\b", header[1]) if header else []
    hashes = ["--generate-hashes"] if is_hashed(manifest) else []
    return " ".join([tool, *hashes, "--upgrade-package openai", output, *inputs])
