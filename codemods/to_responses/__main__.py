"""`python -m to_responses` starts the distribution's console script, which the library itself never imports."""

import sys

if __name__ == "__main__":
    # `python -m` puts the current folder first on the path, where a project's own `typer.py` would be imported.
    if not sys.flags.safe_path:
        del sys.path[0]

    from importlib.metadata import distribution

    distribution("to-responses").entry_points["to-responses"].load()()
