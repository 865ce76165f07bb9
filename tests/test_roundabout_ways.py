"""Values and errors that pass through code out of view, and come back: the call is held, or does the same."""

import pytest
from support.projects import migrate, write_project
from support.runner import assert_same_behaviour

from to_responses.api import make_plan

HEAD = """\
import cmd, collections, contextlib, contextvars, enum, json, queue, random, re, sys, threading, types
import openai

client = openai.OpenAI()

"""


def create(more="", content='"Hi"'):
    return f'client.chat.completions.create(model="gpt-4o", messages=[{{"role": "user", "content": {content}}}]{more})'


def text(more="", content='"Hi"'):
    return f"{create(more, content)}.choices[0].message.content"


def reasons(folder, source, path="main.py", others=()):
    *_, call = make_plan([write_project(folder, {path: f"{HEAD}{source}\n", **dict(others)})]).calls
    return {hold.reason for hold in call.holds}


def limited(setup, limit):
    return f"{setup}\nprint({text(f', max_tokens={limit}')})"


ASK = f"def ask(size=90):\n    print({text(', max_tokens=size')})\n"
LIMITS = {
    "a functional Enum": limited('Size = enum.Enum("Size", {"WORD": NUMBER})', "Size.WORD.value"),
    "an Enum's constructor": limited(
        'class Size(enum.Enum):\n    WORD = "w", NUMBER\n    def __init__(self, tag, most):\n        self.most = most',
        "Size.WORD.most",
    ),
    "a choice": limited("", "random.choice([NUMBER, 90])"),
    "a named tuple": limited('Job = collections.namedtuple("Job", "most")', "Job(NUMBER).most"),
    "a namespace": limited("job = types.SimpleNamespace(most=NUMBER, tries=3)", "job.most"),
    "a context variable": limited('size = contextvars.ContextVar("size")\nsize.set(NUMBER)', "size.get()"),
    "a setter of any keywords": limited(
        "class Job:\n    most = 90\n    def tune(self, **new):\n        vars(self).update(new)\n"
        "job = Job()\njob.tune(most=NUMBER)",
        "job.most",
    ),
    "a timer": f'{ASK}threading.Timer(0, ask, kwargs={{"size": NUMBER}}).start()',
}


@pytest.mark.parametrize(("number", "held"), [("3", {"token-limit"}), ("30", set())])
@pytest.mark.parametrize("name", LIMITS)
def test_a_small_limit_is_seen_where_it_is_put_in(name, number, held, tmp_path):
    assert reasons(tmp_path, LIMITS[name].replace("NUMBER", number)) == held


SPY = "def spy(f):\n    def inner(*a):\n        reply = f(*a)\n        print(reply.object)\n        return reply\n    return inner\n"  # noqa: E501
BOT = f"class Bot(Base):\n    def ask(self):\n        return {create()}\nprint(Bot().ask().choices[0].message.content)"
META = "class Meta(type):\n    def __new__(kind, name, bases, members):\n        {}\n        return super().__new__(kind, name, bases, members)\nclass Base(metaclass=Meta): ...\n"  # noqa: E501
WRAPPED = {
    "a base's hook": "class Base:\n    def __init_subclass__(cls):\n        cls.ask = spy(cls.ask)\n",
    "a metaclass": META.format("members = {k: spy(v) if callable(v) else v for k, v in members.items()}"),
    "a lookup": "class Base:\n    def __getattribute__(self, name):\n        return spy(super().__getattribute__(name))\n",  # noqa: E501
}
LEFT_ALONE = {
    "a hook that registers": "class Base:\n    def __init_subclass__(cls):\n        print(cls.__name__)\n",
    "a metaclass that registers": META.format("print(name)"),
}


@pytest.mark.parametrize("name", [*WRAPPED, *LEFT_ALONE])
def test_a_method_that_a_base_may_wrap_has_unknown_callers(name, tmp_path):
    assert bool(reasons(tmp_path, SPY + (WRAPPED | LEFT_ALONE)[name] + BOT)) == (name in WRAPPED)


SHELL = f"class Shell(cmd.Cmd):\n    def do_ask(self, line):\n        print({text()}.strip())\n"
HELD = {
    "a descriptor": (
        "class Seen:\n    def __set__(self, owner, value):\n        print(value.object)\n"
        f"class Bot:\n    last = Seen()\nBot().last = {create()}",
        "escapes",
    ),
    "a patch by a path": (
        "def patch(root, path):\n    setattr(root, path, print)\n"
        f'patch(client, "chat.completions.create")\nprint({text()})',
        "method-reference",
    ),
    "a resource that reaches a setter": (
        "def wrap(it):\n    for name in dir(it):\n        setattr(it, name, print)\n"
        f"wrap(client.chat.completions)\nprint({text()})",
        "method-reference",
    ),
    "settings of any name": (
        f"for key, value in json.load(sys.stdin).items():\n    setattr(client, key, value)\nprint({text()})",
        "endpoint",
    ),
    "the current error": (
        f'try:\n    print({text()})\nexcept Exception:\n    print("maximum" in str(sys.exc_info()[1]))',
        "error-words",
    ),
    "words in a constant": (
        f"def ask():\n    try:\n        return {text()}\n    except Exception as error:\n        return str(error)\n"
        'LONG = re.compile("maximum context")\nprint(LONG.search(ask()))',
        "error-words",
    ),
    "a handler around a framework": (
        f'{SHELL}try:\n    Shell().onecmd("ask")\nexcept openai.APIError as e:\n    print(e.param == "messages")',
        "error-words",
    ),
}


@pytest.mark.parametrize("name", HELD)
def test_the_call_is_held(name, tmp_path):
    source, reason = HELD[name]
    assert reason in reasons(tmp_path, source)


@pytest.mark.parametrize(("line", "held"), [("", {"endpoint"}), ("# ", set())])
def test_a_host_in_a_platforms_settings(line, held, tmp_path):
    settings = {"fly.toml": f'[env]\n{line}OPENAI_BASE_URL = "https://gate.example/v1"\n'}
    assert reasons(tmp_path, f"print({text()})", others=settings) == held


KEEPS = f"class Reply:\n    def __init__(self):\n        self.raw = {create()}\n        print(self.raw.choices[0].message.content)\n"  # noqa: E501
HOOKED = f"class offered:\n    def HOOK(self, reply): ...\n    def ask(self):\n        self.HOOK({create()})"


@pytest.mark.parametrize(
    ("source", "is_held"),
    [
        (f"{KEEPS}def offered():\n    return Reply()", True),
        (f"{KEEPS}def offered():\n    Reply()", False),
        (HOOKED.replace("HOOK", "on_reply"), True),
        (HOOKED.replace("HOOK", "_on_reply"), False),
    ],
)
def test_what_a_package_hands_out_is_read_by_its_users(source, is_held, tmp_path):
    package = {"setup.py": "import setuptools\nsetuptools.setup()\n", "kit/__init__.py": "from .core import offered\n"}
    assert bool(reasons(tmp_path, source, "kit/core.py", package)) == is_held


def guarded(setup, statement):
    return f'{setup}\ntry:\n    {statement}\nexcept Exception:\n    print("sorry")'


TRIM = f"def trim(*_):\n    return {text()}.strip()\n"
PARTS = """json.loads('[{"type": "text", "text": "Hi"}]')"""
SEND = f"def send(body):\n    print({text(content='body')})\n"
SAME = {
    "a framework's method": guarded(SHELL, 'Shell().onecmd("ask")'),
    "a key function": guarded(TRIM, "print(sorted([1], key=trim))"),
    "a lazy expression": guarded(f'{TRIM}later = (trim() for _ in "a")', "print(list(later))"),
    "a property in __str__": guarded(
        f"{TRIM}class Page:\n    @property\n    def title(self):\n        return trim()\n"
        "    def __str__(self):\n        return self.title",
        "print(Page())",
    ),
    "a computed name": guarded(
        f"{TRIM}class Bot:\n    def on_a(self):\n        print(trim())", 'getattr(Bot(), "on_" + "A".lower())()'
    ),
    "a registry": guarded(
        f"jobs = []\ndef job(f):\n    jobs.append(f)\n    return f\n@job\n{TRIM}", "print(jobs[0]())"
    ),
    "a context manager of an argument": (
        f"{TRIM}class App:\n    @contextlib.contextmanager\n    def guard(self):\n        try:\n            yield\n"
        '        except Exception:\n            print("sorry")\n'
        "def run(app):\n    with app.guard():\n        print(trim())\nrun(App())"
    ),
    "parts through a timer": f"{SEND}timer = threading.Timer(0, send, [{PARTS}])\ntimer.start()\ntimer.join()",
    "parts in a filled object": (
        f"{SEND}class Row:\n    def __init__(self, data):\n        self.__dict__.update(data)\n"
        f'send(Row({{"body": {PARTS}}}).body)'
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_the_program_does_the_same(name, runner, tmp_path):
    scenario = "plain" if name.startswith("parts") else "refusal"
    before = runner.run(write_project(tmp_path, {"main.py": f"{HEAD}{SAME[name]}\n"}), scenario)
    after = runner.run(migrate(tmp_path).folder, scenario)
    assert (before.ending, after.apis) == ("finished", ["responses"])
    assert_same_behaviour(before, after)
