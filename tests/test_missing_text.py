"""Programs that act on a refusal's None in roundabout ways do the same after migration."""

import pytest
from support.projects import migrate, write_project
from support.runner import assert_same_behaviour

HEAD = """\
import asyncio, openai
from concurrent.futures import ThreadPoolExecutor

def ask(question="Hi"):
    return openai.OpenAI().chat.completions.create(
        model="gpt-4o", messages=[{"role": "user", "content": question}]
    ).choices[0].message.content

"""
PROGRAMS = {
    "spelled out": 'label = str(ask()).strip().lower()\nprint(label == "none")',
    "spelled out and tested": 'print("yes" if str(ask()) else "no")',
    "key of a table": 'KINDS = {None: "refused", "": "empty"}\nprint(KINDS.get(ask(), "fine"))',
    "sought in a constant": 'BLANK = ("", "n/a")\nprint(ask() in BLANK)',
    "end of a queue": """\
import queue
box = queue.Queue()
for each in (ask(), "more", None):
    box.put(each)
print(len(list(iter(box.get, None))))""",
    "future": """\
def shout():
    return ask().upper()
for future in [ThreadPoolExecutor().submit(shout)]:
    print("failed" if future.exception() else "done")""",
    "gathered": """\
async def words():
    return ask().split()
async def main():
    print([isinstance(each, Exception) for each in await asyncio.gather(words(), return_exceptions=True)])
asyncio.run(main())""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_refusal_takes_the_same_branch(name, runner, tmp_path):
    before = runner.run(write_project(tmp_path, {"main.py": f"{HEAD}{PROGRAMS[name]}\n"}), "refusal")
    after = runner.run(migrate(tmp_path).folder, "refusal")
    assert (before.ending, after.apis) == ("finished", ["responses"])
    assert_same_behaviour(before, after)


def test_a_handler_that_raises_again_still_runs(runner, tmp_path):
    source = 'try:\n    print(ask().strip())\nexcept Exception:\n    print("rolled back")\n    raise\n'
    after = runner.run(migrate(write_project(tmp_path, {"main.py": HEAD + source})).folder, "refusal")
    assert (after.stdout, after.ending, after.apis) == ("rolled back\n", "raised", ["responses"])


def test_a_prompt_of_none_is_still_refused(runner, tmp_path):
    source = 'draft = ask()\ntry:\n    ask(draft)\nexcept openai.BadRequestError:\n    print("no draft")\n'
    before = runner.run(write_project(tmp_path, {"main.py": HEAD + source}), "refusal")
    after = runner.run(migrate(tmp_path).folder, "refusal")
    assert (before.stdout, after.stdout, after.apis) == ("no draft\n", "no draft\n", ["responses"])
