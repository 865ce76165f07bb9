"""What stops a project from installing a raised SDK: another package's pin, its Python, a new major version."""

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import join

from packaging.version import Version

from to_responses.project.requirements.caps import caps_of_pins, locked_caps
from to_responses.project.requirements.governing import Governing
from to_responses.project.requirements.manifest import Manifest
from to_responses.project.requirements.versions import lowest, reaches
from to_responses.project.tree import Project

# From the SDK's own metadata. Each release, newest first, with the least that it needs.
_NEEDS = {
    "3": {"anyio": "4.10", "jiter": "0.16", "pydantic": "1.10.13", "typing-extensions": "4.14"},
    "2.45": {"typing-extensions": "4.14"},
    "2.8": {"jiter": "0.10"},
    "1": {
        "anyio": "3.5",
        "distro": "1.7",
        "httpx": "0.23",
        "jiter": "0.4",
        "pydantic": "1.9",
        "typing-extensions": "4.11",
    },
}
_PYTHON_NEEDED = {"3": "3.10", "2.8": "3.9", "1.55": "3.8", "0": "3.7"}
_RELEASED = {
    "3.14.1": "2026-09-15",
    "2.45.0": "2026-07-09",
    "2.41.0": "2026-06-03",
    "2.8.0": "2025-11-13",
    "1.109.1": "2025-09-24",
}
_CUT_OFF = re.compile(r"""(?m)^[# ]*exclude-newer *= *["']?(\d{4}-\d\d-\d\d)""")
_OWN_CUT_OFF = re.compile(r"exclude-newer-package[^\n]*openai")
_PYTHON = re.compile(
    r"""(?mx) ^[^#\n]*? (?: (?:requires-python|python_requires|^python|-\ python) \ *[=>~][ "'>=^~]*
    | FROM\ +(?:\S+\ +)?\S*\bpython: ) (3\.\d+)"""
)
_CHOSEN_PYTHON = re.compile(r"(?m)^(?:c?python-)?(3\.\d+)")


def needs_raising(governing: Governing, floor: str) -> bool:
    """False if the project already asks for `floor` or later."""
    pins = [pin for manifest in governing.manifests.values() for pin in manifest.constraints("openai") if pin]
    try:
        return not pins or any(lowest(pin) < Version(floor) for pin in pins)
    except ValueError:
        return True


def conflicts(project: Project, governing: Governing, floor: str) -> list[str]:
    """Each is a sentence without its full stop."""
    needs = _needs(floor)
    found: list[str] = []
    for _, manifest in sorted(governing.manifests.items()):
        try:
            found += caps_of_pins(project, manifest, {"openai": floor, **needs})
            found += _low_pins(manifest, needs, floor)
            found += _major_version(manifest, floor)
            found += _cut_off(manifest, floor)
        except (OSError, ValueError):
            continue  # The patch names a file that cannot be read.
    with suppress(OSError, ValueError):
        found += _lost_pythons(project, governing, floor)
    return [*found, *locked_caps(project, governing.folders, {"openai": floor, **needs})]


def _needs(floor: str) -> dict[str, str]:
    needed: dict[str, str] = {}
    for release, needs in _NEEDS.items():
        if Version(floor) >= Version(release):
            needed = needs | needed
    return needed


def _low_pins(manifest: Manifest, needs: dict[str, str], floor: str) -> Iterator[str]:
    for package, least in needs.items():
        for pin in manifest.constraints(package):
            if pin and not reaches(pin, least):
                yield f"{manifest.path} pins {package} {pin}, and openai {floor} needs {least} or later"


def _major_version(manifest: Manifest, floor: str) -> Iterator[str]:
    for pin in manifest.constraints("openai"):
        if pin and lowest(pin).major < 3 <= Version(floor).major:
            yield f"{manifest.path} has openai {pin}, and this call needs {floor}, which replaces httpx with httpx2"


def _cut_off(manifest: Manifest, floor: str) -> Iterator[str]:
    released = next(day for release, day in _RELEASED.items() if Version(floor) >= Version(release))
    for day in () if _OWN_CUT_OFF.search(manifest.text) else _CUT_OFF.findall(manifest.text):
        if day <= released:
            yield f"{manifest.path} sets exclude-newer to {day}, and openai {floor} came out on {released}"


def _lost_pythons(project: Project, governing: Governing, floor: str) -> Iterator[str]:
    """A Python that today's requirement already rules out is not lost."""
    needed = _python_needed(Version(floor))
    pins = [pin for each in governing.manifests.values() for pin in each.constraints("openai") if pin]
    if pins and all(_python_needed(lowest(pin)) >= needed for pin in pins):
        return
    pythons = {path: _least_python(manifest) for path, manifest in governing.manifests.items()}
    chosen = {join(folder, name) for folder in governing.folders for name in (".python-version", "runtime.txt")}
    for path in chosen.intersection(project.others):
        versions = _CHOSEN_PYTHON.findall(project.read(path).decode(errors="replace"))
        pythons[path] = min(map(Version, versions), default=None)
    for path, python in sorted(pythons.items()):
        if python and python < needed:
            yield f"{path} allows Python {python}, and openai {floor} needs {needed}"


def _least_python(manifest: Manifest) -> Version | None:
    text = manifest.text
    if manifest.path.endswith("Pipfile"):  # Elsewhere this key is a type checker's.
        text = text.replace("python_version", "python")
    return min(map(Version, _PYTHON.findall(text)), default=None)


def _python_needed(sdk: Version) -> Version:
    return next(
        Version(python) for release, python in _PYTHON_NEEDED.items() if sdk.release >= Version(release).release
    )


def python_notices(manifest: Manifest) -> Iterator[str]:
    """The helpers' annotations need Python 3.9."""
    if (python := _least_python(manifest)) and python < Version("3.9"):
        yield f"{manifest.path} allows Python {python}, and the helpers need 3.9 or later. Raise it."
