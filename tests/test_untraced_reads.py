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
