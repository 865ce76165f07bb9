"""What a call's client, host and model are taken to be, and what holds the call for it."""

import os
import textwrap

import pytest
from support.projects import migrate, write_project

from to_responses.api import make_plan, unified_diff

ASK = 'print(client.chat.completions.create(model=MODEL, messages=[{"role": "user", "content": "Hi"}]).id)\n'
GATEWAY = "https://gate.example/v1"


def app(setup="client = OpenAI()", model='"gpt-5.4"'):
    head = "import os\nimport openai\nfrom openai import AzureOpenAI, OpenAI\n"
    return f"{head}{textwrap.dedent(setup)}\n{ASK.replace('MODEL', model)}"


def plan_for(folder, main, others=(), **options):
    return make_plan([write_project(folder, {"main.py": main, **dict(others)})], **options)


def reasons(plan):
    (call,) = (each for each in plan.calls if each.position.path == "main.py")
    assert call.outcome in ("auto", "manual")
    return {hold.reason for hold in call.holds}


def said(plan):
    return unified_diff(plan.patch().changes).decode().split("\n")


def marked(plan):
    return " ".join(line.lstrip("+# ") for line in said(plan) if line.startswith("+"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env.example", f"export OPENAI_BASE_URL='{GATEWAY}' # ours\n"),
        (".env.sample", f"A=1\r\nOPENAI_BASE_URL={GATEWAY}\r\n".encode("utf-16")),
        ("deploy/prod.env.template", f"\ufeffOPENAI_BASE_URL = {GATEWAY}\n"),
        ("Dockerfile", f'FROM python\nENV A=1 \\\n    OPENAI_BASE_URL="{GATEWAY}"\nFROM scratch\n'),
        ("api.Dockerfile", f"FROM python\nENV OPENAI_BASE_URL {GATEWAY}\n"),
        ("Dockerfile", f"FROM python\nARG OPENAI_BASE_URL={GATEWAY}\nENV OPENAI_BASE_URL=$OPENAI_BASE_URL\n"),
        ("Dockerfile", f"FROM python\nCMD OPENAI_BASE_URL={GATEWAY} python main.py\n"),
        ("compose.yaml", f'services:\n  a:\n    environment: ["OPENAI_BASE_URL={GATEWAY}"]\n    ports: !reset []\n'),
        ("docker-compose.dev.yml", f"x-env: &env\n  OPENAI_BASE_URL: ${{OPENAI_BASE_URL:-{GATEWAY}}}\n"),
        ("start.sh", f'#!/bin/sh\nexport OPENAI_BASE_URL="${{OPENAI_BASE_URL:-{GATEWAY}}}"\npython main.py\n'),
        ("start.sh", f': "${{OPENAI_BASE_URL:={GATEWAY}}}"\n'),
        ("deploy/pod.yaml", f"env:\n  - name: OPENAI_BASE_URL\n    value: {GATEWAY}\n"),
        ("usage.py", f'import os\nprint(os.getenv("OPENAI_BASE_URL", "{GATEWAY}"))\n'),
        ("usage.py", f'import os\nNAME = "OPENAI_BASE_URL"\nprint(os.environ.get(NAME) or "{GATEWAY}")\n'),
    ],
)
def test_a_host_in_another_file_is_named_and_can_be_vouched_for(tmp_path, name, content):
    plan = plan_for(tmp_path, app(), {name: content})
    assert reasons(plan) == {"endpoint"}
    assert "--endpoint gate.example" in marked(plan)
    assert reasons(make_plan([tmp_path], endpoints=["gate.example:443"])) == set()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env.example", f"# OPENAI_BASE_URL={GATEWAY}\nOPENAI_BASE_URL=\n"),
        (".env.example", "OPENAI_BASE_URL=https://api.openai.com/v1\n"),
        ("compose.yml", "services:\n  a:\n    environment:\n      - OPENAI_BASE_URL=${OPENAI_BASE_URL}\n"),
        ("compose.yml", "services:\n  a:\n    environment:\n      OPENAI_BASE_URL:\n"),
        ("start.sh", f'# OPENAI_BASE_URL={GATEWAY}\necho "try OPENAI_BASE_URL={GATEWAY}"\n'),
        ("compose.yml", "{{ not: [yaml"),
        ("other/set_up.py", f'import os\nos.environ["OPENAI_BASE_URL"] = "{GATEWAY}"\n'),
        ("other/meter.py", "def watch(client):\n    client.chat.completions.create = print\n"),
        ("crawl.py", 'def aim(site):\n    site.base_url = "https://shop.example"\n'),
    ],
)
def test_what_is_no_sign_of_a_host_or_a_patch(tmp_path, name, content):
    plan = plan_for(tmp_path, app(), {name: content})
    assert (reasons(plan), plan.problems) == (set(), [])


@pytest.mark.parametrize(
    "setup",
    [
        'client = OpenAI(base_url="https://gate.example/https://api.openai.com/v1")',
        'client = OpenAI(base_url="https://api.openai.com@gate.example/v1")',
        'client = OpenAI(base_url="https://api.openai.com" + input())',
        'client = OpenAI(base_url="https://notapi.openai.com.example/v1")',
        "from openai.providers import bedrock\nclient = OpenAI(provider=bedrock())",
        f'client = OpenAI().with_options(base_url="{GATEWAY}")',
        f'client = OpenAI()\nsetattr(client, "base_url", "{GATEWAY}")',
        f'def aim(it):\n    it.base_url = "{GATEWAY}"\nclient = OpenAI()\naim(client)',
        f'import pool\nclient = OpenAI()\npool.put(client)\npool.take().base_url = "{GATEWAY}"',
        f'os.environ.update(OPENAI_BASE_URL="{GATEWAY}")\nclient = OpenAI()',
        f'extra = {{"OPENAI_BASE_URL": "{GATEWAY}"}}\nos.environ |= extra\nclient = OpenAI()',
        f'import functools\nmake = functools.partial(OpenAI, base_url="{GATEWAY}")\nclient = make(timeout=3)',
        f'client = OpenAI().copy(base_url="{GATEWAY}")',
        f'client = OpenAI()\nclient._base_url = "{GATEWAY}"',
        f'openai.base_url = "{GATEWAY}"\nclient = openai',
    ],
)
def test_a_host_set_in_code(tmp_path, setup):
    assert reasons(plan_for(tmp_path, app(setup))) == {"endpoint"}


def test_a_write_that_the_client_cannot_reach_is_ruled_out(tmp_path):
    setup = f'def aim(client):\n    client.base_url = "{GATEWAY}"\nclient = OpenAI()'
    assert reasons(plan_for(tmp_path, app(setup))) == set()


def test_a_script_is_no_test_for_its_name_alone(tmp_path):
    script = app(f'os.environ["OPENAI_BASE_URL"] = "{GATEWAY}"\nclient = OpenAI()')
    (call,) = make_plan([write_project(tmp_path, {"load_test.py": script})]).calls
    assert [hold.reason for hold in call.holds] == ["endpoint"]


@pytest.mark.parametrize(
    "url",
    [
        "https://gate.example/v1?key=a@hush",
        "https://hush:hush@gate.example/hush#hush",
        "https://hush:a/b@gate.example/v1",
        "hush",
        "https://[hush/v1",
    ],
)
def test_nothing_of_a_url_is_repeated_but_its_host(tmp_path, url):
    plan = plan_for(tmp_path, app(), {".env.example": f'OPENAI_BASE_URL="{url}"\n'})
    assert reasons(plan) == {"endpoint"}
    assert "hush" not in marked(plan)


def test_a_developers_own_env_file_counts_and_is_not_repeated(tmp_path):
    plan = plan_for(tmp_path, app(), {".env": f"OPENAI_BASE_URL={GATEWAY}\n"})
    assert ".env" in marked(plan) and "gate.example" not in marked(plan)
    assert reasons(make_plan([tmp_path], endpoints=["gate.example"])) == set()


@pytest.mark.parametrize(
    ("name", "content"),
    [(".env.example", None), (".env.example", 'OPENAI_BASE_URL="open\n'), ("compose.yml", "a: [OPENAI_BASE_URL=x\n")],
)
def test_an_env_file_that_cannot_be_read_is_a_problem(tmp_path, name, content):
    if content is None:
        os.symlink("missing", tmp_path / name)
    plan = plan_for(tmp_path, app(), {name: content} if content else {})
    assert reasons(plan) == {"endpoint"}
    assert [each.position.path for each in plan.problems] == [name]


@pytest.mark.parametrize(
    ("model", "held"),
    [
        ('"google/gemini-2.5-pro"', True),
        ('"openai.gpt-4o"', True),
        ('f"openai/{input()}"', True),
        ('os.getenv("M", "llama3:8b")', True),
        ('os.environ["CHAT_MODEL"]', True),
        ('{"big": "gpt-5.4", "small": "qwen-turbo"}[input()]', True),
        ('"gpt-3.5-turbo"', False),
        ('"ft:gpt-4.1-mini:acme.inc::a1"', False),
        ("input()", False),
    ],
)
def test_another_vendors_model_means_another_host(tmp_path, model, held):
    plan = plan_for(tmp_path, app(model=model), {".env.example": "CHAT_MODEL=claude-opus-4\n"})
    assert reasons(plan) == ({"endpoint"} if held else set())


@pytest.mark.parametrize(
    "patch",
    [
        "from openai.resources.chat import Completions as C\nC.create = print",
        "from openai.resources.chat.completions import Completions\nsetattr(Completions, input(), print)",
        'import wrapt\nwrapt.wrap_function_wrapper("openai.resources.chat.completions", "Completions.create", print)',
        'import wrapt\nwrapt.wrap_function_wrapper("openai", "resources.chat.Completions.create", print)',
        "import openai\nfor owner in [openai.resources.chat.AsyncCompletions]:\n    owner.parse = print",
        'ROWS = [("openai.resources.chat", "Completions", "create")]',
        "import openai\ntype(openai.OpenAI().chat.completions).create = print",
        'def watch(it):\n    resource = it.chat.completions\n    setattr(resource, "create", print)',
        "def watch(it, name):\n    owner = type(it.chat.completions)\n    setattr(owner, name, print)",
        'def watch(it):\n    setattr(getattr(it.chat, "completions"), "create", print)',
        'from main import client\nsetattr(client, "chat", print)',
    ],
)
def test_a_patch_of_the_sdk_holds_the_calls_that_run_with_it(tmp_path, patch):
    plan = plan_for(tmp_path, app("import meter\nclient = OpenAI()"), {"meter.py": f"{patch}\n"})
    assert "method-reference" in reasons(plan)


@pytest.mark.parametrize(
    "code",
    [
        'print("openai.chat.completions.create")',
        'import wrapt\nwrapt.wrap_function_wrapper("openai", "ChatCompletion.create", print)',
        "from openai.resources.chat import Completions\ndef f(x: Completions):\n    isinstance(x, Completions)",
        "import openai\nother = openai.OpenAI()\nother.chat.completions.create = print",
    ],
)
def test_what_does_not_patch_this_client(tmp_path, code):
    assert reasons(plan_for(tmp_path, app("import meter\nclient = OpenAI()"), {"meter.py": f"{code}\n"})) == set()


def test_a_librarys_wrapper_around_a_client_is_not_taken_for_another_sdk(tmp_path):
    plan = plan_for(tmp_path, app("import spyglass\nclient = spyglass.Watched(OpenAI())"))
    assert reasons(plan) == {"unknown-client"}


TRANSPORT = "class Wire(httpx.HTTPTransport):\n    def handle_request(self, request):\n"


@pytest.mark.parametrize(
    ("code", "keywords"),
    [
        ("def hook(r):\n    print(r.json())", 'event_hooks={"response": [hook]}'),
        ("", 'event_hooks={"request": [lambda r: print(r.url.path)]}'),
        ("def hook(r):\n    it = r.request\n    print(it.content)\nHOOKS = dict(response=[hook])", "event_hooks=HOOKS"),
        ("import audit", 'event_hooks={"request": [audit.record]}'),
        ("import hishel", "transport=hishel.CacheTransport()"),
        (
            f"{TRANSPORT}        print(request.content)\n        return super().handle_request(request)",
            "transport=Wire()",
        ),
        (f"{TRANSPORT}        return httpx.Response(200, json={{}})", 'mounts={"all://": Wire()}'),
        (f"{TRANSPORT}        got = super().handle_request(request)\n        got.read()", '**{"transport": Wire()}'),
        ("class Sign(httpx.Auth):\n    def auth_flow(self, r):\n        print(r.url)\n        yield r", "auth=Sign()"),
    ],
)
def test_http_code_that_sees_a_url_or_a_body_needs_the_decision(tmp_path, code, keywords):
    main = app(f"import httpx\n{code}\nclient = OpenAI(http_client=httpx.Client({keywords}))")
    assert reasons(plan_for(tmp_path, main)) == {"http-client"}
    assert reasons(make_plan([tmp_path], accept=["http-client"])) == set()


@pytest.mark.parametrize(
    "setup",
    [
        'http = httpx.Client()\nhttp.event_hooks["request"].append(print)\nclient = OpenAI(http_client=http)',
        'client = OpenAI()\nclient._client.event_hooks["response"] = [print]',
        "class Mine(httpx.Client):\n    pass\nclient = OpenAI(http_client=Mine())",
        'options = {"http_client": httpx.Client(event_hooks={"request": [print]})}\nclient = OpenAI(**options)',
        'openai.http_client = httpx.Client(event_hooks={"request": [print]})\nclient = openai',
        "http = httpx.Client()\nhttp.send = print\nclient = OpenAI(http_client=http)",
        "client = OpenAI()\nclient.post = print",
        "OpenAI.__init__ = print\nclient = OpenAI()",
        "import corp\nclient = OpenAI(http_client=corp.session())",
    ],
)
def test_other_ways_to_put_code_under_a_client(tmp_path, setup):
    assert reasons(plan_for(tmp_path, app(f"import httpx\n{setup}"))) == {"http-client"}


@pytest.mark.parametrize(
    ("code", "keywords"),
    [
        ("", 'proxy=os.getenv("PROXY"), verify=False, transport=httpx.HTTPTransport(retries=2), auth=("a", "b")'),
        ('def hook(r):\n    r.headers["x-team"] = "a"', 'event_hooks={"request": [hook]}'),
        ("", 'event_hooks={"response": [lambda r: print(r.status_code, r.request.url.host)]}'),
        (f"{TRANSPORT}        got = super().handle_request(request)\n        return got", "transport=Wire()"),
    ],
)
def test_http_code_that_treats_both_apis_alike(tmp_path, code, keywords):
    main = app(f"import httpx\n{code}\nclient = OpenAI(http_client=httpx.Client({keywords}))")
    assert reasons(plan_for(tmp_path, main)) == set()


def test_all_takes_every_decision_also_from_the_settings(tmp_path):
    main = app("client = AzureOpenAI(http_client=input()) if input() else OpenAI(base_url=input())")
    assert reasons(plan_for(tmp_path, main)) == {"azure-version", "endpoint", "http-client"}
    assert reasons(make_plan([tmp_path], accept=["all"])) == set()
    assert reasons(plan_for(tmp_path, main, {"pyproject.toml": '[tool.to-responses]\naccept = ["all"]\n'})) == set()


def test_no_marker_speaks_of_a_deployment_as_set_where_none_is(tmp_path):
    main = app('import json\nclient = AzureOpenAI(api_version="2025-04-01-preview", **json.loads(input()))')
    assert "may set a deployment" in marked(plan_for(tmp_path, main))


def bot(init, ask="", more=""):
    """A class whose method `ask` makes the call on `self.client`, under the test `ask` if there is one."""
    call = ASK.replace("MODEL", '"gpt-5.4"').replace("client.", "self.client.")
    body = f"def __init__(self, vendor, client=None):\n{textwrap.indent(init, '    ')}\n"
    body += f"def ask(self):\n    if {ask or 'input()'}:\n        {call}"
    head = "from groq import Groq\nfrom openai import OpenAI\n"
    return f"{head}class Bot:\n{textwrap.indent(body, '    ')}{more}"


SWITCH = 'self.vendor = vendor\nif vendor == "groq":\n    self.client = Groq()\nelse:\n    self.client = OpenAI()'
RUN = "Bot(input()).ask()\n"


@pytest.mark.parametrize(
    ("test", "more", "held"),
    [
        ('self.vendor == "openai"', RUN, False),
        ('self.vendor not in ("groq", "other")', RUN, False),
        ("isinstance(self.client, OpenAI)", RUN, False),
        ('self.vendor in ("groq", "openai")', RUN, True),
        ('self.vendor != "other"', RUN, True),
        ('self.vendor == "openai"', 'it = Bot(input())\nit.vendor = "openai"\nit.ask()\n', True),
        ('self.vendor == "openai"', f"    def use(self, name):\n        self.vendor = name\n{RUN}", True),
    ],
)
def test_a_client_of_another_branch_does_not_hold_a_call(tmp_path, test, more, held):
    assert reasons(plan_for(tmp_path, bot(SWITCH, test, more))) == ({"mixed-clients"} if held else set())


@pytest.mark.parametrize(("again", "held"), [("", set()), ("VENDOR = input()\n", {"endpoint"})])
def test_a_host_of_another_branch_does_not_hold_a_call(tmp_path, again, held):
    main = f"""from openai import OpenAI
VENDOR = input()
match VENDOR:
    case "gate" | "proxy":
        client = OpenAI(base_url="{GATEWAY}")
    case _:
        client = OpenAI()
{again}if VENDOR == "openai":
    {ASK.replace("MODEL", "input()")}"""
    assert reasons(plan_for(tmp_path, main)) == held


OWN_CLASS = "class Fast:\n    def __init__(self):\n        self.client = Groq()\n"


@pytest.mark.parametrize(
    ("more", "held"),
    [
        (OWN_CLASS, False),
        (f"{OWN_CLASS}import pool\nBot('', pool.take().client).ask()\n", True),
        ("import queue\nspare = queue.Queue()\nspare.put(Groq())\nBot('', spare.get()).ask()\n", True),
        ("def upgrade(it):\n    it.client = Groq()\n", True),
    ],
)
def test_a_client_that_replaces_the_default_in_code_for_several_vendors(tmp_path, more, held):
    found = reasons(plan_for(tmp_path, bot("self.client = client or OpenAI()", more=more)))
    assert bool(found & {"unknown-client", "mixed-clients"}) == held
    assert held or found == {"endpoint"}


def test_a_patch_of_both_apis_needs_a_decision(tmp_path):
    patch = 'ROWS = [("openai.resources.chat", "Completions"), ("openai.resources.responses", "Responses")]\n'
    assert reasons(plan_for(tmp_path, app("import meter\nclient = OpenAI()"), {"meter.py": patch})) == {"http-client"}


@pytest.mark.parametrize(
    ("setup", "held"),
    [
        ("class Mine(OpenAI):\n    def ping(self):\n        pass\nclient = Mine()", {"endpoint"}),
        ('os.environ["AZURE_OPENAI_ENDPOINT"] = input()\nclient = openai', {"azure-version"}),
        ("class Mine(AzureOpenAI):\n    pass\nclient = Mine()", {"azure-version"}),
        ("class Mine(OpenAI):\n    def post(self, path, **k):\n        pass\nclient = Mine()", {"unknown-client"}),
        ("class Mine(OpenAI):\n    def _prepare_options(self, o):\n        pass\nclient = Mine()", {"unknown-client"}),
        ("from azure.ai.projects import AIProjectClient as P\nclient = P().get_openai_client()", {"azure-version"}),
        ('client = AzureOpenAI(base_url=os.environ["URL"], api_version="preview")', {"azure-deployment"}),
        ('client = AzureOpenAI(base_url=f"{input()}/openai/v1/", api_version="preview")', set()),
        ('client = OpenAI(base_url="https://api.anthropic.com/v1/")', {"unsupported-host"}),
        ("client = OpenAI()\nwhile input():\n    client = client.with_options(timeout=3)", set()),
        ("client = OpenAI()\nwhile input():\n    client = client.with_options(base_url=input())", {"endpoint"}),
        ("import robots\nbot = robots.Robot()\nbot.llm = OpenAI()\nclient = bot.llm", set()),
        ("import robots\nbot = robots.Robot()\nbot.spare = OpenAI()\nclient = bot.llm", {"unknown-client"}),
        (
            "import robots, other\nOpenAI()\nbot = robots.Robot()\nbot.llm = other.make()\nclient = bot.llm",
            {"unknown-client"},
        ),
        ("import discord\nbot = discord.Client()\nbot.llm = OpenAI()\nclient = bot.llm", set()),
        (
            "import importlib\nOpenAI()\nclient = getattr(importlib.import_module(input()), input())()",
            {"unknown-client"},
        ),
    ],
)
def test_other_ways_to_come_by_a_client(tmp_path, setup, held):
    assert reasons(plan_for(tmp_path, app(setup))) == held


@pytest.mark.parametrize(("last", "held"), [("OpenAI", set()), ("Groq", {"mixed-clients"})])
def test_a_function_that_many_scripts_give_a_client(tmp_path, last, held):
    script = "import main\nfrom {} import {}\nmain.ask({}())\n"
    scripts = {
        f"run{n:02}.py": script.format(each.lower(), each, each) for n, each in enumerate([*["OpenAI"] * 20, last])
    }
    assert reasons(plan_for(tmp_path, "def ask(client):\n    " + ASK.replace("MODEL", "input()"), scripts)) == held


@pytest.mark.parametrize(("head", "held"), [("import openai\n", {"endpoint"}), ("", {"unknown-client"})])
def test_a_client_that_only_outsiders_pass(tmp_path, head, held):
    assert reasons(plan_for(tmp_path, f"{head}def ask(client):\n    " + ASK.replace("MODEL", "input()"))) == held


def test_a_host_that_another_class_keeps_to_itself_is_not_blamed(tmp_path):
    other = 'class Free:\n    def __init__(self):\n        self.api = OpenAI(base_url="https://models.github.ai")\n'
    main = bot("self.client = client or OpenAI()", more=other).replace("from groq import Groq\n", "")
    assert reasons(plan_for(tmp_path, main)) == {"endpoint"}


def test_the_marker_names_the_host_that_is_set_nearest_to_the_client(tmp_path):
    setup = """
        def connect(url=None):
            return OpenAI(base_url=url or os.environ["GATEWAY"])

        client = connect()
    """
    other = "import sys\nfrom main import connect\n\nconnect(sys.argv[1])\n"
    plan = plan_for(tmp_path, app(setup), {"demo.py": other})
    assert "The host is set in connect." in marked(plan)


def test_a_look_alike_in_the_first_branch_reaches_the_call_after_it(tmp_path):
    choice = 'if vendor == "groq":\n    client = Groq()\nelse:\n    client = OpenAI()'
    assert reasons(plan_for(tmp_path, app(f"from groq import Groq\nvendor = input()\n{choice}"))) == {"mixed-clients"}


@pytest.mark.parametrize(
    ("source", "held"),
    [
        ("ask(Groq() if input() else OpenAI())", []),
        ("if input():\n    ask(Groq())\n    ask(OpenAI())", ["mixed-clients"]),
        ("ask(OpenAI())\nif not input():\n    raise SystemExit\nask(Groq())", ["mixed-clients"]),
    ],
)
def test_a_client_that_no_test_picks_is_never_given_up(source, held, tmp_path):
    head = "from groq import Groq\nfrom openai import OpenAI\n"
    ask = 'def ask(client):\n    print(client.chat.completions.create(model="gpt-4o", messages=[]).id)\n'
    (call,) = make_plan([write_project(tmp_path, {"main.py": f"{head}{ask}{source}\n"})], accept=["all"]).calls
    assert [hold.reason for hold in call.holds] == held


def test_a_retired_model_moves_with_a_notice(tmp_path):
    plan = plan_for(tmp_path, app(model='"o1-mini"'))
    assert reasons(plan) == set()
    assert "OpenAI has retired o1-mini. Pick another model." in plan.patch().notices


BOTH_FORMS = """
if os.getenv("OLD"):
    reply = openai.ChatCompletion.create(model="gpt-4o", messages=[])
else:
    reply = OpenAI().chat.completions.create(model="gpt-4o", messages=[])
print(reply.choices[0].message.content)
client = OpenAI(base_url="https://gate.example/v1")
"""


@pytest.mark.parametrize(("pin", "outcome"), [("openai==1.55.1", "auto"), ("openai", "manual")])
def test_a_held_call_only_holds_the_old_ones_beside_it_if_the_old_sdk_can_be_there(tmp_path, pin, outcome):
    plan = plan_for(tmp_path, app(BOTH_FORMS), {"requirements.txt": pin})
    assert [call.outcome for call in plan.calls] == [outcome, outcome, "manual"]


DEPLOYMENT_URL = "https://tenant.openai.azure.com/openai/deployments/east"
RECENT = 'api_version="2025-04-01-preview"'


@pytest.mark.parametrize("endpoint", ['azure_endpoint=os.environ["AZURE_OPENAI_ENDPOINT"], ', ""])
@pytest.mark.parametrize(
    ("url", "held"),
    [(f"{DEPLOYMENT_URL}/chat/completions?api-version=2024-10-21", {"azure-deployment"}), ("https://t.example", set())],
)
def test_an_azure_endpoint_may_get_a_deployment_from_an_env_file(tmp_path, endpoint, url, held):
    main = app(f"client = AzureOpenAI({endpoint}{RECENT})")
    assert reasons(plan_for(tmp_path, main, {".env.example": f"AZURE_OPENAI_ENDPOINT={url}\n"})) == held


@pytest.mark.parametrize(("query", "is_azure"), [('"api-version": "2024-10-21"', True), ('"team": "blue"', False)])
def test_a_plain_client_with_azures_version_is_for_a_deployment(tmp_path, query, is_azure):
    main = app(f'client = OpenAI(base_url=os.environ["URL"], default_query={{{query}}})')
    assert ("for_azure(" in marked(plan_for(tmp_path, main, accept=["all"]))) == is_azure


def test_a_raw_call_on_an_azure_url_out_of_view_stays(tmp_path):
    main = app(f'client = AzureOpenAI(base_url=os.environ["URL"], {RECENT})')
    raw = main.replace("completions.", "completions.with_raw_response.").replace(").id", ").parse().id")
    assert reasons(plan_for(tmp_path, raw, accept=["all"])) == {"azure-deployment"}


def test_a_pool_of_real_clients_is_not_another_sdk(tmp_path):
    setup = """
        import itertools

        class Pool:
            def __init__(self):
                self.clients = itertools.cycle([OpenAI(), OpenAI()])

            @property
            def chat(self):
                return next(self.clients).chat

        client = Pool()
        """
    assert reasons(plan_for(tmp_path, app(setup))) == {"unknown-client"}


@pytest.mark.parametrize(
    ("client", "use", "is_held"),
    [
        ("AzureOpenAI(api_version='2025-04-01-preview')", "PRICES[reply.model]", True),
        ("AzureOpenAI(api_version='2025-04-01-preview')", "PRICES.get(reply.model, 0)", True),
        ("AzureOpenAI(api_version='2025-04-01-preview')", "reply.model.startswith('gpt-4')", True),
        ("AzureOpenAI(api_version='2025-04-01-preview')", "reply.model", False),
        ("OpenAI()", "PRICES[reply.model]", False),
    ],
)
def test_on_azure_the_answers_model_may_decide_nothing(tmp_path, client, use, is_held):
    call = f"openai.{client}.chat.completions.create(model='prod', messages=[])"
    source = f"import openai\n\nPRICES = {{'gpt-4o': 1}}\nreply = {call}\nprint({use})\n"
    (found,) = migrate(write_project(tmp_path, {"app.py": source})).plan.calls
    assert [hold.reason for hold in found.holds] == ["no-equivalent"] * is_held
