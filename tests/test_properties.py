"""Properties of the tool on generated programs. Every run draws the same ones; TO_RESPONSES_EXAMPLES asks for more."""

import os
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from support.cases import CASES
from support.mutations import mutable_files, mutate
from support.programs import PROGRAMS
from support.projects import assert_sound, migrate, write_project
from support.runner import assert_same_behaviour

EXAMPLES = int(os.environ.get("TO_RESPONSES_EXAMPLES", "60"))
seeded = settings(derandomize=True, max_examples=EXAMPLES, deadline=None, suppress_health_check=list(HealthCheck))

# About two in five programs have no piece that must be held.
FAIR_SHARE = 0.25


@pytest.mark.parametrize("kind", PROGRAMS)
def test_composed_programs_work_before_migration(kind, runner, tmp_path_factory):
    @settings(seeded, max_examples=EXAMPLES // 2)
    @given(PROGRAMS[kind])
    def check(program):
        run = runner.run(write_project(tmp_path_factory.mktemp(kind), {"main.py": program.source}))
        assert (run.ending, run.refused, run.apis[:1]) == ("finished", [], ["chat"]), run.stderr

    check()


@pytest.mark.parametrize("kind", PROGRAMS)
def test_a_composed_program_behaves_the_same_or_is_held(kind, runner, tmp_path_factory):
    moved = []

    @seeded
    @given(PROGRAMS[kind])
    def check(program):
        folder = write_project(tmp_path_factory.mktemp(kind), {"main.py": program.source})
        before = runner.run(folder, program.scenario)
        migration = migrate(folder)
        after = runner.run(folder, program.scenario)
        assert_sound(migration)
        assert_same_behaviour(before, after)
        assert list(migration.rerun.findings()) == []
        moved.append("chat" not in after.apis)
        assert moved[-1] or b"TODO(to-responses)" in migration.changed["main.py"]

    check()
    assert sum(moved) >= FAIR_SHARE * len(moved)


# A mutant calls Chat on an answer's text. Its marker quotes that read, so a rerun quotes the migrated one.
REWORDED_ON_A_RERUN = {"clients/one-host-vouched-for"}


@pytest.mark.checklist
@pytest.mark.parametrize("case", list(filter(mutable_files, CASES)), ids=str)
def test_a_mutated_fixture_is_migrated_soundly(case, tmp_path_factory, request):
    if str(case) in REWORDED_ON_A_RERUN:
        request.applymarker(pytest.mark.xfail(reason="a marker quotes code that the patch changes", strict=True))
    random = Random(str(case))
    for _ in range(max(2, EXAMPLES // 30)):
        mutant = mutate(case, random)
        print(mutant)
        folder = write_project(tmp_path_factory.mktemp("mutant"), mutant.files)
        assert_sound(migrate(folder, case.accept, case.endpoints))
