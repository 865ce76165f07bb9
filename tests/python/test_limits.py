"""Each limit is met by a program of size N without a gap, and passed by one of size N + 1 with a gap of its own."""

import pytest
from support.analysis import calls_of, program_of, whys

from to_responses.api import make_plan
from to_responses.python import limits
from to_responses.python.flow import ask
from to_responses.test_doubles.find.contained import Contained


def many(count, source):
    return {f"user{number}.py": source.replace("#", str(number)) for number in range(count)}


def relay(count, first, last):
    """A value that goes through so many files in all."""
    files = {f"step{number}.py": f"from step{number - 1} import x" for number in range(1, count - 1)}
    return {"step0.py": first, **files, "main.py": f"from step{count - 2} import x\n{last}"}


def nested(count):
    """To know the callee, each search must find out what the next function is given."""
    steps = "".join(f"def f{each}(g):\n    return g.a\n" for each in range(count - 1))
    chain = "".join(f"f{each}(" for each in range(count - 1))
    return f"class A:\n    def __init__(self):\n        self.a = self\n{steps}seen({chain}A(){')' * (count - 1)})"


def backward(program):
    return ask.origins(calls_of(program, "seen")[0].args[0])


def receiver(program):
    return ask.objects(calls_of(program, "seen")[0].args[0])


def forward(program):
    return ask.uses(calls_of(program, "made")[0])


METHOD = "class A:\n    def f(self):\n        return made()\nA().f()"
FIELD = "class A:\n    def __init__(self):\n        self.r = made()\n"
SETTING = "class A:\n    x = 1\nseen(A().x)"
COPIES = "import dataclasses as d\n@d.dataclass\nclass A:\n    x: object\nseen(d.replace(A(1), x=2) and A(1).x)"
TAKES = "class A:\n    def __init__(self, x):\n        seen(x)\n"

CASES = {
    "NESTED_SEARCHES": (4, backward, nested),
    "PATH_LENGTH": (3, forward, lambda n: f"x = {'[' * n}made(){']' * n}"),
    "PATHS_PER_NODE": (3, forward, lambda n: f"x = made()\nd = dict({', '.join(f'k{i}=x' for i in range(n))})"),
    "NAME_LENGTH": (3, backward, lambda n: f"import lib\nseen(lib{'.a' * n})"),
    "RECEIVER_STEPS": (6, receiver, lambda n: f"seen({'(y := ' * (n - 2)}1{')' * (n - 2)})"),
    "SOURCE_FILES": (3, backward, lambda n: relay(n, "x = 1", "seen(x)")),
    "DATA_FILES": (3, forward, lambda n: relay(n, "x = made()", "x")),
    "SEARCH_BYTES": (
        300,
        forward,
        lambda n: {
            "main.py": "x = made()",
            **many(2, "from main import x".ljust(100)),
            "last.py": "from main import x".ljust(n - 200),
        },
    ),
    "SWEEP_BYTES": (200, backward, lambda n: COPIES.ljust(n)),
    "CALLER_FILES": (3, forward, lambda n: {"main.py": METHOD, **many(n - 1, "import main\nmain.A().f()")}),
    "READER_FILES": (3, forward, lambda n: {"main.py": FIELD, **many(n, "import main\nmain.A().r")}),
    "WRITER_FILES": (3, backward, lambda n: {"main.py": SETTING, **many(n, "import main\nmain.A().x = #")}),
    "IMPORTER_FILES": (3, forward, lambda n: {"main.py": "x = made()", **many(n, "from main import x")}),
    "MODULE_USERS": (3, backward, lambda n: {"main.py": "x = 1\nseen(x)", **many(n, "import main")}),
    "CLASS_IMPORTER_FILES": (3, backward, lambda n: {"main.py": TAKES, **many(n, "from main import A\nA(#)")}),
    "SUBCLASSES": (3, backward, lambda n: TAKES + "".join(f"class B{i}(A): ...\nB{i}(1)\n" for i in range(n - 1))),
    "INSTANCES": (3, forward, lambda n: METHOD + "\nA()" * (n - 1)),
    "REFLECTING_FILES": (
        3,
        backward,
        lambda n: {"main.py": SETTING, **many(n, "import main\nsetattr([], input(), 1)")},
    ),
}
CALL = 'from openai import OpenAI\nr = OpenAI().chat.completions.create(model="gpt-4o", messages=[])\n'


@pytest.mark.parametrize("name", CASES)
def test_the_limit_gives_a_gap_just_past_it(name, tmp_path, monkeypatch):
    limit, question, build = CASES[name]
    monkeypatch.setattr(limits, name, limit)
    assert "limit" not in whys(question(program_of(tmp_path / "at", build(limit))))
    assert "limit" in whys(question(program_of(tmp_path / "past", build(limit + 1))))


def test_a_cycle_that_does_not_settle_in_its_rounds_is_a_gap(tmp_path, monkeypatch):
    classes = "".join(f"class C{each}:\n    def next(self):\n        return C{each + 1}()\n" for each in range(2))
    source = (
        f"{classes}class C2:\n    def next(self):\n        return self\nx = C0()\nwhile x:\n    x = x.next()\nseen(x)"
    )
    for rounds, expected in ((4, False), (3, True)):
        monkeypatch.setattr(limits, "CYCLE_ROUNDS", rounds)
        assert (
            "cycle" in whys(ask.near(calls_of(program_of(tmp_path / str(rounds), source), "seen")[0].args[0]))
        ) == expected


def test_past_the_limit_on_guesses_only_the_gap_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GUESSED_FILES", 2)
    for count, guesses in ((2, 2), (3, 0)):
        files = {"main.py": "def f(x):\n    seen(x.size)", **many(count, "import main\nclass B:\n    size = #")}
        found = backward(program_of(tmp_path / str(count), files))
        assert (len(found.in_view), whys(found)) == (guesses, {"unknown"})


def test_a_result_in_too_many_files_holds_its_call(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RESULT_FILES", 3)
    for count, reasons in ((3, []), (4, ["too-far"])):
        program_of(tmp_path / str(count), relay(count, f"{CALL}x = r", "print(x.id)"))
        assert [hold.reason for hold in make_plan([tmp_path / str(count)]).calls[0].holds] == reasons


def test_text_in_too_many_files_keeps_its_none(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_FILES", 3)
    for count, needs_helper in ((3, False), (4, True)):
        program_of(tmp_path / str(count), relay(count, f"{CALL}x = r.choices[0].message.content", "print(x or '')"))
        assert bool(make_plan([tmp_path / str(count)]).patch().helpers) == needs_helper


def test_a_client_is_not_assumed_among_too_many_that_are_built(tmp_path, monkeypatch):
    source = "from openai import OpenAI\nOpenAI()\ndef ask(c: OpenAI):\n    c.chat.completions.create(messages=[])"
    program_of(tmp_path, source)
    for limit, reasons in ((len(source), []), (len(source) - 1, ["unknown-client"])):
        monkeypatch.setattr(limits, "SWEEP_BYTES", limit)
        assert [hold.reason for hold in make_plan([tmp_path]).calls[0].holds] == reasons


def test_a_test_that_runs_too_many_functions_may_run_anything(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEST_FUNCTIONS", 3)
    for count, is_complete in ((3, True), (4, False)):
        chain = "".join(f"def f{each}():\n    f{each + 1}()\n" for each in range(count - 1))
        module = program_of(tmp_path / str(count), f"{chain}def f{count - 1}(): ...").module("main.py")
        assert Contained(module.tree.body[:1]).is_complete == is_complete


def test_every_limit_is_tested():
    by_hand = {"CYCLE_ROUNDS", "GUESSED_FILES", "RESULT_FILES", "TEXT_FILES", "TEST_FUNCTIONS"}
    assert {name for name in vars(limits) if name.isupper()} == CASES.keys() | by_hand
