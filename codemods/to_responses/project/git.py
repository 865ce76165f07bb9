"""What git knows about a checkout. The checkout may be anyone's, so nothing that it configures may run."""

import os
from dataclasses import dataclass
from pathlib import Path


class GitFailure(Exception):
    """Git gave no answer. The message says why."""


@dataclass(frozen=True)
class Repository:
    """`git_dir` belongs to the work tree at `top`, and `common_dir` to all work trees of the repository."""

    top: Path
    git_dir: Path
    common_dir: Path

    def tracked_files(self, folder: Path) -> list[str]:
        """The files under `folder` that are in the index, relative to it."""
        import subprocess

        if self.git_dir.is_dir() and not (self.git_dir / "index").exists():
            return []
        # With --git-dir, git also answers for another user's checkout, as in a container. It would refuse one because
        # its configuration can name programs. Listing the index can start two: a file system monitor, and a
        # transport to fetch a missing object. Both are turned off.
        command = [_executable(), f"--git-dir={self.git_dir}", f"--work-tree={self.top}", "-c", "core.fsmonitor="]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        done = subprocess.run(
            [*command, "ls-files", "-z"], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode:
            raise GitFailure(f"git ls-files failed ({' '.join(os.fsdecode(done.stderr).split())})")
        return [os.fsdecode(each) for each in done.stdout.split(b"\0") if each]


def find_repository(start: Path) -> Repository | None:
    """The repository whose work tree holds the folder `start`."""
    for top in (start, *start.parents):
        if os.path.exists(top / ".git"):
            git_dir = _named_in(top / ".git", b"gitdir: ") or top / ".git"
            return Repository(top, git_dir, _named_in(git_dir / "commondir") or git_dir)
    return None


def _named_in(file: Path, label: bytes = b"") -> Path | None:
    """The folder that a file of a linked work tree or a submodule points to."""
    if not os.path.isfile(file):
        return None
    name = file.read_bytes().removeprefix(label).rstrip(b"\r\n")
    return Path(os.path.realpath(file.parent / os.fsdecode(name)))


def _executable() -> str:
    """Git from an absolute entry of PATH. The system's own search may look in the checkout too."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        file = os.path.join(folder, "git.exe" if os.name == "nt" else "git")
        if os.path.isfile(file) and os.access(file, os.X_OK):
            return file
    raise GitFailure("git is not installed")
