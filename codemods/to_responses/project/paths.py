"""Paths within a project, which are posix paths from its root. The root itself is the empty string."""


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the root."""
    found = []
    while path:
        path = path.rpartition("/")[0]
        found.append(path)
    return found or [""]


def is_under(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")
