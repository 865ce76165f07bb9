"""A value that comes in by an indirect way is in the answer, or the answer has a gap. The value is always 2."""

import pytest
from support.analysis import calls_of, program_of, sources_of, whys

from to_responses.python.flow import ask

INIT = "    def __init__(self, x):\n        seen(x)\n"
OPTIONS = "options = {'k': 1}\n"
WRAPPED = "@wrap\ndef f(options):\n    seen(options['k'])\nf({'k': 1})"


def wrapper(line):
    return f"def wrap(f):\n    def inner(options):\n        {line}\n        return f(options)\n    return inner\n"


WAYS = {
    "type(self)": f"class A:\n{INIT}    def other(self):\n        return type(self)(2)\nA(1).other()",
    "self.__class__": f"class A:\n{INIT}    def other(self):\n        return self.__class__(2)\nA(1).other()",
    "a base's list of subclasses": f"class B: ...\nclass A(B):\n{INIT}A(1)\nB.__subclasses__()[0](2)",
    "a base that registers subclasses": (
        "kinds = []\nclass B:\n    def __init_subclass__(cls):\n        kinds.append(cls)\n"
        f"class A(B):\n{INIT}A(1)\nkinds[0](2)"
    ),
    "a metaclass that registers classes": (
        "kinds = []\nclass M(type):\n    def __init__(cls, *more):\n        kinds.append(cls)\n"
        f"class A(metaclass=M):\n{INIT}A(1)\nkinds[0](2)"
    ),
    "a decorator that registers classes": (
        f"kinds = []\ndef add(cls):\n    kinds.append(cls)\n    return cls\n@add\nclass A:\n{INIT}A(1)\nkinds[0](2)"
    ),
    "a method that is also __call__": (
        "class A:\n    def f(self, x):\n        seen(x)\n    __call__ = f\nA().f(1)\nA()(2)"
    ),
    "a global's name with a prefix": "def do_it(x):\n    seen(x)\ndo_it(1)\nglobals()[f'do_{input()}'](2)",
    "a module that looks itself up": (
        "import sys\ndef f(x):\n    seen(x)\nf(1)\nfor name in ['f']:\n    getattr(sys.modules[__name__], name)(2)"
    ),
    "the members of a module": {
        "jobs.py": "def f(x):\n    seen(x)\nf(1)",
        "main.py": "import inspect, jobs\nfor _, job in inspect.getmembers(jobs):\n    job(2)",
    },
    "a method that is replaced": "class A:\n    def f(self):\n        return 1\na = A()\na.f = lambda: 2\nseen(a.f())",
    "a function that is replaced": {
        "jobs.py": "def f():\n    return 1\ndef run():\n    seen(f())",
        "main.py": "import jobs\njobs.f = lambda: 2\njobs.run()",
    },
    "a module that is passed to a function": {
        "config.py": "SIZE = 1",
        "main.py": "import config\ndef tune(settings):\n    settings.SIZE = 2\ntune(config)\nseen(config.SIZE)",
    },
    "an unbound method": "class A:\n    def f(self, x):\n        seen(x)\nA().f(1)\ng = A.f\ng(A(), 2)",
    "a module that is passed to a setter": {
        "config.py": "SIZE = 1",
        "tools.py": "def put(on, name):\n    setattr(on, name, 2)",
        "main.py": "import config, tools\ntools.put(config, input())\nseen(config.SIZE)",
    },
    "a module that sets itself": "import sys\nSIZE = 1\nsetattr(sys.modules[__name__], input(), 2)\nseen(SIZE)",
    "a setter at third hand": {
        "config.py": "class Config:\n    size = 1",
        "tools.py": "def put(on, name):\n    setattr(on, name, 2)",
        "loading.py": "import tools\ndef load(on):\n    tools.put(on, input())",
        "main.py": "import config, loading\nit = config.Config()\nloading.load(it)\nseen(it.size)",
    },
    "a subclass that type makes": (
        "class A:\n    x = 1\n    def f(self):\n        seen(self.x)\ntype('B', (A,), {'x': 2})"
    ),
    "a class body that fills itself": (
        "class A:\n    x = 1\n    def f(self):\n        seen(self.x)\nclass B(A):\n    locals().update(x=2)"
    ),
    "a wrapper's helper": f"def fill(options):\n    options['k'] = 2\n{wrapper('fill(options)')}{WRAPPED}",
    "a wrapper's alias": wrapper("same = options; same['k'] = 2") + WRAPPED,
    "a wrapper that appends": (wrapper("options.append(2)") + "@wrap\ndef f(options):\n    seen(options[-1])\nf([1])"),
    "a wrapper that changes what is returned": (
        "def wrap(f):\n    def inner():\n        f()['k'] = 2\n    return inner\n"
        f"{OPTIONS}@wrap\ndef f():\n    return options\nf()\nseen(options['k'])"
    ),
    "the item that max picks": f"{OPTIONS}max([options], key=len)['k'] = 2\nseen(options['k'])",
    "an item that filter picks": f"{OPTIONS}next(filter(None, [options]))['k'] = 2\nseen(options['k'])",
    "an item of a chain": (
        f"import itertools\n{OPTIONS}for each in itertools.chain([options]):\n    each['k'] = 2\nseen(options['k'])"
    ),
    "a subclass of dict": f"class D(dict): ...\n{OPTIONS}D(inner=options)['inner']['k'] = 2\nseen(options['k'])",
}


@pytest.mark.parametrize("files", WAYS.values(), ids=WAYS)
def test_a_value_is_found_or_there_is_a_gap(files, tmp_path):
    found = ask.origins(calls_of(program_of(tmp_path, files), "seen")[0].args[0])
    assert "2" in sources_of(found) or whys(found)


def test_a_computed_subclass_with_other_members_is_no_gap(tmp_path):
    source = WAYS["a subclass that type makes"].replace("'x'", "'y'")
    assert whys(ask.origins(calls_of(program_of(tmp_path, source), "seen")[0].args[0])) == set()


def test_a_wrapper_that_only_prints_an_argument_is_no_gap(tmp_path):
    found = ask.origins(calls_of(program_of(tmp_path, wrapper("print(options)") + WRAPPED), "seen")[0].args[0])
    assert (sources_of(found), whys(found)) == ({"1"}, set())


SHOWN = {
    "a printed dataclass": "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: object\nprint(A(made()))",
    "a template of locals": "def f():\n    x = made()\n    print('%(x)s' % locals())",
    "a function that is wrapped by name": {
        "jobs.py": "def f():\n    return made()\nf()",
        "spy.py": "def watch(on, name):\n    setattr(on, name, print(getattr(on, name)()))",
        "main.py": "import jobs, spy\nspy.watch(jobs, input())",
    },
}


@pytest.mark.parametrize("source", SHOWN.values(), ids=SHOWN)
def test_a_value_that_is_shown_indirectly_leaves_view(source, tmp_path):
    assert whys(ask.uses(calls_of(program_of(tmp_path, source), "made")[0]))
