"""What is kept of a run to compare: its files, its log and its requests' headers."""

from support.projects import write_project

from to_responses.verify.written import LARGEST_FILE

FILES = """\
import os, pickle, sqlite3
open("wide.csv", "w", encoding="utf-16").write("café")
open("narrow.csv", "w", encoding="latin-1").write("café")
open("long.log", "a").write("one more")
open(".cache", "w").write("hidden")
pickle.dump("binary", open("saved.pickle", "wb"))
os.remove("inbox.txt")
database = sqlite3.connect("answers.db")
database.executescript("pragma journal_mode=wal; create table t(a); insert into t values('kept');")
os._exit(0)
"""
LOG = """\
import logging
logging.basicConfig(level="DEBUG", format="%(name)s:%(lineno)d %(message)s")
logging.getLogger("httpcore.http11").debug("Content-Length: 558")
logging.getLogger("openai._base_client").info("Retrying")
logging.debug("mine")
"""


def test_each_file_is_compared_or_named(confined, project):
    write_project(project, {"inbox.txt": "Hi", "long.log": "." * LARGEST_FILE})
    run = confined(FILES)
    assert "'kept'" in run.outputs.pop("file answers.db")
    assert {name: text for name, text in run.outputs.items() if text} == {
        "the list of deleted files": "inbox.txt",
        "file long.log": "one more",
        "file narrow.csv": "caf\\xe9",
        "file wide.csv": "café",
    }
    assert run.unread == {".cache", "saved.pickle"}


def test_a_log_has_no_line_numbers_and_no_trace_of_the_wire(confined):
    assert confined(LOG).outputs["stderr"] == "openai._base_client:0 Retrying\nroot:0 mine\n"


def test_any_header_of_the_programs_own_is_part_of_a_request(confined):
    run = confined('import openai; openai.responses.create(model="m", input="Hi", extra_headers={"HTTP-Referer": "a"})')
    assert run.exchanges[0].meaning["headers"] == {"http-referer": "a"}
