"""The two versions that are compared: around a patch, with the switch off and on, or a commit and the working tree."""

import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from to_responses.api import Call, FileChange, Patch, Plan, Position, ToResponsesError, make_plan
from to_responses.planning.switching import SwitchPatch
from to_responses.verify.copies import Copy, Tree, Version
from to_responses.verify.environment import REPOSITORY_VARIABLES

SWITCH = "OPENAI_USE_RESPONSES"
REGULAR_FILE = b"100"


@dataclass(frozen=True)
class Subject:
    """`moved` are places in `before`. `accepted` are the decisions that excuse a change to a request."""

    root: Path
    before: Version
    after: Version
    moved: tuple[Position, ...]
    accepted: frozenset[str] = frozenset()
    sdk: str = ""
    after_is_the_tree: bool = False

    def source(self, path: str) -> bytes:
        """A file as it is before."""
        return self.before.files.get(path) or (self.root / path).read_bytes()

    @property
    def changed(self) -> list[str]:
        return sorted({*self.before.files, *self.after.files})


def of_patch(plan: Plan, patch: Patch, moved: Iterable[Call], accept: Collection[str]) -> Subject:
    positions = tuple(sorted(call.position for call in moved if call.outcome == "auto"))
    after = Version(_files(patch.changes))
    return Subject(plan.project.root, Version(), after, positions, _accepted(plan, accept), patch.sdk)


def of_switch(plan: Plan, patch: SwitchPatch) -> Subject:
    """`patch` puts the switch on the calls that do not have it yet."""
    switched = [*patch.calls, *(call.position for call in plan.calls if call.switched)]
    before, after = Version({}, {SWITCH: "0"}), Version(_files(patch.changes), {SWITCH: "1"})
    return Subject(plan.project.root, before, after, tuple(sorted(set(switched))))


def of_commit(plan: Plan, ref: str, accept: Collection[str]) -> Subject:
    """Files that git does not track are on both sides, so that a script written for the check can drive both."""
    root = plan.project.root
    before = Version(_files_at(ref, root))
    subject = Subject(root, before, Version(), (), _accepted(plan, accept), after_is_the_tree=True)
    with tempfile.TemporaryDirectory(prefix="to-responses-") as scratch:
        copy = Copy(Tree(root), Path(scratch).resolve())
        copy.hold(before)
        _git(copy.root, "init", "--quiet", ref=ref)  # Marks the root.
        earlier = [call for call in make_plan([copy.root]).calls if plan.project.selected(call.position.path)]
    return replace(subject, moved=tuple(_gone(subject, earlier, plan.calls)))


def _files(changes: Iterable[FileChange]) -> dict[str, bytes | None]:
    return {change.path: None if change.deletes else change.new for change in changes}


def _accepted(plan: Plan, accept: Collection[str]) -> frozenset[str]:
    return frozenset({*accept, *plan.project.settings.accept})


def _gone(subject: Subject, earlier: Sequence[Call], remaining: Sequence[Call]) -> Iterable[Position]:
    """The Chat calls that the working tree no longer has. Of several in a function, one whose line is intact stays."""
    staying = Counter((call.position.path, call.function) for call in remaining if not call.switched)

    def is_rewritten(call: Call) -> bool:
        path, lines = call.position.path, subject.source(call.position.path).splitlines()
        if call.position.cell or not (subject.root / path).is_file():
            return True
        return b"\n".join(lines[call.position.line - 1 :][:2]) not in (subject.root / path).read_bytes()

    gone = []
    for call in sorted(earlier, key=is_rewritten):
        place = call.position.path, call.function
        staying[place] -= 1
        if staying[place] < 0 and call.position.path in subject.before.files:
            gone.append(call.position)
    return sorted(gone)


def _files_at(ref: str, root: Path) -> dict[str, bytes | None]:
    """The content at `ref` of each file that differs in the working tree."""
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", ref=ref).decode().strip()
    # Unlike `git diff`, this never writes the index.
    listed = _git(root, "diff-index", "--relative", "--ignore-submodules", "-z", commit, ref=ref).split(b"\0")[:-1]
    files: dict[str, bytes | None] = {}
    for change, name in zip(listed[::2], listed[1::2], strict=True):
        mode, _, blob, _, status = change.removeprefix(b":").split()
        path = os.fsdecode(name)
        if status == b"A":
            files[path] = None
        elif mode.startswith(REGULAR_FILE):
            content = _git(root, "cat-file", "blob", blob.decode(), ref=ref)
            if not (root / path).is_file() or content != (root / path).read_bytes():
                files[path] = content
    return files


def _git(root: Path, *arguments: str, ref: str) -> bytes:
    command = ["git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", *arguments]
    variables = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
    done = subprocess.run(command, cwd=root, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise ToResponsesError(f"--against {ref}: git cannot read that commit: {cause}")
    return done.stdout
