"""Git's ignore rules, for a walk that goes from the top down and never enters an ignored folder."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from to_responses.project.git import Repository

_ANY_FOLDER = "^(?:.+/)?"
_PLAIN_NAME = re.compile(r"[\w.-]+")


class IgnoreFile:
    """The rules of one file. `folder` is the absolute posix path that they are relative to, with a final slash."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._start = len(folder)
        self._rules: list[tuple[str, bool, bool]] = []
        self._names: set[str] = set()
        by_name, by_path = ["(?!)"], ["(?!)"]
        for line in lines:
            with suppress(ValueError, re.error):  # Git passes over a malformed pattern too.
                only_folders = line.rstrip(" ").endswith("/")
                pattern = line.rstrip(" ")[:-1] if only_folders else line
                regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(pattern)
                if regex is None or ignores is None:
                    continue
                self._rules.append((re.compile(regex).pattern if "[" in pattern else regex, ignores, only_folders))
                if _PLAIN_NAME.fullmatch(pattern):
                    self._names.add(pattern)
                    continue
                regex = re.sub(r"\(\?P<\w+>", "(?:", regex)
                if "/" not in pattern and regex.startswith(_ANY_FOLDER):
                    by_name.append(regex.removeprefix(_ANY_FOLDER))
                else:
                    by_path.append(regex if regex.startswith("^") else f".*?(?:{regex})")
        # Most entries match no rule, which these two and the plain names show without compiling every rule.
        self._by_name = re.compile("|".join(by_name)).match
        self._by_path = re.compile("|".join(by_path)).match

    def verdict(self, folder: str, name: str, is_folder: bool) -> bool | None:
        """Whether the last rule that names the entry ignores it, or None if no rule names it."""
        path = folder[self._start :] + name
        if name in self._names or self._by_name(name) or self._by_path(path):
            for regex, ignores, only_folders in reversed(self._rules):
                # pathspec's group marks a match on a folder above the entry, which the walk has already judged.
                if (is_folder or not only_folders) and (match := re.search(regex, path)) and not match.lastgroup:
                    return ignores
        return None


Rules = tuple[IgnoreFile, ...]
"""The ignore files in force, nearest first."""


def is_ignored(rules: Rules, folder: str, name: str, is_folder: bool) -> bool:
    for file in rules:
        verdict = file.verdict(folder, name, is_folder)
        if verdict is not None:
            return verdict
    return False


def with_rules(rules: Rules, folder: str, file: Path | None = None) -> Rules:
    """Add a folder's ignore file. Like git, go on without one that cannot be read."""
    file = file or Path(folder, ".gitignore")
    try:
        data = file.read_bytes() if file.is_file() else b""
    except OSError:
        return rules
    lines = data.removeprefix(b"\xef\xbb\xbf").splitlines()
    return (IgnoreFile(folder, map(os.fsdecode, lines)), *rules) if lines else rules


def rules_above(root: Path, repository: Repository | None) -> Rules:
    """What the repository says about `root`. Nothing, if it ignores all of `root`."""
    return (_rules_down_to(root, root, repository) if repository else None) or ()


def would_ignore(root: Path, repository: Repository | None, file: Path) -> bool:
    """Whether the rules ignore a file under `root`, which need not exist."""
    rules, folder = _rules_down_to(file.parent, root, repository), slashed(file.parent)
    return rules is None or is_ignored(with_rules(rules, folder), folder, file.name, is_folder=False)


def _rules_down_to(inner: Path, root: Path, repository: Repository | None) -> Rules | None:
    """The rules of the folders above `inner`; None if they ignore it."""
    top = repository.top if repository else root
    folder = slashed(top)
    rules = with_rules((), folder, repository.common_dir / "info/exclude") if repository else ()
    for name in inner.relative_to(top).parts:
        rules = with_rules(rules, folder)
        if is_ignored(rules, folder, name, is_folder=True):
            return None
        folder += name + "/"
    return rules


def slashed(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"
