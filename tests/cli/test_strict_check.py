"""What `check` cannot vouch for is listed, and fails it under --strict."""

import json

import pytest
from cli_support import run
from support.projects import write_project

ASK = """from openai import OpenAI

def ask(**options):
    return OpenAI().responses.create(model="gpt-5.4", input="Hi", store=False{})
"""
FRAMEWORKS = {
    "semantic-kernel": "from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion\nOpenAIChatCompletion()",
    "llamaindex": "from llama_index.llms.openai import OpenAI as Model\nModel()",
    "autogen": "import autogen_ext.models.openai as models\nmodels.OpenAIChatCompletionClient()",
    "litellm": "import litellm\nlitellm.completion()",
}


def checked(folder, source):
    write_project(folder, {"app.py": source})
    return json.loads(run(folder, "check", "--format", "json").stdout), run(folder, "check", "--strict").returncode


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (ASK.format("") + "print(ask().output_text)", None),
        (ASK.format(""), "returned to callers that are not in view, at app.py:3"),
        (ASK.format(", **options") + "import json\nprint(ask(**json.load(0)).output_text)", "keys of **options"),
    ],
)
def test_a_call_that_is_not_wholly_in_view_is_named(source, said, tmp_path):
    report, strict = checked(tmp_path, source)
    assert (report["passed"], strict) == (True, int(bool(said)))
    assert [(each["line"], said in each["message"]) for each in report["unaudited"]] == [(4, True)] * bool(said)


@pytest.mark.parametrize("kind", FRAMEWORKS)
def test_a_framework_that_calls_chat_is_named(kind, tmp_path):
    report, strict = checked(tmp_path, f"{FRAMEWORKS[kind]}\n# {FRAMEWORKS[kind].splitlines()[1]}\n")
    assert (report["passed"], report["sightings"], strict) == (True, [{"path": "app.py", "line": 2, "kind": kind}], 1)
