"""Runs a project through the real SDK against the stand-in, and compares two such runs."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

WORKER = Path(__file__).with_name("worker.py")


@dataclass(frozen=True)
class Run:
    """What a program did. `ending` is `finished`, `exit N`, `raised` or `died`; a traceback is in `stderr`."""

    stdout: str
    stderr: str
    ending: str
    requests: list[dict]
    apis: list[str]
    refused: list[str]


class Runner:
    """Runs projects on one interpreter, while it is entered."""

    def __init__(self, standin, python):
        self.standin = standin
        # Nothing else is inherited, so a developer's own keys and proxies never reach a program.
        environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ} | {
            "OPENAI_BASE_URL": standin.url,
            "OPENAI_API_KEY": "test-key",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
        }
        standin.play("plain")
        command = [python, WORKER, str(standin.server_port)]
        self.worker = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        # The first reply comes after the worker's warm-up, whose requests must not count towards a run.
        self.has("openai")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.worker.communicate()

    def has(self, module):
        return self.ask("has", module)

    def run(self, project, scenario="plain", **environment):
        """Run `main.py` (or `main.ipynb`) in a copy of the folder."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(project, Path(scratch, "project"))
            traffic = self.standin.play(scenario)
            report = self.ask("run", [str(folder), environment])
        return Run(
            **report,
            requests=[meaning for _, meaning in traffic.accepted],
            apis=[api for api, _ in traffic.accepted],
            refused=traffic.refused,
        )

    def ask(self, *command):
        print(json.dumps(command), file=self.worker.stdin, flush=True)
        reply = self.worker.stdout.readline()
        if not reply:
            raise RuntimeError(f"The worker on {self.worker.args[0]} stopped; see its standard error.")
        return json.loads(reply)


def meanings(run, differs=()):
    kept = [{key: value for key, value in meaning.items() if key not in differs} for meaning in run.requests]
    # Concurrent calls arrive in any order. Where order matters, it shows in the turns and the output.
    return sorted(kept, key=lambda meaning: json.dumps(meaning, sort_keys=True))


def assert_same_behaviour(before, after, differs=()):
    """`differs` names keys of a request's meaning to ignore. The class of an uncaught error is not compared."""
    assert after.refused == before.refused
    assert after.ending == before.ending != "died", before.stderr + after.stderr
    assert meanings(after, differs) == meanings(before, differs)
    assert after.stdout == before.stdout, after.stderr
