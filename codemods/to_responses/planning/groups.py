"""Which files with calls must be analysed together, because one flow may have calls in several."""

from to_responses.chat.sites import candidate_files, has_old_call, may_have_call
from to_responses.python.index.memo import remembered
from to_responses.python.index.program import Program
from to_responses.test_doubles.find.reach import ties
from to_responses.test_doubles.find.suspects import is_test_code


def programs_with_calls(whole: Program) -> list[Program]:
    """The separate programs that have a call inside the chosen paths."""
    group_of: dict[str, frozenset[str]] = {}
    for path in candidate_files(whole.part(frozenset(filter(whole.project.selected, whole.paths)))):
        if path not in group_of:
            found = whole.graph.connected([path], lambda each: [*_installed_with(whole, each), *ties(whole, each)])
            found = found.union(*{group_of[each] for each in found if each in group_of})
            group_of.update(dict.fromkeys(found, found))
    return [whole.part(each) for each in sorted(set(group_of.values()), key=min)]


def close_to_the_paths(whole: Program) -> Program | None:
    """The files that run with the chosen calls, where that may be all that their verdicts depend on.

    A module that many scripts import ties them into one program, although few flows pass through it. It is enough to
    analyse this part if that leads into no other file with a call. None if tests or an old SDK tie it to more.
    """
    selected = frozenset(filter(whole.project.selected, whole.paths))
    if 2 * len(selected) > len(whole.paths):
        return None
    part = whole.part(frozenset[str]().union(*map(whole.graph.together, candidate_files(whole.part(selected)))))
    # A chosen call may share its flow with any call in the part, and so with the doubles of that call.
    around = part.paths.union(*map(whole.graph.together, candidate_files(part)))
    is_tied = any(is_test_code(whole, path) or has_old_call(whole, path) or ties(whole, path) for path in around)
    return None if is_tied else part


def has_led_to_other_calls(part: Program) -> bool:
    return any(may_have_call(part, path) for path in part.parsed() - part.paths)


def _installed_with(whole: Program, path: str) -> list[str]:
    """Code from before SDK 1.0 is also tied to all such code that is installed with it, since all has one SDK."""
    return _old_files_around(whole, whole.files.subproject(path)) if has_old_call(whole, path) else []


@remembered
def _old_files_around(whole: Program, folder: str) -> list[str]:
    return [
        path for path in whole.graph.connected(whole.files.under(folder), lambda _: ()) if has_old_call(whole, path)
    ]
