"""Every case under `fixtures/` is migrated, compared with its `after/`, and run before and after."""

import functools
import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from support.cases import CASES, FIXTURES
from support.projects import assert_sound, migrate, read_project, switch, write_project
from support.runner import assert_same_behaviour


def over(cases):
    """A case's tests go to one worker, which migrates it once."""
    grouped = [pytest.param(case, id=str(case), marks=pytest.mark.xdist_group(str(case))) for case in cases]
    return pytest.mark.parametrize("case", grouped)


each_case = over(CASES)
each_runnable_case = over(case for case in CASES if case.scenarios)


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    @functools.cache
    def migrate_once(case):
        folder = write_project(tmp_path_factory.mktemp("project"), read_project(case.before))
        return migrate(folder, case.accept, case.endpoints)

    return migrate_once


@pytest.fixture(scope="module")
def original_run():
    @functools.cache
    def run_once(runner, case, scenario):
        if missing := [module for module in case.needs if not runner.has(module)]:
            pytest.skip(f"this interpreter lacks {', '.join(missing)}")
        return runner.run(case.baseline, scenario)

    return run_once


def readable(files):
    return {
        name: content.decode(errors="backslashreplace").splitlines(keepends=True) for name, content in files.items()
    }


def test_every_project_is_a_case():
    assert {path.parent for path in FIXTURES.glob("*/*/before")} == {case.folder for case in CASES} != set()


@each_runnable_case
def test_the_original_works(case, each_runner, original_run):
    runs = [original_run(each_runner, case, scenario) for scenario in case.scenarios]
    assert runs[0].ending == "finished", runs[0].stderr
    assert runs[0].stdout
    assert [reason for run in runs for reason in run.refused] == []


@each_case
def test_outcomes(case, migrated):
    calls = migrated(case).plan.calls
    outcomes = Counter(call.outcome for call in calls)
    holds = [hold for call in calls if call.outcome == "manual" for hold in call.holds]
    assert {hold.reason for hold in holds} == set(case.held), holds
    if case.outcomes is None:
        assert set(outcomes) == {"manual" if case.held else "auto"}
    else:
        assert outcomes == case.outcomes


@each_case
def test_output(case, migrated, pytestconfig):
    changed = migrated(case).changed
    if pytestconfig.getoption("--update-fixtures"):
        shutil.rmtree(case.after, ignore_errors=True)
        write_project(case.after, changed)
    assert readable(changed) == readable(read_project(case.after)), "if intended, run pytest --update-fixtures"


@each_case
def test_the_output_parses_and_a_rerun_changes_nothing(case, migrated):
    assert_sound(migrated(case))


@each_case
def test_the_audit_finds_nothing_in_the_output(case, migrated):
    migration = migrated(case)
    written = b"".join(migration.changed.values())
    left = {"stale-double": "mocked" in case.accept and b"mocked:" in written, "left-over": b"left-over:" in written}
    assert {each.name for each in migration.rerun.findings()} == {name for name in left if left[name]}


@each_runnable_case
def test_behaviour_is_kept(case, migrated, each_runner, original_run):
    migration = migrated(case)
    all_moved = all(call.outcome == "auto" for call in migration.plan.calls)
    for scenario in case.scenarios:
        print("scenario:", scenario)
        before, after = original_run(each_runner, case, scenario), each_runner.run(migration.folder, scenario)
        assert_same_behaviour(before, after, case.differs)
        assert not (all_moved and "chat" in after.apis)


# These print what only Chat has: its ids, its system_fingerprint, or a zero that not every host's Chat reports.
TELL_THE_APIS_APART = {"results/fingerprint", "streams/fingerprint", "streams/chunks-relayed"}


@pytest.mark.checklist
@each_case
def test_under_the_switch(case, runner, original_run, tmp_path):
    original = read_project(case.before)
    folder = write_project(tmp_path, original)
    patch = switch(folder)
    if case.scenarios and case.baseline == case.before and patch.calls:
        before = original_run(runner, case, case.scenarios[0])
        after = runner.run(folder, case.scenarios[0], OPENAI_USE_RESPONSES="1")
        assert (after.stdout == before.stdout) != (str(case) in TELL_THE_APIS_APART), after.stderr
        assert_same_behaviour(before, replace(after, stdout=before.stdout), ["query"])  # Azure's version rises.
        may_stay = patch.kept or patch.foreign or patch.left or patch.may_run_alone
        assert "chat" not in after.apis or "Using Chat" in after.stderr or may_stay
    switch(folder, remove=True)
    assert read_project(folder) == original


@pytest.mark.checklist
@each_case
def test_migrate_sees_through_the_switch(case, migrated, tmp_path):
    def verdicts(migration):
        return [(call.function, call.outcome, [hold.reason for hold in call.holds]) for call in migration.plan.calls]

    def words(folder):  # Imports may come in another order or be wrapped, and arguments be lined up differently.
        unwrap = functools.partial(re.sub, rb"import \(([^)]*),\s*\)", rb"import \1")
        return {name: sorted(unwrap(content).split()) for name, content in read_project(folder).items()}

    folder = write_project(tmp_path, read_project(case.before))
    switch(folder)
    assert switch(folder).changes == []
    migration = migrate(folder, case.accept, case.endpoints)
    assert verdicts(migration) == verdicts(migrated(case))
    if any(call.outcome == "manual" for call in migration.plan.calls):
        switch(folder, remove=True)
    assert words(folder) == words(migrated(case).folder)
