"""Letting ruff lay out the changed files that were clean before, and the files that are new.

Ruff runs on copies in a scratch folder, beside copies of the project's settings and empty stand-ins for the modules
that the files import, which is how it tells the project's imports from others.
"""

import json
import posixpath
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

from to_responses.chat.own_helpers import MODULE_NAME
from to_responses.project.conventions import RUFF_FILES, Conventions
from to_responses.project.paths import folders_above
from to_responses.python.index.memo import remembered
from to_responses.python.index.program import Program
from to_responses.rewrite.silencing import Complaint, silenced

_SORT_IMPORTS = ("check", "--select=I", "--fixable=I", "--fix", "--exit-zero")
_LINT = ("check", "--no-fix", "--no-fix-only", "--exit-zero", "--output-format=json")
_ROOT = "project"
_NO_SETTINGS = f'src = ["{_ROOT}", "{_ROOT}/src"]'.encode()
"""Ruff's defaults, for a project with no settings. Ruff would otherwise look for this machine's."""


def laid_out(
    program: Program, conventions: Conventions, new: Mapping[str, bytes], only_marked: Collection[str] = ()
) -> dict[str, bytes]:
    """The new files again. A step that would change a file's old text, or that ruff refuses, is left out for it."""
    files = {path: data for path, data in new.items() if path.endswith(".py") and _is_utf_8(data)}
    coded = [path for path in files if path not in only_marked]
    linted = [path for path in files if conventions.uses_ruff(path)]
    if not coded and not linted:
        return dict(new)
    with tempfile.TemporaryDirectory() as folder:
        scratch = _Scratch(Path(folder), program, {path: files[path] for path in (*coded, *linted)})
        scratch.fix(_SORT_IMPORTS, coded)
        with_black = defaultdict(list)
        for path in coded:
            if black := conventions.black(path):
                with_black[_like_black(black)].append(path)
        done = {path for command, paths in with_black.items() for path in scratch.fix(command, paths)}
        scratch.fix(("format",), [path for path in coded if path not in done])
        found = scratch.new_complaints(linted)
        if scratch.wrap(found):
            found = scratch.new_complaints(linted)
        for path, complaints in found.items():
            old = program.project.sources.get(path)
            is_ours = old is None or posixpath.basename(path) == f"{MODULE_NAME}.py"
            text = scratch.files[path].decode()
            # Lines that end in a lone CR, and a first line that starts with a BOM, take no comment from us.
            if not re.search("^\ufeff|\r(?!\n)", text):
                scratch.files[path] = silenced(text, old.decode() if old else None, complaints, is_ours).encode()
    return {**new, **scratch.files}


def _is_utf_8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def _like_black(settings: Mapping[str, object]) -> tuple[str, ...]:
    options = {
        "line-length": settings.get("line-length", 88),
        "format.quote-style": '"preserve"' if settings.get("skip-string-normalization") else '"double"',
        "format.skip-magic-trailing-comma": "true" if settings.get("skip-magic-trailing-comma") else "false",
    }
    return ("format", "--isolated", *(f"--config={key}={value}" for key, value in options.items()))


@cache
def _ruff() -> str:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

    return str(find_ruff_bin())


@remembered
def _was_clean(whole: Program, command: tuple[str, ...]) -> dict[str, bool]:
    """Whether a command leaves each file's old text alone. Filled as it is asked, since `review` asks for each flow."""
    return {}


class _Scratch:
    """Two copies of the project's outline: `old` has the files as they were, and `new` as they will be."""

    def __init__(self, folder: Path, program: Program, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)
        self._folder = folder
        self._whole = program.whole
        self._old = program.project.sources
        project = program.project
        imported = {each for path in files if path in self._old for each in program.graph.imported(path)}
        folders = {each for path in (*files, *imported) for each in folders_above(path)}
        packages = {posixpath.join(each, "__init__.py") for each in folders} & self._old.keys()
        settings = {posixpath.join(each, name) for each in folders for name in RUFF_FILES}.intersection(project.others)
        (folder / "ruff.toml").touch()  # Ruff looks for settings from where it is started, too.
        for side in ("old", "new"):
            self._write(side, "../ruff.toml", _NO_SETTINGS)
            for path in (*imported, *packages):
                self._write(side, path, b"")
            for path in settings:
                self._write(side, path, _readable(program, path))
        for path, data in files.items():
            self._write("new", path, data)

    def _file(self, side: str, path: str) -> Path:
        return self._folder / side / _ROOT / path

    def _write(self, side: str, path: str, data: bytes) -> None:
        file = self._file(side, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)

    def _run(self, command: Sequence[str], old: Sequence[str], new: Sequence[str]) -> bytes | None:
        """What ruff prints of some files on each side, or None if it fails."""
        names = []
        for side, paths, texts in (("old", old, self._old), ("new", new, self.files)):
            for path in filter(texts.__contains__, paths):
                self._write(side, path, texts[path])
                names.append(f"{side}/{_ROOT}/{path}")
        if not names:
            return b""
        arguments = [_ruff(), *command, "--no-cache", "--quiet", "--", *names]
        done = subprocess.run(arguments, cwd=self._folder, stdin=subprocess.DEVNULL, capture_output=True)
        return None if done.returncode else done.stdout

    def fix(self, command: tuple[str, ...], paths: Sequence[str]) -> list[str]:
        """Apply a command to the files whose old text it leaves alone, and give those."""
        was_clean = _was_clean(self._whole, command)
        untried = [path for path in paths if path in self._old and path not in was_clean]
        if self._run(command, untried, [path for path in paths if was_clean.get(path, True)]) is None:
            return []
        was_clean.update({path: self._file("old", path).read_bytes() == self._old[path] for path in untried})
        clean = [path for path in paths if was_clean.get(path, True)]
        self.files.update({path: self._file("new", path).read_bytes() for path in clean})
        return clean

    def wrap(self, found: Mapping[str, Sequence[Complaint]]) -> bool:
        """Format the statements that have become too long, in files that are not formatted whole. Says if any has."""
        lines = [(path, each.line) for path, complaints in found.items() for each in complaints if each.code == "E501"]
        for path, line in sorted(lines, reverse=True):
            if self._run(("format", f"--range={line}-{line + 1}"), [], [path]) is not None:
                self.files[path] = self._file("new", path).read_bytes()
        return bool(lines)

    def new_complaints(self, paths: Sequence[str]) -> dict[str, list[Complaint]]:
        """What the project's own rules find in each file, of the kinds that they did not find in it before."""
        found: dict[str, dict[str, list[Complaint]]] = {"old": defaultdict(list), "new": defaultdict(list)}
        for each in json.loads(self._run(_LINT, paths, paths) or "[]"):
            side, _, path = Path(each["filename"]).relative_to(self._folder.resolve()).as_posix().split("/", 2)
            found[side][path] += [Complaint(each["code"], each["noqa_row"])] if each["noqa_row"] else []
        known = {(path, each.code) for path, complaints in found["old"].items() for each in complaints}
        new = {path: [each for each in every if (path, each.code) not in known] for path, every in found["new"].items()}
        return {path: complaints for path, complaints in new.items() if complaints}


def _readable(program: Program, path: str) -> bytes:
    """A settings file, less any demand for another version of ruff."""
    try:
        return re.sub(rb"(?m)^required-version *=.*", b"", program.project.read(path))
    except OSError:
        return b""
