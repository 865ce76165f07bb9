"""Git's ignore rules, for a walk that goes from the top down and never enters an ignored folder."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern


class IgnoreFile:
    """The rules of one file. `folder` is the absolute posix path that they are relative to, with a final slash."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        self._start = len(folder)
        patterns = []
        by_name: list[str] = []
        by_path: list[str] = []
        for line in lines:
            with suppress(ValueError, re.error):  # Git passes over a malformed pattern too.
                pattern = GitIgnoreSpecPattern(line)
                if pattern.regex is not None:
                    patterns.append(pattern)
                    regex = re.sub(r"\(\?P<\w+>", "(?:", str(pattern.regex.pattern))
                    if "/" not in line.rstrip("/") and regex.startswith("^(?:.+/)?"):
                        by_name.append(regex.removeprefix("^(?:.+/)?"))
                    else:
                        by_path.append(regex if regex.startswith("^") else f".*?(?:{regex})")
        self._spec = GitIgnoreSpec(patterns, backend="simple")
        # pathspec tries its patterns one by one. Most paths match none, which these two show in one step.
        self._by_name = re.compile("|".join(by_name) or "(?!)").match
        self._by_path = re.compile("|".join(by_path) or "(?!)").match

    def verdict(self, folder: str, name: str) -> bool | None:
        """Whether the entry is ignored, or None if no rule names it."""
        path = folder[self._start :] + name
        return self._spec.check_file(path).include if self._by_name(name) or self._by_path(path) else None


Rules = tuple[IgnoreFile, ...]
"""The ignore files in force, nearest first."""


def is_ignored(rules: Rules, folder: str, name: str) -> bool:
    """Whether an entry of `folder` is ignored. The name of a folder ends in a slash."""
    for file in rules:
        verdict = file.verdict(folder, name)
        if verdict is not None:
            return verdict
    return False


def with_rules(rules: Rules, folder: str, name: str = ".gitignore") -> Rules:
    """Add a folder's ignore file. Like git, go on without one that cannot be read."""
    try:
        data = Path(folder, name).read_bytes()
    except OSError:
        return rules
    lines = data.removeprefix(b"\xef\xbb\xbf").splitlines()
    return (IgnoreFile(folder, map(os.fsdecode, lines)), *rules)


def rules_above(root: Path, top: Path | None) -> Rules:
    """What the repository at `top` says about `root`. Nothing, if it ignores all of `root`."""
    if top is None:
        return ()
    folder = slashed(top)
    rules = with_rules((), folder, ".git/info/exclude")
    for name in root.relative_to(top).parts:
        rules = with_rules(rules, folder)
        if is_ignored(rules, folder, name + "/"):
            return ()
        folder += name + "/"
    return rules


def slashed(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"
