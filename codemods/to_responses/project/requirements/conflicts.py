"""What stops a project from installing a raised SDK: another package's pin, its Python, a new major version."""

import re
from collections.abc import Iterator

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
_PYTHON = re.compile(
    r"""(?mx) ^[^#\n]*? (?: (?:requires-python|python_requires|^python|-\ python) \ *[=>~][ "'>=^~]*
    | FROM\ +(?:\S+\ +)?\S*\bpython: ) (3\.\d+)"""
)


def needs_raising(governing: Governing, floor: str) -> bool:
    """False if the project already asks for `floor` or later."""
    pins = [pin for manifest in governing.manifests.values() for pin in manifest.constraints("openai") if pin]
    try:
        return not pins or any(lowest(pin) < Version(floor) for pin in pins)
    except ValueError:
        return True


def conflicts(project: Project, governing: Governing, floor: str) -> list[str]:
    """Each is a sentence without its full stop."""
    found: list[str] = []
    for _, manifest in sorted(governing.manifests.items()):
        try:
            found += caps_of_pins(project, manifest, floor)
            found += _low_pins(manifest, floor)
            found += _major_version(manifest, floor)
            found += _python(manifest, governing, floor)
        except (OSError, ValueError):
            continue  # The patch names a file that cannot be read.
    return [*found, *locked_caps(project, governing.folders, floor)]


def _low_pins(manifest: Manifest, floor: str) -> Iterator[str]:
    needed: dict[str, str] = {}
    for release, needs in _NEEDS.items():
        if Version(floor) >= Version(release):
            needed = needs | needed
    for package, least in needed.items():
        for pin in manifest.constraints(package):
            if pin and not reaches(pin, least):
                yield f"{manifest.path} pins {package} {pin}, and openai {floor} needs {least} or later"


def _major_version(manifest: Manifest, floor: str) -> Iterator[str]:
    for pin in manifest.constraints("openai"):
        if pin and lowest(pin).major < 3 <= Version(floor).major:
            yield f"{manifest.path} has openai {pin}, and this call needs {floor}, which replaces httpx with httpx2"


def _python(manifest: Manifest, governing: Governing, floor: str) -> Iterator[str]:
    python, needed = _least_python(manifest), _python_needed(Version(floor))
    if python and python < needed:
        pins = (pin for each in governing.manifests.values() for pin in each.constraints("openai"))
        # A Python that today's requirement already rules out is not lost.
        if any(pin and _python_needed(lowest(pin)) < needed for pin in pins):
            yield f"{manifest.path} allows Python {python}, and openai {floor} needs {needed}"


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
