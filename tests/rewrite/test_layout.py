"""A changed file follows the project's formatter, and its markers fit."""

import pytest
from support.projects import assert_sound, migrate, write_project

HEAD = "from openai import OpenAI\n\nclient = OpenAI()\n"
FITS_60 = f"{HEAD}client.chat.completions.create(messages=[], max_tokens=5000)\n"
ONE_LINE = "client.responses.create(input=[], max_output_tokens=5000, store=False)"
HELD = "client.chat.completions.create(model='m', messages=[], seed=1)\n"


def changed(folder, files, **options):
    migration = migrate(write_project(folder, files), **options)
    assert_sound(migration)
    return {path: data.decode() for path, data in migration.changed.items()}


@pytest.mark.parametrize(
    ("settings", "source", "is_wrapped"),
    [
        ({"ruff.toml": "line-length = 60"}, FITS_60, True),
        ({"pyproject.toml": "[tool.ruff]\nline-length = 60\nrequired-version = '==0.1.0'"}, FITS_60, True),
        ({"pyproject.toml": "[tool.black]\nline-length = 60"}, FITS_60, True),
        ({"ruff.toml": "line-length = 60"}, FITS_60 + "untidy=1\n", False),
        ({"ruff.toml": "not valid"}, FITS_60, False),
        ({}, FITS_60, False),
    ],
    ids=["ruff", "another ruff", "black", "not clean before", "broken settings", "defaults"],
)
def test_a_file_is_formatted_if_it_was_before(tmp_path, settings, source, is_wrapped):
    new = changed(tmp_path, {**settings, "app.py": source})["app.py"]
    assert ("client.responses.create(\n" in new, ONE_LINE in new) == (is_wrapped, not is_wrapped)
    assert ("untidy=1" in new) == ("untidy=1" in source)


@pytest.mark.parametrize(
    ("python", "annotation"), [(">=3.9", "Optional[str]"), ("~=3.10", "str | None"), ("", '"str | None"')]
)
def test_an_inline_helper_is_written_for_the_projects_python(tmp_path, python, annotation):
    read = "client.chat.completions.create(messages=[]).choices[0].message.refusal"
    app = f"{HEAD}\n\ndef ask() -> None:\n    print({read})\n"
    settings = {"pyproject.toml": f'[project]\nrequires-python = "{python}"'} if python else {}
    assert f"-> {annotation}:" in changed(tmp_path, {**settings, "app.py": app})["app.py"]


@pytest.mark.parametrize(("own", "annotation"), [("Optional[int]", "Optional[str]"), ("List[int]", '"str | None"')])
def test_with_no_declared_python_a_helper_says_optional_only_if_its_file_does(tmp_path, own, annotation):
    read = "client.chat.completions.create(messages=[]).choices[0].message.refusal"
    app = f"from typing import List, Optional\n{HEAD}\n\ndef ask(tries: {own}) -> None:\n    print({read})\n"
    assert f"-> {annotation}:" in changed(tmp_path, {"app.py": app})["app.py"]


@pytest.mark.parametrize(("settings", "width"), [({}, 88), ({"setup.cfg": "[flake8]\nmax-line-length = 50"}, 50)])
def test_a_marker_wraps_and_goes_whole_leaving_the_note_below_it(tmp_path, settings, width):
    lines = changed(tmp_path, {**settings, "app.py": HEAD + HELD})["app.py"].splitlines(keepends=True)
    marker = [line for line in lines if line.startswith("#")]
    assert len(marker) > 1
    assert width - 20 < max(map(len, marker)) <= width + 1
    noted = "".join([*lines[:-1], "#   ask Ada first\n", lines[-1]])
    new = changed(tmp_path, {"app.py": noted}, accept=["seed"])["app.py"]
    assert [line for line in new.splitlines() if line.startswith("#")] == ["#   ask Ada first"]


def test_a_line_that_becomes_too_long_is_wrapped_alone(tmp_path):
    source = f"{HEAD}untidy=1\nclient.chat.completions.create(messages=[], max_tokens=5000)\nalso=2\n"
    new = changed(tmp_path, {"ruff.toml": "line-length = 60\nlint.select = ['E501']", "app.py": source})["app.py"]
    assert "untidy=1\nclient.responses.create(\n" in new
    assert new.endswith(")\nalso=2\n")


def test_a_path_that_is_too_long_for_a_line_loses_its_first_folders(tmp_path):
    reader = "/".join(["services_of_the_back_office"] * 4) + "/report.py"
    files = {"llm.py": f"{HEAD}\n\ndef ask():\n    return {HELD.replace(', seed=1', '')}"}
    new = changed(tmp_path, {**files, reader: "import llm, vendor\n\nvendor.send(llm.ask())\n"})["llm.py"]
    assert "#   .../services_of_the_back_office/services_of_the_back_office/report.py" in new


def test_a_shared_cause_is_marked_once_and_its_marker_goes_with_the_last_call(tmp_path):
    call = "client.chat.completions.create(model='m', messages=[])\n"
    files = {
        "hosts.py": HEAD.replace("OpenAI()", "OpenAI(base_url='https://llm.example/v1')"),
        "app.py": f"from hosts import client\n\n{call}{call}",
    }
    new = changed(tmp_path, files)
    assert new["hosts.py"].count("TODO(to-responses): endpoint:") == 1
    assert new["app.py"].count("# TODO(to-responses): endpoint: See the marker at client in hosts.py.\n") == 2
    assert changed(tmp_path, {}, accept=["endpoint"])["hosts.py"] == files["hosts.py"]


def test_each_reason_has_a_marker_and_a_repeated_one_is_short(tmp_path):
    call = "client.chat.completions.create(model='m', messages=[], seed=1, stop='END')\n"
    new = changed(tmp_path, {"app.py": HEAD + call * 2})["app.py"]
    assert new.count("TODO(to-responses)") == 4
    assert new.endswith(f"# TODO(to-responses): seed: As above.\n# TODO(to-responses): stop: As above.\n{call}")
    assert changed(tmp_path, {}, accept=["seed", "stop"])["app.py"].count("#") == 0


def test_a_module_of_helpers_is_silenced_at_its_top_for_more_than_signatures(tmp_path):
    read = "client.chat.completions.create(messages=json.loads(input()))\n"
    new = changed(tmp_path, {"ruff.toml": '[lint]\nselect = ["EM"]', "app.py": f"import json\n\n{HEAD}{read}"})
    assert new["responses_helpers.py"].startswith("# ruff: noqa: EM101\n")


def test_strict_rules_are_silenced_on_our_own_lines_alone(tmp_path):
    rules = {"ruff.toml": '[lint]\nselect = ["FIX", "ANN401", "RUF100", "T201"]'}
    read = "print(client.chat.completions.create(messages=json.loads(input())).choices[0].message.content)\n"
    new = changed(tmp_path, {**rules, "app.py": f"import json\n\n{HEAD}{HELD}{read}"})
    assert [line[-14:] for line in new["app.py"].splitlines() if "noqa" in line] == ["# noqa: FIX002"]
    silenced = [line for line in new["responses_helpers.py"].splitlines() if "noqa" in line]
    assert [(line[:4], line[-14:]) for line in silenced] == [("def ", "# noqa: ANN401")]
    assert "#" not in changed(tmp_path, {}, accept=["seed"])["app.py"]


def test_a_long_path_or_nested_name_in_a_marker_fits_the_line(tmp_path):
    nested = "class TestTheClientAgainstALocalServer:\n  def test_a_certificate_that_is_not_trusted_fails(self):\n"
    nested += "    def answer_the_request():\n      open('log', 'w').write(reply.model_dump_json())\n"
    nested += "    answer_the_request()\n"
    folder = "integration/long_running/against_local_servers/without_any_certificates"
    for extra in range(8):
        files = {
            "app.py": HEAD + "reply = client.chat.completions.create(model='m', messages=[])\n",
            f"{folder}/{'x' * extra}run.py": f"from app import reply\n{nested}",
        }
        new = changed(tmp_path / str(extra), files)["app.py"]
        assert "answer_the_request" in new
        assert max(map(len, new.splitlines())) <= 88


def test_a_new_string_takes_the_quotes_of_its_line(tmp_path):
    call = 'OpenAI().chat.completions.create(model="gpt-4o", messages=[], response_format={"type": "json_object"})'
    source = f"from openai import OpenAI\n\nKEYS = 'a', 'b', 'c', 'd'\n{call}\n"
    changed = migrate(write_project(tmp_path, {"app.py": source})).changed["app.py"]
    assert b'text={"format": {"type": "json_object"}}' in changed
