"""The version of the installed distribution."""


def installed_version() -> str:
    from importlib.metadata import version  # Slow to import, and few runs need it.

    return version("to-responses")
