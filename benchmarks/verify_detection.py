"""How well `verify --against` tells a broken migration from a right one, on the fixtures.

    PYTHONPATH=tests python benchmarks/verify_detection.py [GLOB [EVERY_NTH]]

Each fixture whose calls move is changed in two ways: by `migrate`, and by plain renaming. The tests' runner says
whether the result behaves the same, in every scenario that applies, and `verify` must agree. To save an import of the
SDK for each of thousands of runs, the command is forked from a process that has done it (`forking.py`).
"""

import functools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from subprocess import PIPE
from unittest import mock

import forking
from support.cases import MOVING_CASES
from support.projects import read_project, write_project
from support.runner import Runner, assert_same_behaviour

from to_responses.api import make_plan, write_changes
from to_responses.standin.scenarios import SCENARIOS
from to_responses.standin.server import StandIn
from to_responses.verify import checklist, running, subjects

# A careful search and replace. It adds store=False, without which every request would differ.
RENAMES = {
    r"(beta\.)?chat\.completions\b(?!\.completions)": "responses",
    r"\bmessages=": "store=False, input=",
    r"\bmax_(completion_)?tokens\b": "max_output_tokens",
    r"\.choices\[0\]\.message\.content": ".output_text",
    r"\.choices\[0\]\.message\.parsed": ".output_parsed",
    r"\bprompt_tokens": "input_tokens",
    r"\bcompletion_tokens": "output_tokens",
}


def rename(folder, case):
    for path in [*folder.rglob("*.py"), *folder.rglob("*.ipynb")]:
        source = path.read_bytes()
        for pattern, replacement in RENAMES.items():
            source = re.sub(pattern.encode(), replacement.encode(), source)
        path.write_bytes(source)


def migrate(folder, case):
    write_changes(folder, make_plan([folder], accept=case.accept, endpoints=case.endpoints).patch().changes)


def first_break(runner, case, folder, original):
    """The first scenario in which the tests' runner sees a difference, other than None for an empty text."""
    requests = [each for each in original(case, "plain").requests if "turns" in each]
    for name in [name for name, scenario in SCENARIOS.items() if scenario.applies_to(requests)]:
        before, after = original(case, name), runner.run(folder, name)
        if before.ending != "raised" or "NoneType" not in before.stderr:
            try:
                assert_same_behaviour(without_none(before), without_none(after), case.differs)
            except AssertionError:
                return name
    return None


def without_none(run):
    return replace(run, stdout=re.sub(r"None|null|''|\"\"", "", run.stdout))


def committed(folder, case):
    write_project(folder, read_project(case.before))
    for arguments in (
        ("init",),
        ("add", "-f", "."),
        ("-c", "user.name=b", "-c", "user.email=b@test", "commit", "-m", "b"),
    ):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    return folder


def main(pattern="*", every="1"):
    cases = [case for case in MOVING_CASES if fnmatch(str(case), pattern) and case.baseline == case.before]
    counts = Counter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        StandIn() as standin,
        Runner(standin, sys.executable) as runner,
        subprocess.Popen([sys.executable, forking.__file__, f"{scratch}/socket"], stdin=PIPE, stdout=PIPE) as server,
        mock.patch.object(running, "subprocess", Popen=forking.Forked),
    ):
        server.stdout.readline()
        command = running.Command([f"{scratch}/socket"])
        original = functools.cache(lambda case, scenario: runner.run(case.before, scenario))
        for case in cases[:: int(every)]:
            print(case, file=sys.stderr, flush=True)
            if not all(map(runner.has, case.needs)) or "chat" not in original(case, "plain").apis:
                continue
            for change in rename, migrate:
                folder = committed(Path(scratch, change.__name__, str(case)).resolve(), case)
                change(folder, case)
                subject = subjects.of_commit(make_plan([folder]), "HEAD", case.accept)
                found = checklist.verify(subject, command, jobs=1)
                outcome = "passed" if found.passed else "flagged" if not found.same else "nothing reached"
                # test_every_scenario.py has the runner's word on every migration, so only an alarm needs it here.
                is_known = change is migrate and found.passed
                broken_in = None if is_known else first_break(runner, case, folder, original)
                counts[f"{change.__name__}, {'broken' if broken_in else 'right'}: {outcome}"] += 1
                if outcome != ("flagged" if broken_in else "passed") or (broken_in and change is migrate):
                    differences = [(each.name, each.differences[0]) for each in found.scenarios if each.differences]
                    print(case, change.__name__, broken_in or "right", outcome, differences[:2], flush=True)
    for label, count in sorted(counts.items()):
        print(f"{count:4} {label}")


if __name__ == "__main__":
    main(*sys.argv[1:])
