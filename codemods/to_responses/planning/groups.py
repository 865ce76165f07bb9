"""Which files with calls must be analysed together, because one flow may have calls in several."""

from to_responses.chat.sites import candidate_files, has_old_call
from to_responses.python.index.memo import remembered
from to_responses.python.index.program import Program
from to_responses.test_doubles.find.reach import ties


def programs_with_calls(whole: Program) -> list[Program]:
    """The separate programs that have a call inside the chosen paths."""
    group_of: dict[str, frozenset[str]] = {}
    for path in candidate_files(whole.part(frozenset(filter(whole.project.selected, whole.paths)))):
        if path not in group_of:
            found = whole.graph.connected([path], lambda each: [*_installed_with(whole, each), *ties(whole, each)])
            found = found.union(*{group_of[each] for each in found if each in group_of})
            group_of.update(dict.fromkeys(found, found))
    return [whole.part(each) for each in sorted(set(group_of.values()), key=min)]


def _installed_with(whole: Program, path: str) -> list[str]:
    """Code from before SDK 1.0 is also tied to all such code that is installed with it, since all has one SDK."""
    return _old_files_around(whole, whole.files.subproject(path)) if has_old_call(whole, path) else []


@remembered
def _old_files_around(whole: Program, folder: str) -> list[str]:
    return [
        path for path in whole.graph.connected(whole.files.under(folder), lambda _: ()) if has_old_call(whole, path)
    ]
