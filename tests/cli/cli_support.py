"""Hand-made results for the renderers, and small projects for the real command."""

import io
import os
import subprocess
import sys
from dataclasses import replace

from rich.console import Console

from to_responses.model import Call, Flow, Hold, Position

SEED = Hold("seed", "Responses has no seed.", "seed")
STOP = Hold("stop", "Responses has no stop.", "stop")
COMMAND = [sys.executable, "-m", "to_responses_cli"]
MARKER = "TODO(to-responses)"


def call(path="app.py", line=1, function="ask", *, outcome="auto", stage="text", holds=(), cell=0):
    return Call(Position(path, cell, line), function, "manual" if holds else outcome, stage, tuple(holds))


def flow(*calls, differences=()):
    return Flow(
        tuple(replace(each, differences=differences) if differences else each for each in calls),
        calls[0].stage,
        differences,
    )


def shown(show, *args, **console_options):
    console = Console(file=io.StringIO(), **{"width": 80, "force_terminal": False} | console_options)
    show(console, *args)
    return console.file.getvalue()


def program(**functions):
    """A module with a function for each keyword, whose value is the extra arguments of its Chat call."""
    source = "from openai import OpenAI\n\nclient = OpenAI()\n"
    for name, extra in functions.items():
        source += f"""

def {name}():
    response = client.chat.completions.create(model="gpt-4o", messages=[{{"role": "user", "content": "{name}"}}]{extra})
    print(response.choices[0].message.content)
"""
    return source


def environment(**extra):
    colour = ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE", "TO_RESPONSES_DEBUG")
    inherited = {name: value for name, value in os.environ.items() if name not in colour}
    return inherited | {"TERM": "xterm", "COLUMNS": "80", "PYTHONUTF8": "1"} | extra


def run(folder, *args, answers="", command=COMMAND, **variables):
    return subprocess.run(
        [*command, *args],
        cwd=folder,
        input=answers,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env=environment(**variables),
    )


def run_on_terminal(folder, *args, **variables):
    """Everything that the command writes when both of its streams are a terminal."""
    reader, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, *args], cwd=folder, stdout=terminal, stderr=terminal, env=environment(**variables)
    ):
        os.close(terminal)
        output = b""
        try:
            while chunk := os.read(reader, 65536):
                output += chunk
        except OSError:  # Linux reports the end of a terminal's output as an error.
            pass
    os.close(reader)
    return output.decode()
