"""Whether the patched requirements still resolve, by `uv pip compile`."""

import shutil
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

from to_responses.verify.copies import Copy, Tree, Version
from to_responses.verify.report import Resolution
from to_responses.verify.subjects import Subject

PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def can_resolve() -> bool:
    return shutil.which("uv") is not None


def resolve(subject: Subject) -> list[Resolution]:
    """Each changed file that uv can read. This asks the package index that uv is set up to use."""
    with tempfile.TemporaryDirectory(prefix="to-responses-") as scratch:
        copy = Copy(Tree(subject.root), Path(scratch).resolve())
        found = []
        for path in filter(_lists_requirements, subject.changed):
            if not subject.after.files.get(path, path in copy.tree.files):
                continue
            complaint = _compile(copy, subject.after, path)
            resolved_before = not complaint or not _compile(copy, subject.before, path)
            found.append(Resolution(path, resolved_before, not complaint, complaint))
    return found


def _lists_requirements(path: str) -> bool:
    file = PurePosixPath(path)
    return file.name in PACKAGE_FILES or (file.suffix in (".txt", ".in") and "requirements" in path)


def _compile(copy: Copy, version: Version, path: str) -> str:
    """What uv has against the file; nothing if it resolves."""
    copy.hold(version)
    file = copy.root / path
    command = ["uv", "pip", "compile", "--quiet", "--color=never", f"./{file.name}"]
    done = subprocess.run(command, cwd=file.parent, stdin=subprocess.DEVNULL, capture_output=True)
    return " ".join(done.stderr.decode(errors="replace").split()) or "uv failed" if done.returncode else ""
