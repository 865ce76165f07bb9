"""The code that still needs an SDK from before 1.0."""

import re
from posixpath import dirname

from to_responses.project.paths import folders_above
from to_responses.project.requirements.declarations import finder_for
from to_responses.project.tree import Project

_OLD_SDK = re.compile(rb"openai\.(?:(?:(?:Chat)?Completion|Embedding|Image|Moderation)\.a?create|Audio\.|error\b)")


def uses_old_sdk(project: Project, path: str) -> bool:
    return bool(_OLD_SDK.search(project.sources.get(path, b"")))


def old_sdk_users(project: Project, folder: str) -> list[str]:
    """The files under a folder that use it."""
    prefix = f"{folder}/" if folder else ""
    return [path for path, data in project.sources.items() if path.startswith(prefix) and _OLD_SDK.search(data)]


def sharing_the_sdk(project: Project, source: str) -> list[str]:
    """The files that use it, and get it from the same folder's requirements as `source` does."""

    def home(path: str) -> str | None:
        above = folders_above(path)
        manifests = [each for each in project.others if each.rpartition("/")[0] in above and finder_for(each)]
        declaring = [dirname(each) for each in manifests if b"openai" in project.read(each).replace(b"\0", b"")]
        return max(declaring, key=len, default=None)

    folder = home(source)
    return [] if folder is None else [path for path in old_sdk_users(project, folder) if home(path) == folder]
