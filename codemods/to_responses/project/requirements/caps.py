"""Packages that keep `openai` below some release: by a table, by what is installed, and by lock files."""

import csv
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from email.parser import BytesHeaderParser
from functools import cache
from pathlib import Path
from posixpath import dirname, join
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from to_responses.project.requirements.manifest import Manifest
from to_responses.project.requirements.versions import lowest, reaches
from to_responses.project.tree import Project

_SITE_PACKAGES = ("*env/lib/python*/site-packages", "*env/Lib/site-packages")


class Cap(NamedTuple):
    """The releases from `first` up to but not including `fixed` work only with the SDKs that `openai` allows."""

    first: str
    fixed: str
    openai: str


@cache
def known_caps() -> dict[str, list[Cap]]:
    found = defaultdict(list)
    with Path(__file__).with_name("caps.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            found[row["package"]].append(Cap(row["first"], row["fixed"], row["openai"]))
    return dict(found)


def caps_of_pins(project: Project, manifest: Manifest, floor: str) -> Iterator[str]:
    installed = _installed(project.root / dirname(manifest.path))
    for declared in (each for cell in manifest.found.values() for each in cell):
        name, pin = declared.name, declared.constraint
        if not pin:
            continue
        caps = [_known_cap(name, pin, floor)]
        if metadata := installed.get((name, pin.removeprefix("==").strip())):
            caps += _sdk_ranges(BytesHeaderParser().parsebytes(metadata.read_bytes()).get_all("Requires-Dist", []))
        if cap := next((each for each in caps if not reaches(each, floor)), None):
            yield f"{manifest.path} pins {name} {pin}, which needs openai {cap}, and this call needs {floor}"


def _known_cap(name: str, pin: str, floor: str) -> str:
    """The cap on every release that a pin allows, or else an empty string."""
    caps = [cap for cap in known_caps().get(name, ()) if not reaches(cap.openai, floor)]
    if not caps:
        return ""
    release, last = lowest(pin), ""
    for cap in sorted(caps, key=lambda cap: Version(cap.first)):
        if Version(cap.first) <= release < Version(cap.fixed):
            release, last = Version(cap.fixed), cap.openai
            if not reaches(pin, cap.fixed):
                return last
    return ""


def _installed(folder: Path) -> dict[tuple[str, str], Path]:
    """The metadata in a virtual environment beside a manifest, by name and version."""
    found = {}
    for metadata in (each for pattern in _SITE_PACKAGES for each in folder.glob(f"{pattern}/*.dist-info/METADATA")):
        name, _, version = metadata.parent.stem.rpartition("-")
        found[str(canonicalize_name(name)), version] = metadata
    return found


def _sdk_ranges(requirements: Iterable[str]) -> Iterator[str]:
    """What a package asks of `openai` whatever its extras and platform."""
    for requirement in (Requirement(each) for each in requirements if each.lower().startswith("openai")):
        if requirement.name.lower() == "openai" and not requirement.marker:
            yield ",".join(sorted(map(str, requirement.specifier), reverse=True))


def locked_caps(project: Project, folders: Collection[str], floor: str) -> Iterator[str]:
    """Poetry and PDM record what each locked package asks for. Other lock files do not."""
    paths = {join(folder, name) for folder in folders for name in ("poetry.lock", "pdm.lock")}
    for path in sorted(paths.intersection(project.others)):
        try:
            for package in tomllib.loads(project.read(path).decode("utf-8-sig")).get("package", ()):
                if cap := next((each for each in _locked_ranges(package) if not reaches(each, floor)), None):
                    locked = f"{package['name']} {package['version']}"
                    yield f"{path} locks {locked}, which needs openai {cap}, and this call needs {floor}"
        except (OSError, ValueError):
            continue  # The patch names a lock file with an older SDK in any case.


def _locked_ranges(package: dict[str, Any]) -> list[str]:
    needs = package.get("dependencies", [])
    if isinstance(needs, list):
        return list(_sdk_ranges(needs))
    need = needs.get("openai", [])
    options = need if isinstance(need, list) else [need]
    tables = [{"version": each} if isinstance(each, str) else each for each in options]
    # An optional dependency has a marker with its extra, or none, so the lock does not say whether it is in use.
    return [each.get("version", "") for each in tables if not each.get("optional")]
