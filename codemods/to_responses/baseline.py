"""The calls that a project has agreed to live with, counted by file and function so that moved lines don't matter."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from to_responses.model import Call, ToResponsesError

VERSION = 1
MODULE_LEVEL = "<module>"

Baseline = Counter[tuple[str, str]]
"""The number of calls allowed for each (path, function)."""


def new_calls(baseline: Baseline, remaining: Iterable[Call]) -> list[Call]:
    """The calls beyond the baseline. In a function that gained some, the last ones count as new."""
    allowed = baseline.copy()
    new = []
    for call in sorted(remaining, key=lambda call: call.position):
        allowed[_key(call)] -= 1
        if allowed[_key(call)] < 0:
            new.append(call)
    return new


def updated(baseline: Baseline, remaining: Iterable[Call], examined: Callable[[str], bool]) -> Baseline:
    """A baseline of the `remaining` calls, which keeps what it knew of the files that were not `examined`."""
    unexamined = Counter({key: count for key, count in baseline.items() if not examined(key[0])})
    return unexamined | Counter(map(_key, remaining))


def read_baseline(file: Path) -> Baseline:
    try:
        document = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise ToResponsesError(f"There is no baseline at {file}. Create it with --update-baseline.") from None
    except OSError as error:
        raise ToResponsesError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise _invalid(file, f"it is not JSON ({error})") from error
    match document:
        case {"version": int(version)} if version > VERSION:
            raise ToResponsesError(f"{file} is a version {version} baseline. Upgrade to-responses to read it.")
        case {"version": 1, "calls": dict(files)}:
            baseline = Baseline()
            for path, counts in files.items():
                if not _is_counts(counts):
                    raise _invalid(file, f"{path} has {json.dumps(counts)}, not a whole number for each function")
                baseline.update({(_portable(path), function): count for function, count in counts.items()})
            return baseline
    raise _invalid(file, 'it needs "version": 1 and an object of "calls"')


def write_baseline(file: Path, baseline: Baseline) -> None:
    from to_responses.project.writing import save_file

    files: dict[str, dict[str, int]] = {}
    for (path, function), count in sorted(baseline.items()):
        files.setdefault(path, {})[function] = count
    save_file(file, json.dumps({"version": VERSION, "calls": files}, indent=2).encode() + b"\n")


def _key(call: Call) -> tuple[str, str]:
    return _portable(call.position.path), call.function or MODULE_LEVEL


def _portable(path: str) -> str:
    """One spelling on every machine: macOS may split an accent from its letter, and an ASCII locale gives bytes."""
    with suppress(UnicodeError):
        path = path.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", path)


def _invalid(file: Path, cause: str) -> ToResponsesError:
    advice = "Restore it, or delete it and use --update-baseline."
    return ToResponsesError(f"{file} is not a valid baseline: {cause}. {advice}")


def _is_counts(value: object) -> bool:
    return isinstance(value, dict) and all(type(count) is int and count >= 0 for count in value.values())
