"""Programs are run with tracing, and each read that happens must be in the analysis's answer, unless that has a gap."""

import json
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from support.analysis import calls_of, line_of, program_of
from support.cases import MOVING_CASES
from support.projects import read_project

from to_responses.api import make_plan
from to_responses.python.flow import ask
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import passed_to

# Each takes a value in `x`, and leaves it in `y`.
WAYS = {
    "name": "y = x",
    "unpacking": "_, (y, *_) = 0, [x, 1]",
    "conditional": "y = None if not x else x or 0",
    "list": "items = []\nalias = items\nalias += [x]\ny = sorted(items)[-1]",
    "dict": "d = {}\nd.setdefault('k', []).append(x)\n(y,) = {**d}['k']",
    "pairs": "y = dict(zip('k', [x]))['k']",
    "comprehension": "y = next(v for _, v in enumerate({k: x for k in 'a'}.values()))",
    "generator": "def g(v):\n    yield from [v]\nfor y in g(x):\n    pass",
    "closure": "def outer(v):\n    return lambda: v\ny = outer(x)()",
    "default": "def f(v=x):\n    return v\ny = f()",
    "star arguments": "def f(*a, **k):\n    return g(*a, **k)\ndef g(one, two):\n    return two\ny = f(0, two=x)",
    "global": "def keep(v):\n    global y\n    y = v\nkeep(x)",
    "attribute": (
        "class A:\n    def __init__(s, v):\n        s.v = v\n    @property\n    def p(s):\n"
        "        return s.v\ny = A(x).p"
    ),
    "class attribute": "class A: ...\nclass B(A): ...\nA.v = x\ny = B().v",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass R:\n    v: object\ny = d.replace(R(0), v=x).v",
    "named tuple": "import typing\nclass R(typing.NamedTuple):\n    v: object\n(y,) = R(x)",
    "namespace": "import types\ny = types.SimpleNamespace(v=x).v",
    "queue": "import queue\nq = queue.Queue()\nq.put(x)\ny = q.get()",
    "object in a heap": (
        "import heapq\nclass A:\n    def f(s):\n        return x\nh = []\nheapq.heappush(h, A())\n"
        "y = heapq.heappop(h).f()"
    ),
    "future": (
        "import concurrent.futures as c\nwith c.ThreadPoolExecutor() as p:\n    y = p.submit(lambda v: v, x).result()"
    ),
    "coroutine": (
        "import asyncio\nasync def f(v):\n    return v\nasync def g():\n"
        "    return await asyncio.gather(f(x))\ny = asyncio.run(g())[0]"
    ),
    "partial": "import functools\ndef f(a, b):\n    return a\np = functools.partial(f, x)\ny = p(b=1)",
    "map": "y = list(map(lambda v: v, [x]))[0]",
    "context manager": (
        "import contextlib\n@contextlib.contextmanager\ndef m(v):\n    yield v\nwith m(x) as y:\n    pass"
    ),
    "enter": "class M:\n    def __enter__(s):\n        return x\n    def __exit__(*_): ...\nwith M() as y:\n    pass",
    "decorator": "def d(f):\n    def w(*a):\n        return f(*a)\n    return w\n@d\ndef f(v):\n    return v\ny = f(x)",
    "proxy": (
        "class A:\n    def f(s):\n        return x\nclass P:\n    def __getattr__(s, n):\n"
        "        return getattr(A(), n)\ny = P().f()"
    ),
    "getattr": "class A:\n    def f(s):\n        return x\nA().f()\ny = getattr(A(), 'F'.lower())()",
    "exception": "try:\n    raise ValueError(x)\nexcept ValueError as e:\n    y = e.args[0]",
    "match": "match [x]:\n    case [y]:\n        pass",
}
TRACED = """
import sys
reads = []
class Traced:
    def __getattr__(self, name):
        frame = sys._getframe(1)
        reads.append([frame.f_globals["__name__"].rpartition(".")[2] + ".py", frame.f_lineno])
def made():
    return Traced()
"""
RUN_ALL = """
import importlib, json, sys, traced
found = {}
for name in sys.argv[1:]:
    traced.reads.clear()
    importlib.import_module(f"{name}.last")
    found[name] = list(traced.reads)
print(json.dumps(found))
"""


def composed(first, second):
    """One way in each of two files, and a read in a third."""
    return {
        "first.py": f"from traced import made\nx = made()\n{WAYS[first]}\n",
        "second.py": f"from .first import y as x\n{WAYS[second]}\n",
        "last.py": "from . import second\nsecond.y.choices\n",
    }


def test_a_value_that_is_read_is_followed_there_or_lost_in_sight(tmp_path):
    pairs = {f"p{index}": pair for index, pair in enumerate(product(WAYS, WAYS))}
    programs = {name: program_of(tmp_path / name, composed(*pair)) for name, pair in pairs.items()}
    (tmp_path / "traced.py").write_text(TRACED)
    observed = json.loads(subprocess.check_output([sys.executable, "-B", "-c", RUN_ALL, *pairs], cwd=tmp_path))
    missed, followed = [], 0
    for name, program in programs.items():
        assert ["last.py", 2] in observed[name], pairs[name]
        (made,), (read,) = calls_of(program, "made"), program.module("last.py").attributes["choices"]
        trail, back = ask.uses(made), ask.origins_until(read.value, {made})
        is_reached = trail.example(lambda use, read=read: use.node is read.value and not use.path) is not None
        # A use other than a plain read or test is one that no rule understands, so it stands for a gap.
        if not is_reached and not trail.may(lambda use: use.path or passed_to(use.node) or _is_matched(use.node)):
            missed.append(("forward", *pairs[name]))
        if not back.may(lambda origin: origin.kind in ("stop", "external")):
            missed.append(("backward", *pairs[name]))
        followed += is_reached and not trail.gaps
    assert missed == []
    assert followed > len(pairs) / 3


def _is_matched(node):
    return getattr(parent(node), "subject", None) is node


def is_followed_whole(case):
    """A result is not followed if its call stays, or past the place where a helper gives it Chat's shape again."""
    converts = any(re.search(rb"= chat_|\(chat_|def chat_(?!tool)", each) for each in read_project(case.after).values())
    return not case.held and "kept" not in (case.outcomes or ()) and case.baseline == case.before and not converts


@pytest.mark.parametrize("case", list(filter(is_followed_whole, MOVING_CASES)), ids=str)
def test_each_read_that_a_fixture_makes_was_found(case, runner, tmp_path):
    if not all(map(runner.has, case.needs)) or not (case.before / "main.py").exists():
        pytest.skip("it is no script, or this interpreter cannot run it")
    folder = shutil.copytree(case.before, tmp_path / "project")
    runs = make_plan([folder], accept=case.accept, endpoints=case.endpoints)._runs
    found = {
        (line_of(read.node)[0], line)
        for run in runs
        for read in run.results.reads.values()
        for line in range(read.node.lineno, getattr(parent(read.node), "end_lineno", read.node.lineno) + 1)
    }
    (folder / "main.py").rename(folder / "traced_main.py")
    shutil.copy(Path(__file__).parents[1] / "support" / "tracer.py", folder / "main.py")
    observed = json.loads(runner.run(folder, case.scenarios[0]).stdout.splitlines()[-1])
    assert {tuple(each) for each in observed} - found == set()
