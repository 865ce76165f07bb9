"""A repository with several programs is checked by several processes, with the same result."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan
from to_responses.model import STAGES
from to_responses.planning import cores, survey
from to_responses.planning.migration import migration
from to_responses.planning.plan import prepare

CALL = """from openai import OpenAI

reply = OpenAI().chat.completions.create(model="gpt-5.4", messages=[{{"role": "user", "content": "Hi"}}]{more})
print(reply.choices[0].message.content)
"""


@pytest.fixture
def repository(tmp_path, monkeypatch):
    files = {f"{name}/requirements.txt": "openai\n" for name in ("billing", "search", "legacy")}
    files |= {
        "billing/main.py": CALL.format(more=""),
        "search/main.py": CALL.format(more=", seed=1"),
        "legacy/main.py": CALL.format(more="") + "def (:\n",
    }
    monkeypatch.chdir(write_project(tmp_path, files))
    monkeypatch.setattr(cores, "MIN_BYTES_TO_SHARE", 0)
    return tmp_path


def described(calls):
    return [(call.position.path, call.outcome, [hold.reason for hold in call.holds]) for call in calls]


def test_a_survey_agrees_with_the_plan(repository):
    found, plan = survey.survey(prepare(())), make_plan()
    expected = [("billing/main.py", "auto", []), ("search/main.py", "manual", ["seed"])]
    assert described(found.calls) == described(plan.calls) == expected
    assert [problem.position.path for problem in found.problems] == ["legacy/main.py"]
    assert found.problems == plan.problems


def test_a_program_outside_the_paths_is_not_analysed(repository):
    plan = make_plan([repository / "billing"])
    assert (described(plan.calls), plan.problems) == ([("billing/main.py", "auto", [])], [])


def test_a_reader_in_a_unit_moves_with_a_call_at_the_top(tmp_path, monkeypatch):
    wrapper = (
        "from openai import OpenAI\n\ndef ask(m):\n    return OpenAI().chat.completions.create(model=m, messages=[])\n"
    )
    reader = 'from common.llm import ask\n\nprint(ask("gpt-5.4").choices[0].message.content)\n'
    files = {
        "common/llm.py": wrapper + "\nask('gpt-5.4')\n",
        "apps/web/requirements.txt": "",
        "apps/web/main.py": reader,
    }
    monkeypatch.chdir(write_project(tmp_path, files))
    changed = {change.path: change.new for change in make_plan().patch().changes}
    assert b'ask("gpt-5.4").output_text' in changed["apps/web/main.py"]


def scripts_with_a_shared_module(tmp_path, monkeypatch, shared, use):
    head = CALL.format(more="{more}").replace('{"role": "user", "content": "Hi"}', "").splitlines()[:3]
    script = "\n".join(["import shared", *head, use])
    files = {f"job_{n}.py": script.format(more=", seed=1" * n) + "\n" for n in range(2)}
    monkeypatch.chdir(write_project(tmp_path, files | {"shared.py": shared}))


def test_a_check_of_one_file_leaves_alone_the_scripts_that_only_share_an_import(tmp_path, monkeypatch):
    scripts_with_a_shared_module(tmp_path, monkeypatch, "NAME = 'x'\n", "print(shared.NAME, reply.choices[0].index)")
    (tmp_path / "job_1.py").write_text((tmp_path / "job_1.py").read_text() + "def (:\n")
    found = survey.survey(prepare([tmp_path / "job_0.py"]))
    assert (described(found.calls), found.problems) == ([("job_0.py", "auto", [])], [])


def test_a_check_of_one_file_still_meets_a_call_that_shares_its_reader(tmp_path, monkeypatch):
    reader = "def show(reply):\n    print(reply.choices[0].message.content)\n"
    scripts_with_a_shared_module(tmp_path, monkeypatch, reader, "shared.show(reply)")
    assert described(survey.survey(prepare([tmp_path / "job_0.py"])).calls) == [("job_0.py", "manual", ["seed"])]


JOB = """import json
from openai import OpenAI

def run():
    history = json.load(open("history.json"))
    print(OpenAI().chat.completions.create(model="gpt-5.4", messages=history).choices[0].message.content)
"""


def test_several_processes_make_the_patch_that_one_does(repository):
    files = {"billing/requirements.txt": "openai==1.40.0\n"}
    files |= {"old/note.py": "# TODO(to-responses): seed: Responses has no seed.\nprint()\n"}
    for name in ("mail", "chat"):
        files |= {f"apps/{name}/job.py": JOB, f"run_{name}.py": f"from apps.{name}.job import run\n\nrun()\n"}
    write_project(repository, files)
    shared, plan = migration(prepare(()), STAGES), make_plan()
    assert shared.patch == plan.patch()
    assert (described(shared.calls), shared.problems) == (described(plan.calls), plan.problems)
    changed = {change.path for change in shared.patch.changes}
    assert changed >= {"responses_helpers.py", "old/note.py", "billing/requirements.txt", "search/main.py"}


def test_one_file_is_held_by_a_double_of_a_call_that_shares_its_reader(tmp_path):
    call = 'text(client.chat.completions.create(model="gpt-4o", messages=[]))'
    reader = "def text(reply):\n    return reply.choices[0].message.content\n"
    route = 'respx.post("https://api.openai.com/v1/chat/completions").mock(side_effect=respx.replay())'
    files = {
        "pyproject.toml": "",
        "job.py": f"from shared import client, text\nprint({call})\n",
        "shared.py": f"import openai\nclient = openai.OpenAI()\n{reader}def title():\n    return {call}\n",
        "test_shared.py": f"import respx, shared\ndef test_title():\n    {route}\n    shared.title()\n",
    }
    write_project(tmp_path, files)
    assert described(survey.survey(prepare([tmp_path / "job.py"])).calls) == [("job.py", "manual", ["mocked"])]
