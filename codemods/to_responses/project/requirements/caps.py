"""Packages that keep `openai`, or what it needs, too low: by a table, by what is installed, and by lock files.

`needs` has the least release of each package that the migrated code needs, `openai` among them.
"""

import csv
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from posixpath import dirname, join
from typing import Any, NamedTuple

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


def caps_of_pins(project: Project, manifest: Manifest, needs: Mapping[str, str]) -> Iterator[str]:
    installed = _installed(project.root / dirname(manifest.path))
    for declared in (each for cell in manifest.found.values() for each in cell):
        name, pin = declared.name, declared.constraint
        if not pin:
            continue
        asks = [("openai", _known_cap(name, pin, needs["openai"]))]
        if metadata := installed.get((name, pin.removeprefix("==").strip())):
            from importlib.metadata import PathDistribution  # It is slow to import, and seldom needed.

            asks += _ranges(PathDistribution(metadata.parent).requires or (), needs)
        if name != "openai" and (clash := _clash(asks, needs)):
            yield f"{manifest.path} pins {name} {pin}, {clash}"


def _clash(asks: Iterable[tuple[str, str]], needs: Mapping[str, str]) -> str:
    """The first range that a package asks for and that is too low, or else an empty string."""
    for name, allowed in asks:
        if name in needs and not reaches(allowed, needs[name]):
            needer = "this call" if name == "openai" else f"openai {needs['openai']}"
            return f"which needs {name} {allowed}, and {needer} needs {needs[name]}"
    return ""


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


def _ranges(requirements: Iterable[str], names: Collection[str]) -> Iterator[tuple[str, str]]:
    """What a package asks of these others, whatever its extras and platform."""
    from packaging.requirements import Requirement

    for requirement in (Requirement(each) for each in requirements if canonicalize_name(each).startswith(tuple(names))):
        if not requirement.marker:
            yield canonicalize_name(requirement.name), ",".join(sorted(map(str, requirement.specifier), reverse=True))


def locked_caps(project: Project, folders: Collection[str], needs: Mapping[str, str]) -> Iterator[str]:
    """Poetry and PDM record what each locked package asks for. Other lock files do not."""
    paths = {join(folder, name) for folder in folders for name in ("poetry.lock", "pdm.lock")}
    for path in sorted(paths.intersection(project.others)):
        try:
            for package in tomllib.loads(project.read(path).decode("utf-8-sig")).get("package", ()):
                if package.get("name") != "openai" and (clash := _clash(_locked_ranges(package, needs), needs)):
                    yield f"{path} locks {package['name']} {package['version']}, {clash}"
        except (OSError, ValueError):
            continue  # The patch names a lock file with an older SDK in any case.


def _locked_ranges(package: dict[str, Any], names: Collection[str]) -> Iterator[tuple[str, str]]:
    asks = package.get("dependencies", [])
    if isinstance(asks, list):
        yield from _ranges(asks, names)
        return
    for name, ask in asks.items():
        options = ask if isinstance(ask, list) else [ask]
        tables = [{"version": each} if isinstance(each, str) else each for each in options]
        # The lock does not say whether an extra is in use. A marker on any other package mostly names an old Python.
        if not any(each.get("optional") or (name != "openai" and "markers" in each) for each in tables):
            yield canonicalize_name(name), " || ".join(each.get("version", "") for each in tables)
