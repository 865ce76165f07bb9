"""The code that still needs an SDK from before 1.0."""

import re
from posixpath import dirname

from to_responses.project.requirements.declarations import finder_for
from to_responses.project.requirements.governing import folders_above
from to_responses.project.tree import Project

_OLD_SDK = re.compile(rb"openai\.(?:(?:(?:Chat)?Completion|Embedding|Image|Moderation)\.a?create|Audio\.|error\b)")


def old_sdk_users(project: Project, beside: str = "") -> list[str]:
    """The files that use it. With `beside`, only those that get the SDK from the same folder's files as that one."""
    users = [path for path, data in project.sources.items() if _OLD_SDK.search(data)]
    if not beside:
        return users
    above = {folder for path in (beside, *users) for folder in folders_above(path)}
    manifests = [path for path in project.others if dirname(path) in above and finder_for(path)]
    declaring = {dirname(path) for path in manifests if b"openai" in project.read(path).replace(b"\0", b"")}

    def home(path: str) -> str | None:
        return next((folder for folder in folders_above(path) if folder in declaring), None)

    return [path for path in users if home(path) == home(beside) is not None]
