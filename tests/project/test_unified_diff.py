import random
import subprocess

import pytest

from to_responses.model import FileChange
from to_responses.project.diff import unified_diff

CHANGES = [
    FileChange("new/a.py", None, b"x\n"),
    FileChange("new/__init__.py", None, b""),
    FileChange("was-empty.py", b"", b"x\n"),
    FileChange("unended.py", b"a\nb", b"a\nc"),
    FileChange("now-ended.py", b"a", b"a\nb\n"),
    FileChange("crlf.py", b"a\r\nb\r\nc\n", b"a\r\nx\r\nc\n"),
    FileChange("cr.py", b"a\rb\r", b"a\rx\r"),
    FileChange("my files/a b.py", b"a\n", b"b\n"),
    FileChange("my files/new one.py", None, b"b\n"),
    FileChange('é "ü"\t日本.py', b"\xe9\x0c\n-- a\n", b"\xe8\x0c\n++ a\n"),
    FileChange("requirements.txt", "a\r\nb==1\r\n".encode("utf-16"), "a\r\nb==2\r\n".encode("utf-16")),
]


def check(make, changes, apply, prefix=""):
    root = make({prefix + change.path: change.old for change in changes if change.old is not None})
    subprocess.run(["git", "init", "-q"], check=True)
    patch = unified_diff(changes, prefix)
    subprocess.run(apply, input=patch, check=True)
    assert [(root / prefix / change.path).read_bytes() for change in changes] == [change.new for change in changes]
    subprocess.run(["git", "apply", "-R"], input=patch, check=True)
    paths = [root / prefix / change.path for change in changes]
    assert [path.read_bytes() if path.exists() else None for path in paths] == [change.old for change in changes]


@pytest.mark.parametrize("apply", [["git", "apply"], ["patch", "-p1", "--batch"]], ids=["git", "patch"])
@pytest.mark.parametrize("prefix", ["", "sub dir/"])
def test_odd_files_apply_and_revert(make, apply, prefix):
    check(make, CHANGES, apply, prefix)


def test_random_edits_apply_and_revert(make):
    rng = random.Random(0)
    changes = []
    for number in range(150):
        old = [b"%d\n" % rng.randrange(rng.choice([3, 500])) for _ in range(rng.randrange(300))]
        new = list(old)
        for _ in range(rng.randrange(1, 6)):
            start = rng.randrange(len(new) + 1)
            new[start : start + rng.choice([0, 1, 90])] = [
                b"%d\n" % rng.randrange(9) for _ in range(rng.choice([0, 2, 90]))
            ]
        changes.append(FileChange(f"{number}.py", b"".join(old), b"".join(new)))
    check(make, changes, ["git", "apply"])


def test_a_patch_has_three_lines_of_context_and_no_unchanged_file():
    old = b"".join(b"%d\n" % number for number in range(1, 10))
    patch = unified_diff([FileChange("a.py", old, old.replace(b"5", b"x")), FileChange("b.py", old, old)])
    assert (
        patch == b"diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+x\n 6\n 7\n 8\n"
    )


def test_a_large_repetitive_file_shows_only_its_changed_lines():
    old = b"call(\n    old,\n)\n\n" * 5_000
    patch = unified_diff([FileChange("a.py", old, old.replace(b"old,\n", b"new,\n    more,\n"))])
    assert (patch.count(b"\n- "), patch.count(b"\n+ "), patch.count(b"\n-c")) == (5_000, 10_000, 0)


def test_a_long_insertion_among_repeated_lines_removes_nothing():
    old = b"a\nb\n" * 300
    added = b"".join(b"%d\n" % number for number in range(200))
    assert unified_diff([FileChange("a.py", old, added + old + added)]).count(b"\n-") == 1
