import socket
import sys

import pytest
from support.projects import write_project

from to_responses.standin.server import StandIn
from to_responses.verify.copies import Copy, Tree, Version
from to_responses.verify.running import Command, Limits, Runner


@pytest.fixture
def listener():
    """A loopback address that nothing may reach."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture(scope="module")
def own_standin():
    with StandIn() as server:
        yield server


@pytest.fixture
def confined(project, tmp_path, own_standin, monkeypatch):
    """Runs `main.py`, or another command, once in a copy of the project."""
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)

    def run(source, *words, python=sys.executable, scenario="plain", seconds=60):
        write_project(project, {"main.py": source})
        command = Command(words or [python, "main.py"])
        runner = Runner(command, Copy(Tree(project), tmp_path.resolve() / "scratch"), own_standin)
        return runner.run(Version(), scenario, Limits(seconds))

    return run
