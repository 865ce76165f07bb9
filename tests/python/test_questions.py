"""The contract of the two flow questions. `made()` makes the value, and `seen(...)` is given it."""

import ast
from pathlib import Path

import pytest
from support.analysis import PACKAGE, calls_of, program_of, sources_of, whys

import to_responses
from to_responses.assumptions import Assumption
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap


def origins(folder, files, question=ask.origins, *path):
    return question(calls_of(program_of(folder, files), "seen")[0].args[0], *path)


def uses(folder, files):
    return ask.uses(calls_of(program_of(folder, files), "made")[0])


@pytest.fixture
def node(tmp_path):
    return calls_of(program_of(tmp_path, "made()"), "made")[0]


def test_an_answer_can_be_neither_iterated_nor_tested():
    for misuse in (list, bool, len):
        with pytest.raises(TypeError):
            misuse(Answer([1]))


def test_a_gap_makes_must_false_and_may_true(node):
    whole, partial = Answer([1, 2]), Answer([1, 2], [Gap("unknown", node)])
    assert (whole.must(lambda each: each < 3), whole.may(lambda each: each > 2)) == (True, False)
    assert (partial.must(lambda each: each < 3), partial.may(lambda each: each > 2)) == (False, True)
    assert (whole.complete(), partial.complete(), partial.where(lambda each: each == 1).only()) == ((1, 2), None, None)


def test_an_assumption_is_recorded_and_leaves_limits_and_cycles(node):
    found, made = Answer([], [Gap(why, node) for why in ("setting", "limit", "cycle")]), set()
    left = node.scope.memo.recording(made, found.assuming, Assumption.TOKEN_LIMIT, lambda gap: True)
    assert (whys(left), made) == ({"limit", "cycle"}, {Assumption.TOKEN_LIMIT})


def test_no_rule_reads_what_is_in_view_without_its_gaps():
    rules = Path(to_responses.__file__).with_name("rules").rglob("*.py")
    nodes = ((path.name, node) for path in rules for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    assert [name for name, node in nodes if isinstance(node, ast.Attribute) and node.attr == "in_view"] == []


COMPLETE = {
    "branches": ("x = 1\nif input():\n    x = 2\nseen(x)", {"1", "2"}),
    "a later assignment replaces": ("x = 1\nx = 2\nseen(x)", {"2"}),
    "callers and the default": ("def f(x=3):\n    seen(x)\nf()\nf(4)", {"3", "4"}),
    "an item added through an alias": ("a = {}\nb = a\nb['k'] = 1\nb['j'] = 2\nseen(a['k'])", {"1"}),
    "pairs given to dict": ("seen(dict([('k', 1)])['k'])", {"1"}),
    "an Enum's value": ("import enum\nclass E(enum.Enum):\n    A = 1\n    B = 2\nseen(E.A.value)", {"1"}),
    "any of an Enum's values": (
        "import enum\nclass E(enum.Enum):\n    A = 1\n    B = 2\ndef f(e: E):\n    seen(e.value)",
        {"1", "2"},
    ),
    "a decorator's fallback": (
        """
        def lenient(f):
            def wrapper(*args):
                try:
                    return f(*args)
                except ValueError:
                    return 2
            return wrapper
        @lenient
        def one():
            return 1
        seen(one())
        """,
        {"1", "2"},
    ),
    "not a sibling's argument": (
        """
        class Base:
            def __init__(self, size):
                self.size = size
        class Small(Base):
            def show(self):
                seen(self.size)
        class Large(Base):
            def __init__(self):
                super().__init__(9)
        Small(1).show(), Large()
        """,
        {"1"},
    ),
    "a value that is rebuilt from itself": (
        "class A:\n    def again(self):\n        return self\n    n = 1\n"
        "a = A()\nwhile input():\n    a = a.again()\nseen(a.n)",
        {"1"},
    ),
}


@pytest.mark.parametrize(("source", "expected"), COMPLETE.values(), ids=COMPLETE)
def test_origins_are_complete(source, expected, tmp_path):
    found = origins(tmp_path, source)
    assert (sources_of(found), whys(found)) == (expected, set())


SETTINGS = "class Settings:\n    stop = None\nsettings = Settings()\n"
INCOMPLETE = {
    "no caller": ("def f(x):\n    seen(x)", "no-callers"),
    "a name that is never bound": ("seen(x)", "unknown"),
    "only an abstract method": ("class A:\n    def f(self): ...\nseen(A().f())", "nothing"),
    "a function that is passed on": ("import lib\ndef f(x):\n    seen(x)\nf(1)\nlib.run(f)", "referenced"),
    "a library's decorator": ("import lib\n@lib.retry\ndef f(x):\n    seen(x)\nf(1)", "decorated"),
    "a hook of a library's class": (
        "import lib\nclass A(lib.Base):\n    def _run(self, x):\n        seen(x)\nA()._run(1)",
        "referenced",
    ),
    "an object that a library is given": (
        "import lib\nclass A:\n    def run(self, x):\n        seen(x)\nA().run(1)\nlib.start(A())",
        "referenced",
    ),
    "a dict that a library is given": ("import lib\nd = {'k': 1}\nlib.fill(d)\nseen(d['k'])", "passed"),
    "a dict inside one": ("import lib\nd = {'k': 1}\nlib.fill([d])\nseen(d['k'])", "passed"),
    "exec into a dict": ("d = {}\nexec(input(), d)\nseen(d.get('k'))", "passed"),
    "exec into the module": ("x = 1\nexec(input())\nseen(x)", "unknown"),
    "setattr in another file": (
        {
            "main.py": f"from tools import fill\n{SETTINGS}fill(settings)\nseen(settings.stop)",
            "tools.py": "def fill(target):\n    setattr(target, input(), 1)",
        },
        "unknown",
    ),
    "setattr on a module": (
        {"main.py": "import conf\nsetattr(conf, input(), 1)\nseen(conf.STOP)", "conf.py": "STOP = None"},
        "unknown",
    ),
    "a package's global": ({"pyproject.toml": PACKAGE, "lib/__init__.py": "STOP = None\nseen(STOP)"}, "exported"),
    "a package's field": ({"pyproject.toml": PACKAGE, "lib/__init__.py": f"{SETTINGS}seen(settings.stop)"}, "exported"),
    "a file that does not parse": (
        {"main.py": "from conf import STOP\nseen(STOP)", "conf.py": "STOP = ("},
        "unparsable",
    ),
}


@pytest.mark.parametrize(("files", "why"), INCOMPLETE.values(), ids=INCOMPLETE)
def test_origins_say_what_they_cannot_see(files, why, tmp_path):
    assert why in whys(origins(tmp_path, files))


def test_an_item_that_is_not_there_is_no_gap(tmp_path):
    assert origins(tmp_path, "x = [{'a': 1}]\nseen(x[0].get('b', 2))", ask.origins).only().node.value == 2


def test_data_from_a_library_or_a_setting_is_a_gap(tmp_path):
    found = origins(tmp_path, "import json, os\nseen(json.load(0) or os.getenv('N', '2'))", ask.values)
    assert (sources_of(found), whys(found)) == ({"'2'"}, {"third-party", "setting"})


AGENT = "class Agent:\n    def ask(self):\n        return made()\nseen(Agent().ask())\n"
RECEIVERS = {
    "a library's pool": ("import lib\npool = lib.Pool()\npool.add(Agent())\nseen(pool.lease().ask())", True),
    "a library's proxy": ("import lib\nseen(lib.Proxy(Agent()).ask())", True),
    "what pickle loads": ("import pickle\nseen(pickle.load(0).ask())", True),
    "a proxy of the project's": ("class P:\n    def __getattr__(self, name): ...\nseen(P().ask())", True),
    "a context manager's value": (
        "class M:\n    def __enter__(self):\n        return Agent()\nwith M() as a:\n    seen(a.ask())",
        True,
    ),
    "a parameter": ("def f(x):\n    seen(x.ask())", True),
    "another class": ("class B:\n    def ask(self): ...\nseen(B().ask())", False),
    "a library that never got one": ("import lib\nseen(lib.Client().ask())", False),
    "arguments that the method does not take": ("def f(x):\n    seen(x.ask(1, 2))", False),
}


@pytest.mark.parametrize(("more", "counts"), RECEIVERS.values(), ids=RECEIVERS)
def test_a_receiver_is_ruled_out_only_by_proof(more, counts, tmp_path):
    assert len(uses(tmp_path, AGENT + more).in_view) == 1 + counts


ESCAPES = {
    "no caller": ("def f():\n    return made()", "no-callers"),
    "an unknown object": ("def f(x):\n    x.last = made()", "stored"),
    "a retry's predicate": (
        "import tenacity as t\nWHEN = t.retry_if_result(bool)\n@t.retry(retry=WHEN)\ndef f():\n    return made()\nf()",
        "decorated",
    ),
    "a wrapper that reads it": (
        "def d(f):\n    def w():\n        return f().text\n    return w\n@d\ndef f():\n    return made()\nf()",
        "decorated",
    ),
    "a name in a wrapped getattr": (f"{AGENT}getattr(\n    Agent(),\n    # why\n    'ask',\n)", "referenced"),
    "a pickled owner": (
        "import pickle\nclass A:\n    def __init__(self):\n        self.r = made()\npickle.dumps(A())",
        "exported",
    ),
    "a shipped record": (
        {
            "pyproject.toml": PACKAGE,
            "lib/__init__.py": "",
            "lib/a.py": "import dataclasses\n@dataclasses.dataclass\nclass R:\n    raw: object\nR(made()).raw",
        },
        "exported",
    ),
}


@pytest.mark.parametrize(("files", "why"), ESCAPES.values(), ids=ESCAPES)
def test_uses_say_where_a_value_leaves_view(files, why, tmp_path):
    assert why in whys(uses(tmp_path, files))


def test_a_retry_decorator_that_only_sees_errors_is_no_gap(tmp_path):
    source = "import tenacity as t\n@t.retry(retry=t.retry_if_exception(lambda e: 1))\n"
    source += "def f():\n    return made()\nseen(f())"
    assert sources_of(found := uses(tmp_path, source)) == {"f()"}
    assert found.gaps == ()
