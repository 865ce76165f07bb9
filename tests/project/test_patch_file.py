from pathlib import Path

import pytest

from to_responses.model import FileChange, ToResponsesError
from to_responses.project.diff import unified_diff
from to_responses.project.patch_file import save_patch
from to_responses.project.tree import open_project
from to_responses.project.writing import write_changes

FILE = Path("saved.patch")
LATER = [FileChange("b.py", b"b\n", b"B\n")]
EARLIER = [
    FileChange("é a.py", b"one\ntwo\n", b"one\n2\n"),
    FileChange("é a.py", b"one\r\ntwo", b"one\r\n2"),
    FileChange("é a.py", b"one\ntwo\n", b"# note\none\ntwo\n"),
    FileChange("é a.py", b"# note\none\ntwo\n", b"one\ntwo\n"),
    FileChange("new.py", None, b"one\n"),
]


@pytest.fixture(params=EARLIER)
def earlier(request, make):
    """A change that is saved and not yet applied."""
    change = request.param
    make({"b.py": "b\n"} | ({change.path: change.old} if change.old else {}))
    save_patch(FILE, open_project([]), [change], applying=False)
    return change


@pytest.mark.parametrize("changes", [LATER, []])
def test_a_patch_that_is_not_applied_is_replaced(earlier, changes):
    assert save_patch(FILE, open_project([]), changes, applying=False)
    assert FILE.read_bytes() == unified_diff(changes)


@pytest.mark.parametrize("applying", [True, False])
def test_a_patch_that_is_applied_is_kept(earlier, applying):
    write_changes(Path(), [earlier])
    assert not save_patch(FILE, open_project([]), [], applying=applying)
    with pytest.raises(ToResponsesError, match="roll back"):
        save_patch(FILE, open_project([]), LATER, applying=applying)
    assert FILE.read_bytes() == unified_diff([earlier])


@pytest.mark.parametrize("name", ["b.py", "empty.py", "new.ipynb", "notes.txt", "link.patch", "mine.patch"])
def test_no_other_file_is_replaced(make, name):
    mine = "diff --git a/x b/x\nindex 1111111..2222222 100644\n--- a/x\n+++ b/x\n"
    root = make({"b.py": "b\n", "empty.py": "", "notes.txt": "to do\n", "mine.patch": mine})
    (root / "link.patch").symlink_to("b.py")
    before = {file: file.read_bytes() for file in root.iterdir()}
    with pytest.raises(ToResponsesError, match=f"{name}: .* Choose another name"):
        save_patch(Path(name), open_project([]), LATER, applying=False)
    assert {file: file.read_bytes() for file in root.iterdir()} == before
