"""What else a raised SDK asks of a project: newer packages, a newer Python, packages that it no longer brings."""

import re
from collections.abc import Collection, Iterator
from posixpath import dirname
from typing import NamedTuple

from packaging.version import Version

from to_responses.project.requirements.governing import folders_above
from to_responses.project.requirements.manifest import Manifest
from to_responses.project.requirements.versions import lowest, reaches
from to_responses.project.tree import Project


class _Conflict(NamedTuple):
    """From openai `since`, the releases of `package` from `first` up to but not including `fixed` do not work."""

    package: str
    fixed: str
    since: str = "0"
    first: str = "0"


# From the packages' `Requires-Dist`. Of a package's rows, the first that applies is reported.
_CONFLICTS = (
    _Conflict("anyio", "3.5"),
    _Conflict("distro", "1.7"),
    _Conflict("httpx", "0.23"),
    _Conflict("jiter", "0.10", since="2.8"),
    _Conflict("jiter", "0.4"),
    _Conflict("pydantic", "1.9"),
    _Conflict("typing-extensions", "4.14", since="2.45"),
    _Conflict("typing-extensions", "4.11"),
    _Conflict("langchain-openai", "0.3.34", since="2"),
    _Conflict("openai-agents", "0.4", since="2", first="0.2"),
    _Conflict("litellm", "1.70.4", first="1.67.6"),
    _Conflict("crewai", "1.10", first="1.7"),
    # These install, and then import a module that openai 1.92 removed, or do not wrap Responses.
    _Conflict("langfuse", "3.0.8", first="3"),
    _Conflict("langfuse", "2.60.9"),
)


def conflict_notices(manifest: Manifest, floor: str) -> Iterator[str]:
    reported = set()
    for package, fixed, since, first in _CONFLICTS:
        for pin in manifest.constraints(package):
            applies = Version(floor) >= Version(since) and package not in reported
            if applies and pin and lowest(pin) >= Version(first) and not reaches(pin, fixed):
                reported.add(package)
                yield (
                    f"{manifest.path} pins {package} {pin}, which does not work with openai {floor}. "
                    f'Raise that pin, and run `pip install "{package}>={fixed}" "openai>={floor}"`.'
                )


def python_notices(manifest: Manifest) -> Iterator[str]:
    """The helpers' annotations need Python 3.9."""
    if found := re.search(
        r"""(?m)(?:requires-python|python_requires|^python(?:_version)?) *=[ "'>=^~]*(3\.[0-8])\b""", manifest.text
    ):
        yield f"{manifest.path} allows Python {found[1]}, and the helpers need 3.9 or later. Raise it."


def dropped_notices(project: Project, manifests: Collection[Manifest], changed: Collection[str]) -> Iterator[str]:
    """The packages that a project imports, and only had because an SDK from before 1.0 required them."""
    manifest = next((each for each in manifests if each.path in changed and each.allows_old_sdk), None)
    if not manifest:
        return
    sources = [data for path, data in project.sources.items() if dirname(manifest.path) in folders_above(path)]
    for package in ("aiohttp", "requests", "tqdm"):
        imports = re.compile(rb"\b(?:import|from) %b\b" % package.encode())
        if not any(each.constraints(package) for each in manifests) and any(map(imports.search, sources)):
            yield f"The code imports {package}, which came with the old openai. Add it to {manifest.path}."
