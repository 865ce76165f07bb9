"""Declaring the packages that a project imports, and only had because an older SDK required them."""

import re
from collections.abc import Collection
from posixpath import basename, dirname

from to_responses.project.paths import folders_above
from to_responses.project.requirements.declarations import Declaration, in_commands
from to_responses.project.requirements.manifest import Manifest
from to_responses.project.requirements.old_users import uses_old_sdk
from to_responses.project.requirements.versions import reaches
from to_responses.project.tree import Project

_DROPPED_IN_3 = ("distro", "httpx", "tqdm")
_COMES_WITH = {
    **dict.fromkeys(("charset-normalizer", "urllib3"), "requests"),
    **dict.fromkeys(("async-timeout", "attrs", "multidict", "yarl"), "aiohttp"),
}
_DROPPED_IN_1 = ("aiohttp", "requests", *_COMES_WITH)
_MODULES = {"attrs": "attrs?"}
# What stands between the start of a line and the version of `openai`.
_ENTRY = re.compile(r"""(?i)(?P<quote>["']?)openai(?:\[[^\]]*\])?(?P<key>["']?\s*=\s*["'{].*|[\s(]*)$""")


def dropped(
    project: Project, migrated: Collection[str], old: Manifest, new: Manifest, others: Collection[Manifest]
) -> list[str]:
    """The packages that `new` must declare."""
    before, after = old.constraints("openai"), new.constraints("openai")
    if not before or "constraints" in basename(old.path):
        return []
    was_before_1 = old.allows_old_sdk or any(uses_old_sdk(project, path) for path in migrated)
    candidates = [*_DROPPED_IN_1] if was_before_1 else []
    if all(reaches(each or "", "3") for each in after):
        if was_before_1:
            candidates.append("tqdm")
        elif not all(reaches(each or "", "3") for each in before):
            candidates += _DROPPED_IN_3
    declared = {name for name in candidates if any(_declares(each, name) for each in others)}
    missing = {name for name in candidates if name not in declared and _is_imported(project, old.path, name)}
    return sorted(name for name in missing if _COMES_WITH.get(name) not in declared | missing)


def _declares(manifest: Manifest, package: str) -> bool:
    """The finders for `setup.py` and `setup.cfg` leave out a name with no version."""
    bare = rf"""(?m)(?:^[ \t]+|["']){package}(?:["'\[]|[ \t\r]*$)"""
    is_setup = basename(manifest.path) in ("setup.py", "setup.cfg", "tox.ini", "manifest.json")
    return bool(manifest.constraints(package) or (is_setup and re.search(bare, manifest.text)))


def _is_imported(project: Project, manifest: str, package: str) -> bool:
    if manifest in project.sources and basename(manifest) != "setup.py":
        paths = [manifest]
    else:
        paths = [path for path in project.sources if dirname(manifest) in folders_above(path)]
    module = _MODULES.get(package, package.replace("-", "_")).encode()
    statement = re.compile(rb'(?m)(?:^|[;:"])[ \t]*(?:import +(?:[\w. ]+, *)*|from +)%b\b' % module)
    sources = (project.sources[path] for path in paths)
    return any(module.removesuffix(b"s?") in source and statement.search(source) for source in sources)


def declaring(manifest: Manifest, packages: Collection[str]) -> bytes | None:
    """The file with an entry for each package in front of `openai`'s; None if its form is not one that we write."""
    for cell, text in manifest.texts.items():
        for found in manifest.found[cell]:
            if found.name == "openai" and (insertion := _insertion(manifest, text, found)):
                at, template = insertion
                return manifest.with_texts({cell: text[:at] + "".join(map(template.format, packages)) + text[at:]})
    return None


def _insertion(manifest: Manifest, text: str, found: Declaration) -> tuple[int, str] | None:
    """Where an entry goes, and its text with `{}` for the name."""
    line = text.rfind("\n", 0, found.start) + 1
    if not (entry := _ENTRY.search(text, line, found.start)):
        return None
    at, quote, lead = entry.start(), entry["quote"], text[line : entry.start()].lstrip("\ufeff")
    newline = "\r\n" if "\r\n" in text else "\n"
    is_first = not lead.strip("# \t")
    if manifest.finder is in_commands:
        return at, "{} "
    if "=" in entry["key"]:
        return (at, f'{{}} = "*"{newline}{lead}') if is_first else None
    if not quote or lead.strip() == "-":
        is_a_line = is_first or lead.strip() == "-"
        return (at, f"{{}}{newline}{lead}") if is_a_line else None
    if is_first:
        return at, f"{quote}{{}}{quote},{newline}{lead}"
    return (at, f"{quote}{{}}{quote}, ") if lead.rstrip().endswith(("[", ",")) else None
