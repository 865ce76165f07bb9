"""Raising the `openai` requirement wherever it governs migrated code."""

from collections.abc import Callable, Collection, Iterable, Mapping
from posixpath import dirname

from to_responses.project.requirements.conflicts import python_notices
from to_responses.project.requirements.dropped import declaring, dropped
from to_responses.project.requirements.governing import Governing, Shelf
from to_responses.project.requirements.locks import compile_command, is_compiled, is_hashed, lock_notices
from to_responses.project.requirements.manifest import Manifest, read_manifest
from to_responses.project.requirements.old_users import old_sdk_users
from to_responses.project.tree import Project


def raise_requirements(
    project: Project,
    migrated: Collection[str],
    floor: str,
    current: Mapping[str, bytes],
    with_helpers: bool = False,
    importers: Callable[[], Iterable[str]] = tuple,
) -> tuple[dict[str, bytes], list[str]]:
    """New bytes by path, and notices of what is left for the user to do.

    `migrated` are the sources whose calls move. Edits go on top of `current`, the sources as already rewritten.
    `importers` gives the files that load any of them.
    """
    if not migrated:
        return {}, []
    governing = Governing(Shelf(project, current), migrated, importers)
    unreadable = dict(governing.unreadable)
    changed: dict[str, bytes] = {}
    notices: list[str] = []
    for path, manifest in sorted(governing.manifests.items()):
        try:
            new = manifest.with_floor(floor)
            after = read_manifest(path, new, manifest.finder)
            missing = dropped(project, migrated, manifest, after, governing.manifests.values())
            obstacle = new != manifest.data and _obstacle(project, migrated, manifest, floor)
        except ValueError as error:
            unreadable[path] = str(error)
            continue
        notices += python_notices(manifest) if with_helpers else ()
        if None in manifest.constraints("openai"):
            notices.append(f"{path} names an exact source or build of openai. {_by_hand(floor)}")
        if obstacle:
            notices.append(obstacle)
            continue
        if missing and _can_edit(project, path) and not is_compiled(manifest) and not is_hashed(manifest):
            declared = declaring(after, missing)
            new, missing = (declared, []) if declared else (new, missing)
        notices += [f"The code imports {name}, which came with the old openai. Add it to {path}." for name in missing]
        if new != manifest.data:
            changed[path] = new
            if is_compiled(manifest):
                notices.append(f"{path} is generated. Run `{compile_command(manifest)}` to refresh its other pins.")
    notices += [f"{path} cannot be read ({cause}). {_by_hand(floor)}" for path, cause in sorted(unreadable.items())]
    return changed, [*lock_notices(project, governing.folders, changed, floor), *notices]


def _obstacle(project: Project, migrated: Collection[str], manifest: Manifest, floor: str) -> str | None:
    """Why a file that allows too old an SDK must not be edited."""
    path = manifest.path
    if is_hashed(manifest):
        return f"{path} pins openai by hash, and the migrated code needs {floor}. Run `{compile_command(manifest)}`."
    if not _can_edit(project, path):
        return f"{path} allows an older openai, but is excluded, ignored or a link. {_by_hand(floor)}"
    if user := _old_sdk_user(project, migrated, manifest):
        return f"{path} keeps openai below 1.0, which {user} needs. {_by_hand(floor)}"
    return None


def _can_edit(project: Project, path: str) -> bool:
    return project.writable(path) and not (project.root / path).is_symlink()


def _old_sdk_user(project: Project, migrated: Collection[str], manifest: Manifest) -> str | None:
    """A file that a pre-1.0 pin is there for, when the migrated code that shares the pin was never written for it."""
    if not manifest.allows_old_sdk:
        return None
    users = old_sdk_users(project, dirname(manifest.path))
    if manifest.path in migrated or not set(users).isdisjoint(migrated):
        return None
    return next(iter(users), None)


def _by_hand(floor: str) -> str:
    return f'Make sure that the migrated code gets openai {floor} or later: `pip install "openai>={floor}"`.'
