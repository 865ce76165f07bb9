"""What shows that a message's content is text, each beside the nearest program in which it may be parts."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan

HEAD = """\
import argparse, json
import chainlit, ollama, openai, vendor
from sqlalchemy.orm import Mapped

"""
SEND = 'openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": said}])\n'
ROWS = """\
class Row(vendor.Base):
    content: Mapped[{}]
def rows() -> list[Row]:
    return json.loads(vendor.query())
for row in rows():
    said = row.content"""
RUN = 'greet = lambda: "Hi"\ndef run():\n    exec(input(), globals(){})\nsaid = greet()'
OPTION = """\
parser = argparse.ArgumentParser()
parser.add_argument("--text", type={})
said = parser.parse_args().text"""
ADDED = "def grow(text):\n    text += {}\n    global said\n    said = text\nvendor.on(grow)"
STEP = '@{}\ndef hear():\n    return "Hi"\nsaid = hear()'


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ('said = ""\nsaid += json.loads(input())', "said = json.loads(input())\nsaid += json.loads(input())"),
        ('said = ollama.chat()["message"]["content"]', 'said = vendor.chat()["message"]["content"]'),
        ("said = vendor.run().content[0].text", "said = vendor.run().content[0]"),
        (OPTION.format("str"), OPTION.format("json.loads")),
        (ADDED.format('"!"'), ADDED.format("json.loads(input())")),
        (STEP.format("chainlit.step()"), STEP.format("vendor.step()")),
        (RUN.format(", {}"), RUN.format("")),
        (ROWS.format("str"), ROWS.format("list")),
    ],
)
def test_only_content_that_may_be_parts_is_converted(text, parts, tmp_path):
    for source, is_converted in ((text, False), (parts, True)):
        folder = write_project(tmp_path / str(is_converted), {"main.py": f"{HEAD}{source}\n{SEND}"})
        (main,) = [each.new for each in make_plan([folder]).patch().changes if each.path.endswith("main.py")]
        assert b"responses.create" in main
        assert (b"to_input(" in main) == is_converted, source
