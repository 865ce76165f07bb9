import os
import sys

import pytest

pytest.register_assert_rewrite("support")

from support.runner import Runner  # noqa: E402

from to_responses.standin.server import StandIn  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--update-fixtures", action="store_true", help="rewrite each fixture's after/ from the tool")


@pytest.fixture(scope="session")
def standin():
    with StandIn() as server:
        yield server


@pytest.fixture(scope="session")
def runner(standin):
    """Runs programs on the installed SDK."""
    with Runner(standin, sys.executable) as started:
        yield started


@pytest.fixture(scope="session")
def floor_runner(standin):
    """Runs programs on the oldest SDK that migrated code supports."""
    python = os.environ.get("TO_RESPONSES_FLOOR_PYTHON")
    if not python:
        pytest.skip("TO_RESPONSES_FLOOR_PYTHON does not name an interpreter with openai 1.109.1")
    with Runner(standin, python) as started:
        yield started


@pytest.fixture(params=["runner", "floor_runner"], ids=["newest", "floor"])
def each_runner(request):
    return request.getfixturevalue(request.param)
