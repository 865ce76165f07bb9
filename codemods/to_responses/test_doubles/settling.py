"""Deciding for each double whether it is rewritten, holds its calls, or is left behind with a marker."""

import ast
from dataclasses import dataclass

from to_responses.python.index.module import module_of
from to_responses.rules.base import Draft, Run
from to_responses.test_doubles import marking
from to_responses.test_doubles.attempt import attempt
from to_responses.test_doubles.find import patched, reach, running, suspects, traffic, unset, wrappers
from to_responses.test_doubles.find.doubles import Double, doubles_in, function_around
from to_responses.test_doubles.read.reading import ASSERTION, Reading, Unsupported
from to_responses.test_doubles.write.base import Rewrite

Caught = dict[Double, list[Draft]]
"""Doubles, each with the calls that it may intercept."""


@dataclass(eq=False)
class _Group:
    """Doubles that are rewritten together. They start as those of one file, with every call that it can load."""

    caught: Caught
    is_narrowed: bool = False
    outcome: Rewrite | Unsupported | None = None


def rewrite_all(run: Run) -> None:
    if not all(draft.site.kept for draft in run.drafts.values()):
        _Settlement(run).settle()


def _calls_of(caught: Caught) -> list[Draft]:
    return list(dict.fromkeys(draft for drafts in caught.values() for draft in drafts))


def _is_held(draft: Draft) -> bool:
    return bool(draft.holds) or draft.site not in draft.run.moving


class _Settlement:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.marks = marking.Marks()
        self.provided = Reading([])
        """What the doubles give their calls. One that is left counts as an outcome, since it has its own marker."""

    def settle(self) -> None:
        run, whole, files = self.run, self.run.program.whole, self._find()
        for group in _grouped(files):
            self._settle(group)
        for draft in run.drafts.values():
            if not draft.site.kept:
                self._hold_unfound(draft, [each.node for file in files for each in file if draft in file[each]])
            self.marks.add_waived(draft)
        self.marks.write()
        if examples := suspects.with_doctests(run.program):
            reached = (reach.files_reached(whole, path) for path in examples)
            marking.hold_files(self._drafts(*reached), examples, "a doctest")
        for paths, played_to in reach.cassettes(run.program):
            if (drafts := self._drafts(played_to)) and (found := traffic.cassettes_among(whole, paths)):
                marking.hold_files(drafts, found, "a recording")

    def _find(self) -> list[Caught]:
        """A file is only parsed if its tests can load a call."""
        found, program = [], self.run.program
        for path in suspects.suspects(program):
            if not (drafts := self._drafts(reach.files_reached(program.whole, path))):
                continue
            if module := program.module(path):
                real = {draft.site.resource for draft in drafts}
                caught = {each: reach.intercepted(each, drafts) for each in doubles_in(module) if each.node not in real}
                found.append({double: calls for double, calls in caught.items() if calls})
            elif any("ompletion" in each for each in program.facts(path).names | program.facts(path).strings):
                marking.hold_files(drafts, [path], "code that does not parse")
        return [each for each in found if not all(draft.site.kept for draft in _calls_of(each))]

    def _drafts(self, *reached: frozenset[str]) -> list[Draft]:
        return [draft for site, draft in self.run.drafts.items() if any(site.module.path in each for each in reached)]

    def _settle(self, group: _Group) -> None:
        drafts, outcome = _calls_of(group.caught), group.outcome
        if any(map(marking.is_waived, drafts)) and (isinstance(outcome, Unsupported) or any(map(_is_held, drafts))):
            self._salvage(group.caught)
        elif isinstance(outcome, Rewrite):
            self._take(outcome)
        if isinstance(outcome, Unsupported):
            in_test = running.in_tests(outcome.node)
            marking.hold(drafts, outcome.node if in_test else next(iter(group.caught)).node, outcome.part)
            self.provided.outcomes += [
                double.node for double in group.caught if not any(map(marking.is_waived, drafts))
            ]

    def _take(self, rewrite: Rewrite) -> None:
        first, sites = rewrite.drafts[0], [draft.site for draft in rewrite.drafts]
        # Under the decision, a call that could move does not wait for one that only shares its double.
        for draft in rewrite.drafts:
            if not (marking.is_waived(draft) and draft.share(sites)):
                draft.join(sites, "one test double stands in for both", next(iter(rewrite.outcomes), None))
        first.changes += rewrite.changes
        self.provided.outcomes += rewrite.outcomes
        self.provided.blanks += rewrite.blanks
        self.provided.understood |= rewrite.understood

    def _salvage(self, caught: Caught) -> None:
        """Give up one test after another, until the doubles of the rest can be rewritten."""
        held = [each.site.node for each in _calls_of(caught) if _is_held(each)]
        active = {double: drafts for double, drafts in caught.items() if not any(map(_is_held, drafts))}
        given_up: set[ast.AST] = set()
        while active and isinstance(outcome := _attempt(active, given_up), Unsupported):
            tests = {*running.tests_around(outcome.node), function_around(outcome.node) or outcome.node}
            # A test of a call that stays on Chat must keep working, and so must whatever it shares.
            if tests <= given_up or any(running.may_run(test, call) for test in tests for call in held):
                active = {}
                break
            given_up |= tests
            if running.in_tests(outcome.node):
                self.marks.add(outcome.node, _calls_of(active), "rest", outcome.part)
            self.provided.outcomes.append(outcome.node)
            active = {each: active[each] for each in active if not given_up.issuperset(running.tests_around(each.node))}
        if active and isinstance(outcome, Rewrite):
            self._take(outcome)
            for node in outcome.left or ():
                self.marks.add(node, outcome.drafts, "assertion", ASSERTION)
        for double, drafts in caught.items():
            if double not in active:
                self.marks.add(double.node, drafts, marking.advice_for(double, any(map(_is_held, drafts))))
                self.provided.outcomes.append(double.node)
                marking.hold(
                    drafts if any(map(marking.is_waived, drafts)) else [], double.node, "a call that moves alone"
                )

    def _hold_unfound(self, draft: Draft, doubles: list[ast.AST]) -> None:
        """The mocks that can stand in a call's way without naming Chat."""
        site, provided = draft.site, self.provided
        for fake in wrappers.fakes_for(draft, provided.understood):
            marking.hold([draft], fake, "a fake result that may reach the code without the call")
            self.marks.add(fake, [draft], "result")
        for patch in traffic.answering_everything(suspects.test_code(site.module.program)):
            if any(running.may_run(test, site.node) for test in running.tests_around(running.extent(patch))):
                marking.hold([draft], patch, "HTTP traffic")
                self.marks.add(patch, [draft], "http")
        for mock in patched.mocked_sdks(doubles) if unset.converts_messages_made_by_sdk(draft) else ():
            marking.hold([draft], mock, "messages that a mock of the SDK makes")
            self.marks.add(mock, [draft], "types")
        if unset.reads_made_up_fields(draft):
            for mock in unset.bare_mocks(site, doubles, provided.outcomes, provided.blanks if doubles else []):
                marking.hold([draft], mock, "a test that gives it no result")
                self.marks.add(mock, [draft], "bare")


def _attempt(caught: Caught, given_up: set[ast.AST] | None = None) -> Rewrite | Unsupported:
    try:
        return attempt(list(caught), _calls_of(caught), given_up)
    except Unsupported as refusal:
        return refusal


def _grouped(files: list[Caught]) -> list[_Group]:
    """Groups that share a fake are merged. One that cannot move whole is split by the calls that its tests can run."""
    groups = [_Group(each) for each in files]
    while group := next((each for each in groups if each.outcome is None), None):
        group.outcome = outcome = _attempt(group.caught)
        is_refused = isinstance(outcome, Unsupported)
        if isinstance(outcome, Unsupported) and (other := _owner(outcome.node, group, groups)):
            groups.remove(other)
            groups[groups.index(group)] = _Group(group.caught | other.caught, group.is_narrowed or other.is_narrowed)
            continue
        is_split = not group.is_narrowed and (is_refused or any(map(_is_held, _calls_of(group.caught))))
        if is_split and (parts := _narrowed(group.caught)) != [group.caught]:
            groups.remove(group)
            groups += [_Group(each, is_narrowed=True) for each in parts]
    return groups


def _owner(node: ast.AST, group: _Group, groups: list[_Group]) -> _Group | None:
    """The other group whose test code a refusal points at."""
    module = module_of(node)
    others = [each for each in groups if each is not group and any(module_of(d.node) is module for d in each.caught)]
    if not others or all(module_of(each.node) is not module for each in group.caught):
        return next(iter(others), None)
    tests = set(running.tests_around(node)).difference(*(running.tests_around(each.node) for each in group.caught))
    return next(
        (each for each in others if any(tests.intersection(running.tests_around(d.node)) for d in each.caught)), None
    )


def _narrowed(caught: Caught) -> list[Caught]:
    parts: list[Caught] = []
    for double, drafts in caught.items():
        foreign = reach.foreign_calls(drafts[0].run, reach.files_around(double.node))
        met = running.meeting(double.node, [*(each.site.node for each in drafts), *foreign])
        if not (own := [each for each in drafts if each.site.node in met]):
            continue
        sharing = [part for part in parts if not set(own).isdisjoint(_calls_of(part))]
        parts = [part for part in parts if part not in sharing]
        parts.append({each: calls for part in sharing for each, calls in part.items()} | {double: own})
    return [{each: part[each] for each in caught if each in part} for part in parts]
