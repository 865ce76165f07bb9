"""Runs `traced_main.py`, and then prints where the project's own code read a field of a result that the SDK gave."""

import json
import os
import runpy
import sys

import openai

FIELDS = {"choices", "message", "delta", "usage", "tool_calls", "function", "finish_reason", "prompt_tokens", "parsed"}
reads = set()


def traced(self, name):
    frame = sys._getframe(1)
    if name in FIELDS and type(self).__module__.startswith(("openai.types.chat", "openai.types.completion_usage")):
        path = os.path.relpath(frame.f_code.co_filename)
        if os.path.isfile(path) and not path.startswith("..") and "test" not in path:
            reads.add((path.replace("traced_main", "main"), frame.f_lineno))
    return object.__getattribute__(self, name)


openai.BaseModel.__getattribute__ = traced
try:
    runpy.run_path("traced_main.py", run_name="__main__")
finally:
    print(f"\n{json.dumps(sorted(reads))}")
