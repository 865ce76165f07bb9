"""What the `fakes` command gives: builders for tests, and recordings of Chat as Responses would have answered."""

from importlib.resources import files

MODULE_NAME = "responses_fakes.py"


def builders() -> bytes:
    return files("to_responses.helpers").joinpath("fakes.py").read_bytes()
