"""The calls of which the audit sees too little to say that they are right."""

import ast

from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.model import Unaudited
from to_responses.python.flow import ask
from to_responses.python.index.module import in_test, module_of, position
from to_responses.python.source.shapes import last_name

_HOW = {
    "limit": "passes through more code than is followed",
    "cycle": "passes through more code than is followed",
    "unparsable": "may be read in a file that cannot be parsed",
    "no-callers": "is returned to callers that are not in view",
    "exported": "can be read outside the project",
    "stored": "is stored in an object that is not followed",
}


def unaudited(site: Site, results: Results) -> Unaudited | None:
    for gap in results.gaps[site]:
        if gap.why != "patched" and not in_test(gap.node):
            how = _HOW.get(gap.why, "goes to code that is not in view")
            return Unaudited(position(site.node), f"Its result {how}, at {position(gap.node)}.")
    splats = [each.value for each in site.request.splats if not _is_converted(each.value)]
    if site.request.unseen and (hidden := next((each for each in splats if ask.contents(each).gaps), None)):
        return Unaudited(position(site.node), f"Some keys of **{last_name(hidden) or 'options'} are out of view.")
    return None


def _is_converted(options: ast.expr) -> bool:
    """Whether one of our helpers makes the options, and so refuses what Responses does not take."""
    is_helper = module_of(options).whole.subject.is_helper
    return isinstance(options, ast.Call) and ask.near(options.func).must(lambda each: is_helper(each.node))
