"""Runs projects for `runner.py`: imports openai once, then forks for each folder named on standard input.

This is a script for any interpreter that has openai, from Python 3.9 on. Of ours it loads only `verify`'s guest.
"""

import ast
import asyncio
import contextlib
import gc
import importlib.util
import io
import json
import os
import runpy
import signal
import sys
import traceback
from pathlib import Path

import openai

LIBRARIES = Path(__file__).with_name("libraries")
GUEST = Path(__file__).parents[2] / "codemods/to_responses/verify/guest"
SECONDS_UNTIL_HUNG = 120


def confine(port):
    """Deliver the SDK's requests to the stand-in whatever host they name, and refuse every other connection."""
    spec = importlib.util.spec_from_file_location("guest", GUEST / "__init__.py")
    sys.modules["guest"] = importlib.util.module_from_spec(spec)
    importlib.import_module("guest.fence").fence_network(port, own_servers=tuple, note=lambda kind, value: None)
    importlib.import_module("guest.routing").Router(port).install()
    openai._base_client.INITIAL_RETRY_DELAY = 0


def skip_certificates():
    def without_certificates(initialize):
        # Nothing here speaks TLS, and loading the trust store takes longer than most programs do.
        return lambda transport, **options: initialize(transport, **{**options, "verify": False})

    http = sys.modules.get("httpx2") or sys.modules["httpx"]
    for transport in http.HTTPTransport, http.AsyncHTTPTransport:
        transport.__init__ = without_certificates(transport.__init__)


def warm_up():
    """Have the SDK do its lazy imports and build its models before the forks, so that none of them has to."""
    request = {"model": "warm-up", "messages": [{"role": "user", "content": "Hello"}]}

    async def call_asynchronously():
        async with openai.AsyncOpenAI() as client:
            await client.chat.completions.create(**request)

    asyncio.run(call_asynchronously())
    with openai.OpenAI() as client:
        client.beta.chat.completions.parse(**request)
        client.responses.parse(model="warm-up", input=request["messages"])
        list(client.chat.completions.create(**request, stream=True))
        list(client.responses.create(model="warm-up", input="Hello", stream=True))
    gc.freeze()


def run_notebook(path):
    namespace = {"__name__": "__main__"}
    loop = asyncio.new_event_loop()
    for cell in json.loads(path.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] != "code" or source.startswith("%%"):
            continue
        code = "\n".join(line for line in source.splitlines() if not line.startswith(("%", "!")))
        awaitable = eval(compile(code, path.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
        if awaitable is not None:
            loop.run_until_complete(awaitable)


def run_project(folder, environment):
    os.environ.update(environment)
    os.chdir(folder)
    sys.argv = ["main.py"]
    sys.path[:1] = [folder, os.path.join(folder, "src"), str(LIBRARIES)]
    sys.modules["to_responses"] = None  # Migrated code must run without the tool.
    stdout, stderr, ending = io.StringIO(), io.StringIO(), "finished"
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            if os.path.exists("main.ipynb"):
                run_notebook(Path("main.ipynb"))
            else:
                runpy.run_path(os.path.join(folder, "main.py"), run_name="__main__")
        except SystemExit as stop:
            ending = f"exit {stop.code}" if stop.code else "finished"
        except BaseException:
            ending = "raised"
            traceback.print_exc()
    return {"stdout": stdout.getvalue(), "stderr": stderr.getvalue(), "ending": ending}


def in_child(folder, environment):
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        try:
            signal.alarm(SECONDS_UNTIL_HUNG)
            nowhere = os.open(os.devnull, os.O_RDWR)
            os.dup2(nowhere, 0)
            os.dup2(nowhere, 1)
            with open(writer, "w") as pipe:
                json.dump(run_project(folder, environment), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        report = pipe.read()
    _, status = os.waitpid(child, 0)
    return json.loads(report) if report else {"stdout": "", "stderr": f"wait status {status}", "ending": "died"}


def main():
    confine(int(sys.argv[1]))
    skip_certificates()
    warm_up()
    for line in sys.stdin:
        command, argument = json.loads(line)
        reply = in_child(*argument) if command == "run" else importlib.util.find_spec(argument) is not None
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
