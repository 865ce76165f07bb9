"""The last check tells another vendor's result from one that may be a call's own, however long its trail."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan
from to_responses.python import limits

STEPS = "\n".join(f"step{each + 1} = step{each}" for each in range(limits.RECEIVER_STEPS + 10))
APP = f"""\
import queue

from mistralai import Mistral
from openai import OpenAI

step0 = {{source}}
{STEPS}


def send():
    return OpenAI().chat.completions.create(model="gpt-4o", messages=[{{{{"role": "user", "content": "Why?"}}}}])


def listen():
    for event in step{limits.RECEIVER_STEPS + 10}:
        chunk = event.data
        print(chunk.choices[0].delta.content)


print(send().choices[0].message.content)
listen()
"""


@pytest.mark.parametrize(("source", "is_held"), [("Mistral().chat.stream()", False), ("queue.Queue().get()", True)])
def test_a_field_of_another_vendors_event_is_not_a_lost_result(tmp_path, source, is_held):
    project = write_project(tmp_path, {"app.py": APP.format(source=source)})
    (change,) = make_plan([project]).patch().changes
    assert ("untraced-read" in change.new.decode()) == is_held


READERS = """\
from openai import OpenAI

class Bot:
    def send(self):
        return OpenAI().chat.completions.create(model="gpt-4o", messages=[])

    def {0}(self, reply):
        print(reply.choices[0].message.content)

    def {1}(self, reply):
        print(reply.usage.prompt_tokens)

print(Bot().send().id)
"""


def test_explain_shows_every_untraced_read(tmp_path):
    project = write_project(tmp_path, {"app.py": READERS.format("show", "count")})
    (found,) = make_plan([project]).explain(f"{project / 'app.py'}:5")
    assert [each.trail[-1].position.line for each in found.blockers] == [8, 11]


@pytest.mark.parametrize(
    ("more", "outcome"),
    [
        ("", "auto"),
        ('exec("Bot()._show(Bot().send())")', "manual"),
        ('bot = Bot()\ngetattr(bot, "_" + input())(bot.send())', "manual"),
    ],
)
def test_a_private_reader_that_nothing_names_gets_no_result(tmp_path, more, outcome):
    project = write_project(tmp_path, {"app.py": f"{READERS.format('_show', '_count')}{more}\n"})
    assert [each.outcome for each in make_plan([project]).calls] == [outcome]
