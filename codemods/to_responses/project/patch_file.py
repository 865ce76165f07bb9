"""Saving a patch under a name that the user chose, without losing what has that name now."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from to_responses.model import FileChange, ToResponsesError
from to_responses.project.diff import unified_diff
from to_responses.project.tree import Project
from to_responses.project.walking import SOURCE_SUFFIXES
from to_responses.project.writing import save_file

# A patch from git itself has an `index` line here.
_OUR_HEADER = re.compile(rb"diff --git .*\n((new|deleted) file mode 100644\n)?(--- |diff --git |\Z)")
_NEW_NAME = re.compile(rb'^\+\+\+ "?b/(.*?)"?\t?$', re.MULTILINE)


def save_patch(file: Path, project: Project, changes: Sequence[FileChange], *, applying: bool) -> bool:
    """Replace nothing but an empty file or an earlier patch that is not applied.

    Returns False if there are no changes and the earlier patch is kept, since it may be the way to roll back.
    """
    real = Path(os.path.realpath(file))
    if real.name.endswith(SOURCE_SUFFIXES) or any(real == project.root / change.path for change in changes):
        raise _refusal(file, "that is the name of a source file")
    patch = unified_diff(changes, project.patch_prefix)
    earlier = file.read_bytes() if os.path.isfile(file) else b""
    if earlier and earlier != patch:
        if not _OUR_HEADER.match(earlier):
            raise _refusal(file, "it exists, and is not a patch from to-responses")
        applied = _is_applied(earlier, project)
        if not patch and (applying or applied):
            return False
        if applied:
            raise _refusal(file, "it holds a patch that is applied, which you need to roll back")
    save_file(file, patch)
    return True


def _is_applied(patch: bytes, project: Project) -> bool:
    """Whether any hunk shows in the project's files. The user may have edited the others since."""
    for section in re.split(rb"(?m)^diff --git ", patch):
        header, *hunks = re.split(rb"(?m)^@@ .*\n", section)
        if name := _NEW_NAME.search(header):
            path = os.fsdecode(re.sub(rb"\\([0-3][0-7]{2})", lambda octal: bytes([int(octal[1], 8)]), name[1]))
            file = project.root / path.removeprefix(project.patch_prefix)
            if os.path.isfile(file) and _shows_any(file.read_bytes(), hunks):
                return True
    return False


def _shows_any(text: bytes, hunks: list[bytes]) -> bool:
    present = set(text.split(b"\n"))
    for hunk in hunks:
        before, after = b"\n".join(_lines(hunk, b" ", b"-")), b"\n".join(_lines(hunk, b" ", b"+"))
        # A hunk that only adds lines at one end leaves its old text whole.
        old_text_is_gone = before not in text or (before in after and after in text)
        if old_text_is_gone and present.issuperset(_lines(hunk, b"+")):
            return True
    return False


def _lines(hunk: bytes, *signs: bytes) -> list[bytes]:
    return [line[1:] for line in hunk.split(b"\n") if line.startswith(signs)]


def _refusal(file: Path, cause: str) -> ToResponsesError:
    return ToResponsesError(f"cannot save the patch as {file}: {cause}. Choose another name. No file was changed.")
