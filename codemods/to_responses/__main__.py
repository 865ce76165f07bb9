"""`python -m to_responses` starts the distribution's console script, which the library itself never imports."""

from importlib.metadata import distribution

if __name__ == "__main__":
    distribution("to-responses").entry_points["to-responses"].load()()
