import pytest

from to_responses.api import make_plan

CALL = """\
from openai import OpenAI

client = OpenAI()
reply = client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]%s)
print(reply.choices[0].message.content)
"""
APP, APP_FOR_2_8 = CALL % "", CALL % ', prompt_cache_retention="24h"'
PINNED = {"app.py": APP, "requirements.txt": "openai==1.12.0\n"}
POETRY_LOCK = '[[package]]\nname = "kit"\nversion = "1.0"\n[package.dependencies]\nopenai = %s\n'
METADATA = ".venv/lib/python3.12/site-packages/my_kit-1.0.dist-info/METADATA"


def pins(text, app=APP):
    return {"app.py": app, "requirements.txt": text}


def changed(plan):
    return {each.path: each.new for each in plan.patch().changes}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (pins("openai==1.97.0\nmem0ai==0.1.117"), "pins mem0ai ==0.1.117, which needs openai <1.100"),
        (pins("litellm==1.69.2"), "pins litellm ==1.69.2"),
        (pins("openai==0.28\ngoogletrans==4.0.0-rc1"), "pins googletrans ==4.0.0-rc1, which needs openai <1"),
        (pins("openai\nlangfuse~=2.55.0"), "pins langfuse"),
        (pins("openai==1.3.0\ntyping_extensions==4.8.0"), "openai 1.109.1 needs 4.11"),
        (pins("openai==1.99.9\nlangchain-openai==0.3.30", APP_FOR_2_8), "this call needs 2.8.0"),
        ({**PINNED, "poetry.lock": POETRY_LOCK % '">=1.1,<1.50"'}, "poetry.lock locks kit 1.0"),
        ({**PINNED, "pdm.lock": '[[package]]\nname="kit"\nversion="1"\ndependencies=["openai<1.50"]'}, "locks kit 1"),
        ({**pins("openai==1.12\nMy-Kit==1.0"), METADATA: "Requires-Dist: openai (<1.20)\n"}, "pins my-kit"),
        ({**pins("openai==1.12\nmy-kit==1.0"), METADATA: "Requires-Dist: typing_extensions<4.6\n"}, "needs 4.11"),
        ({**PINNED, "poetry.lock": POETRY_LOCK % '"*"\nhttpx = "0.13.3"'}, "kit 1.0, which needs httpx 0.13.3"),
        ({**pins("openai==2.1", APP_FOR_2_8), ".python-version": "3.8.18\n"}, ".python-version allows Python 3.8"),
        ({**pins("openai"), "runtime.txt": "python-3.7.9"}, "runtime.txt allows Python 3.7"),
        ({**PINNED, "pyproject.toml": '[tool.uv]\nexclude-newer = "2025-03-01"'}, "exclude-newer to 2025-03-01"),
        ({**PINNED, "uv.toml": 'exclude-newer = "2025-03-01"'}, "uv.toml sets exclude-newer to 2025-03-01"),
        ({**PINNED, "Dockerfile": "FROM python:3.7-slim"}, "Dockerfile allows Python 3.7"),
        ({**pins("openai==2.1", APP_FOR_2_8), "pyproject.toml": '[project]\nrequires-python = ">=3.8"'}, "needs 3.9"),
        ({**PINNED, "jobs/a.py": "def f(c):\n    c.beta.vector_stores.list()"}, "uses beta.vector_stores"),
        ({**PINNED, "a.py": "from openai.types.beta.threads import ThreadMessage"}, "ThreadMessage"),
        (
            {**PINNED, "a.py": "import openai\nm = openai.OpenAI().beta.threads.messages\nm.create('t', file_ids=[])"},
            "file_ids= of beta.threads.messages.create",
        ),
    ],
)
def test_what_the_raised_sdk_breaks_holds_until_accepted(make, files, cause):
    make(files)
    plan = make_plan([])
    [hold] = plan.calls[0].holds
    assert hold.decision == "sdk-upgrade"
    assert cause in hold.message
    assert "requirements.txt" not in changed(plan)
    accepted = make_plan([], accept=["sdk-upgrade"])
    assert b"responses.create" in changed(accepted)["app.py"]
    assert any(cause in notice for notice in accepted.patch().notices)


@pytest.mark.parametrize(
    "files",
    [
        pins("openai==1.12\nlangchain-openai==0.3.30\nhttpx>=0.1\nanyio~=3.1\nlitellm>=1.69\nlangfuse==2.60.10"),
        pins("openai==1.109.1\nlitellm==1.69.2"),
        pins("openai==1.x\nhttpx==0.x"),
        {**PINNED, "poetry.lock": POETRY_LOCK % '{version = "<1.50", optional = true}'},
        {**PINNED, "poetry.lock": "[[package"},
        {**PINNED, "pyproject.toml": '[tool.uv]\nexclude-newer = "2025-10-01T00:00:00Z"'},
        {**PINNED, "poetry.lock": POETRY_LOCK % '"^1"\nanyio = {version = "<3", markers = "python_version < \'3.7\'"}'},
        {**PINNED, "poetry.lock": POETRY_LOCK % '"^1"\npydantic = [{version = "<1.9"}, {version = ">=2"}]'},
        {**PINNED, ".python-version": "3.11\n", "runtime.txt": "python-3.10.4"},
        {**pins("openai==1.12\nmy-kit==2.0"), METADATA: "Requires-Dist: openai<1.20\n"},
        {**pins("openai>=1.60"), "setup.py": "setup(python_requires='>=3.6')"},
        {**PINNED, "b/requirements.txt": "openai==1.12\nhttpx==0.20", "b/a.py": "client.beta.vector_stores.list()"},
        {**PINNED, "a.py": "client.vector_stores.create(file_ids=[])\nclient.beta.threads.create()"},
        {**PINNED, "a.py": "try:\n    from openai.types.beta import VectorStore\nexcept ImportError:\n    pass"},
    ],
)
def test_what_the_raised_sdk_leaves_working_holds_nothing(make, files):
    make(files)
    assert not make_plan([]).calls[0].holds


def test_a_requirement_is_not_raised_to_3_by_default(make):
    call = 'client.chat.completions.parse(model="gpt-5.4", messages=[], response_format=Item)'
    app = "import openai, pydantic, tqdm\nclient = openai.OpenAI()\nclass Item(pydantic.BaseModel):\n    name: str\n"
    make(pins("openai==2.9.0\n", f"{app}print({call}.choices[0].message.parsed)\n"))
    assert [hold.decision for hold in make_plan([]).calls[0].holds] == ["sdk-upgrade"]
    assert changed(make_plan([], accept=["sdk-upgrade"]))["requirements.txt"] == b"tqdm\nopenai==3.14.1\n"


def test_each_subproject_gets_its_own_floor(make):
    make({"a/app.py": APP, "b/app.py": APP_FOR_2_8, **{f"{name}/requirements.txt": "openai==1.12" for name in "ab"}})
    new = changed(make_plan([]))
    assert (new["a/requirements.txt"], new["b/requirements.txt"]) == (b"openai==1.109.1", b"openai==2.8.0")


@pytest.mark.parametrize(
    ("other", "is_held"),
    [
        ("from llama_index import VectorStoreIndex", True),
        ("from chromadb.utils.embedding_functions import OpenAIEmbeddingFunction", True),
        ("from chromadb import Client", False),
    ],
)
def test_a_library_that_calls_the_old_sdk_keeps_its_pin(make, other, is_held):
    app = 'import openai\nprint(openai.ChatCompletion.create(model="gpt-4o", messages=[]).id)\n'
    make({**pins("openai==0.28.1\n", app), "index.py": other})
    plan = make_plan([])
    assert [hold.reason for hold in plan.calls[0].holds] == ["old-sdk"] * is_held
    assert ("requirements.txt" in changed(plan)) != is_held
