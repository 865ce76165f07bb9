"""Requests to Chat Completions that do not go through the SDK's Chat methods."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ('import httpx\nhttpx.post("https://llm.example/v1/chat/completions")', [2]),
        ('import openai\nopenai.OpenAI().post(\n    "/chat/completions", body={}, cast_to=dict\n)', [3]),
        ('from web import session\nsession.post("/v1/chat/completions")', [2]),
        ('from web import app\n@app.post(\n    "/v1/chat/completions"\n)\ndef serve(): ...', []),
        ('import httpx\n# httpx.post("https://llm.example/v1/chat/completions")', []),
    ],
)
def test_a_request_by_url_is_listed(tmp_path, source, lines):
    plan = make_plan([write_project(tmp_path, {"main.py": f"{source}\n"})])
    assert [(each.kind, each.position.line) for each in plan.sightings()] == [("http", line) for line in lines]
