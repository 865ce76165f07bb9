"""The last check: a read in the shape of Chat that nothing accounts for.

It starts from the reads and looks back, so a result that was lost on its way forward is still noticed.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator

from to_responses.chat.clients import LOOK_ALIKES
from to_responses.chat.confinement import stays_in_its_variables
from to_responses.chat.results import Access, access
from to_responses.chat.sites import METHODS
from to_responses.chat.type_tests import is_known_to_have_a_key, is_no_result
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.values import Origin, Use
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test, module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, integer, last_name, string
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result.escapes import is_internal_class, spelling

UNTRACED = Reason(
    "untraced-read",
    "{read} is read {where}, and may get this result by a way that is not in view. "
    "Pass the result to it directly, or delete that code if nothing runs it.",
)
IN_A_HOOK = Reason(
    "http-client",
    "{read} is read {where}, maybe in a hook on this call. If it handles Responses, rerun with --accept http-client.",
    "http-client",
)
UNTRACED_IN_TEST = Reason(
    "mocked", "A test reads {read} {where}. Update it by hand, and rerun with --accept mocked.", "mocked"
)

_SHAPES = {
    "choices": ("message", "delta", "finish_reason", "logprobs"),
    "usage": ("prompt_tokens", "completion_tokens", "prompt_tokens_details", "completion_tokens_details"),
    "function": ("arguments",),
}
"""Many objects have one of these fields. It is Chat's if the same function reads one of the fields within it."""
_MAKES_FAKES = ("unittest.mock.", "types.SimpleNamespace", "collections.namedtuple", "builtins.type", "json.")


def check(draft: Draft, *, exhaustive: bool = False) -> None:
    site, run = draft.site, draft.run
    # A result that is known to leave view is held for that, and such reads follow from it.
    gaps = (gap for gap in run.results.gaps[site] if gap.why != "patched" and not is_internal_class(gap))
    if site not in run.results.followed or any(gaps):
        return
    for read in _chat_reads(site.module.program):
        if Use(read.receiver) not in run.results.reads and (reason := _reason_to_hold(draft, read)):
            reason = UNTRACED_IN_TEST if in_test(read.node) and not site.module.is_test else reason
            draft.hold(reason, read.node, read=f"{spelling(read.receiver)}.{read.name}")
            # One is enough to hold the call for good, and a large program has very many.
            if reason is UNTRACED and not exhaustive and site not in run.forced:
                return


def _reason_to_hold(draft: Draft, read: Access) -> Reason | None:
    of_a_dict = read.style in ("key", "get") and not draft.site.old
    if (of_a_dict and read.name != "choices") or (not of_a_dict and _is_a_dict(read.receiver)):
        return None
    if read.name == "function" and not draft.site.request.may_have("tools"):
        return None
    sites, others = draft.run.results.origins(read.receiver)
    if sites:
        return UNTRACED if draft.site in sites and not of_a_dict else None
    if not others.may(_is_a_conduit) or others.example(_is_a_source) or any(map(_ends_at_a_call, others.gaps)):
        return None
    if not others.example() and all(_ends_at_a_look_alike(draft, gap) or _never_runs(gap) for gap in others.gaps):
        return None
    # Other libraries have these parts too, so a trail that is only long says little of them.
    if read.name != "choices" and not others.example() and all(gap.why == "limit" for gap in others.gaps):
        return None
    # Only a hook or a wrapper gets at a result that never leaves its variables, or at its JSON.
    if of_a_dict or stays_in_its_variables(draft.site.node):
        return IN_A_HOOK if _may_be_in_a_hook(read, others.gaps) else None
    return UNTRACED


def _is_a_dict(receiver: ast.expr) -> bool:
    return is_no_result(receiver) or is_known_to_have_a_key(receiver)


def _may_be_in_a_hook(read: Access, gaps: Iterable[Gap]) -> bool:
    """A hook gets the whole result, from code that names the SDK or its transport. A long trail is no sign of one."""
    module = module_of(read.node)
    facts = module.program.facts(module.path)
    names_the_sdk = not (facts.names | facts.strings).isdisjoint(("openai", "httpx", "httpx2"))
    is_called_from_outside = any(gap.why not in ("no-callers", "exported", "nothing", "limit", "cycle") for gap in gaps)
    return read.name == "choices" and names_the_sdk and is_called_from_outside


def _ends_at_a_call(gap: Gap) -> bool:
    """Whether the trail led to a look-alike's call, and was only lost in finding out whose client that is."""
    callee = gap.node.func if isinstance(gap.node, ast.Call) else gap.node
    return isinstance(callee, ast.Attribute) and callee.attr in METHODS and last_name(callee.value) == "completions"


def _ends_at_a_look_alike(draft: Draft, gap: Gap) -> bool:
    """Whether the trail was cut at a field of what another vendor's SDK gave, as the way to its client is long."""
    if gap.why != "limit" or not isinstance(gap.node, ast.Attribute):
        return False
    sites, owners = draft.run.results.origins(gap.node.value)
    may_hold_anything = owners.example(lambda each: each.kind != "external" and not each.is_none)
    is_vendors = owners.example(lambda each: each.kind == "external" and each.name.partition(".")[0] in LOOK_ALIKES)
    return bool(is_vendors) and not sites and not may_hold_anything


def _never_runs(gap: Gap) -> bool:
    """Whether the trail ends in a private function whose name stands nowhere but in its definitions."""
    if gap.why != "no-callers" or not gap.detail.startswith("_") or gap.detail.endswith("__"):
        return False
    program, name = module_of(gap.node).program, gap.detail
    mention = re.compile(rf"(?<!def )\b{name}\b".encode())
    return not any(mention.search(program.contents[path]) for path in program.with_word(name))


def _is_a_conduit(origin: Origin) -> bool:
    """Whether a value comes out of the standard library, which only hands on what it was given."""
    is_standard = origin.kind == "external" and origin.name.partition(".")[0] in sys.stdlib_module_names
    return is_standard and not origin.name.startswith(_MAKES_FAKES)


def _is_a_source(origin: Origin) -> bool:
    return not origin.is_none and not _is_a_conduit(origin)


def _chat_reads(program: Program) -> Iterator[Access]:
    return (read for module in program.modules(_files_with_reads(program)) for read in _chat_reads_in(module))


@remembered
def _files_with_reads(program: Program) -> list[str]:
    return sorted({path for name in _SHAPES for path in _files_reading(program, name)})


def _files_reading(program: Program, name: str) -> set[str]:
    def having(word: str) -> set[str]:
        return {*program.having("attributes", word), *program.having("strings", word)}

    return having(name) if name == "choices" else having(name) & set().union(*map(having, _SHAPES[name]))


@remembered
def _chat_reads_in(module: Module) -> list[Access]:
    found = []
    for name, within in _SHAPES.items():
        frames = {scope_of(each.node).frame for field in within for each in _reads_of(module, field)}
        for read in _reads_of(module, name):
            is_chat = scope_of(read.node).frame in frames or (name == "choices" and _takes_the_first(read.node))
            if is_chat and not called(read.node) and not _is_being_set(read.node):
                found.append(read)
    # Where a function reads the choices, that read speaks for the parts below it.
    whole = {scope_of(each.node).frame for each in found if each.name == "choices"}
    return [each for each in found if each.name == "choices" or scope_of(each.node).frame not in whole]


def _reads_of(module: Module, name: str) -> Iterator[Access]:
    receivers: list[ast.AST] = [each.value for each in module.attributes.get(name, ())]
    for key in (each for each in module.strings if string(each) == name):
        match parent(key):
            case ast.Subscript(value=receiver) | ast.Call(func=ast.Attribute(value=receiver, attr="get")):
                receivers.append(receiver)
            case ast.Call(args=[receiver, _, *_]):
                receivers.append(receiver)
    return (read for each in receivers if (read := access(each)) and read.name == name and not read.is_probe)


def _takes_the_first(choices: ast.expr) -> bool:
    above = parent(choices)
    return isinstance(above, ast.Subscript) and integer(above.slice) == 0 and not _is_indexed(above)


def _is_indexed(node: ast.AST) -> bool:
    above = parent(node)
    return isinstance(above, ast.Subscript) and integer(above.slice) is not None


def _is_being_set(node: ast.AST) -> bool:
    """Whether a read is only the way to a field that is assigned, as when a mock is set up."""
    while isinstance(above := parent(node), ast.Attribute | ast.Subscript) and above.value is node:
        node = above
    return isinstance(getattr(node, "ctx", None), ast.Store)
