"""The clients that a program builds, and how far each can get."""

import ast
import re
from collections.abc import Iterator

from to_responses.chat.clients import CONSTRUCTORS, LOOK_ALIKES, NO_CHAT_RESOURCE, Client, sdk_client_from
from to_responses.python.flow import ask, classes, members
from to_responses.python.index.facts import Facts
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test, scope_of
from to_responses.python.index.program import Program
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import called, is_tested, passed_to

_OTHER_SDKS = LOOK_ALIKES - NO_CHAT_RESOURCE
_CLASSES = CONSTRUCTORS[:4]
_MAKES_A_CLIENT = re.compile(
    r"instructor\.(from_\w+|a?patch)|litellm\.(\w+\.)?(LiteLLM|Router)|(?!litellm|.*\.types\.|.*Completion)([\w.]+\.[A-Z]\w*|\w+)"
)
"""A factory, a class that is not for data, or the package itself."""


@remembered
def sdk_clients(program: Program) -> list[Client] | None:
    """The SDK clients that the code builds outside its tests; None if the files that may build one are too much."""
    paths = {path for word in ("openai", *_CLASSES) for path in program.with_word(word)}
    building = (path for path in sorted(paths) if _may_build(program.facts(path)))
    own = program.sweep(path for path in building if not program.is_test(path))
    return None if own is None else [each for module in program.modules(own) for each in _sdk_clients_in(module)]


def _may_build(facts: Facts) -> bool:
    if facts.imported_words.isdisjoint(("openai", "*", *_CLASSES)):
        return False
    # The module may also come through one of the project's own.
    has_the_module = "openai" in facts.packages or not facts.taken_words.isdisjoint(("openai", "*"))
    names = [each for each in CONSTRUCTORS if each in _CLASSES or each in facts.taken_names or has_the_module]
    builds = any(facts.first_arguments(each) or facts.renames.get(each) for each in names)
    return builds or (has_the_module and facts.has("attributes", "chat"))


@remembered
def _sdk_clients_in(module: Module) -> list[Client]:
    renames = module.whole.facts(module.path).renames
    found: list[Client] = []
    for name in dict.fromkeys(each for own in CONSTRUCTORS for each in (own, *renames.get(own, ()))):
        for call in module.calls_of(name):
            found += filter(None, map(sdk_client_from, ask.near(call).in_view))
    chats = module.attributes.get("chat", ())
    return found + [Client("openai", each.value) for each in chats if ask.external_name(each.value) == "openai"][:1]


@remembered
def look_alike_files(program: Program) -> list[str]:
    """The files, other than tests, that import another SDK with `chat.completions`, or imitate one."""
    paths = {path for word in (*_OTHER_SDKS, *_CLASSES, "completions") for path in program.having("names", word)}
    return [path for path in sorted(paths) if _has_look_alike(program.facts(path)) and not program.is_test(path)]


def _has_look_alike(facts: Facts) -> bool:
    return bool(_other_sdks(facts)) or _imitates(facts) or not facts.bases.isdisjoint(_CLASSES)


def _other_sdks(facts: Facts) -> frozenset[str]:
    """litellm is mostly used through its functions, which are no client."""
    return facts.packages & (
        _OTHER_SDKS - {"litellm"} if facts.names.isdisjoint(("LiteLLM", "Router")) else _OTHER_SDKS
    )


def _imitates(facts: Facts) -> bool:
    if not {"class", "chat", "completions"} <= facts.names:
        return False
    made = facts.defined | facts.written
    return "chat" in made and ("completions" in made or "completions" in facts.keywords)


@remembered
def look_alikes_in(module: Module) -> list[ast.AST]:
    """The expressions that may make a look-alike, or a class of them whose instances are not all in view."""
    facts = module.whole.facts(module.path)
    found = list(_imported_values(module, _other_sdks(facts)))
    for cls in module.classes:
        if (_imitates(facts) and _has_chat(cls)) or any(each.endswith("OpenAI") for each in classes.foreign_bases(cls)):
            made = ask.constructions(cls)
            found += [each.node for each in made.in_view if not in_test(each.node)]
            found += [cls] if any(not is_outside(gap.why) for gap in made.gaps) else []
    return found


def _has_chat(cls: ast.ClassDef) -> bool:
    return bool(members.own(cls, "exact", "chat"))


def _imported_values(module: Module, packages: frozenset[str]) -> Iterator[ast.AST]:
    """Each client that is made with those packages, and each class of theirs that is passed on."""
    for statement in module.imports:
        for alias in statement.names:
            if (getattr(statement, "module", None) or alias.name).partition(".")[0] in packages:
                for read in variable(alias).reads:
                    node: ast.AST = read
                    while isinstance(parent(node), ast.Attribute):
                        node = parent(node)
                    if not _MAKES_A_CLIENT.fullmatch(ask.external_name(node) or "a.Client"):
                        continue
                    if call := called(node):
                        yield call
                    elif isinstance(parent(node), ast.Assign | ast.Dict | ast.IfExp | ast.Return | ast.keyword):
                        yield node


def is_outside(why: str) -> bool:
    """Whether a gap only leads to code outside the project."""
    return why in ("exported", "no-callers")


@remembered
def aliases(value: ast.AST) -> frozenset[ast.AST] | None:
    """Every expression of the project that can be a value, or None if it may come back from out of view."""
    trail = ask.uses(value)
    calls = filter(None, (passed_to(use.node) for use in trail.in_view))
    if not all(map(_only_looks, calls)) or not all(is_outside(gap.why) for gap in trail.gaps):
        return None
    return frozenset((*trail.aliases, *(use.node for use in trail.in_view)))


def _only_looks(call: ast.Call) -> bool:
    name = ask.external_name(call.func).removeprefix("builtins.")
    return name in ("print", "isinstance", "hasattr", "type", "getattr")


@remembered
def stays_in_its_object(value: ast.AST) -> bool:
    """Whether a method only uses a value, keeps it on `self` or returns it. Others must then ask that object for it.

    Of a class, whether it is not passed on.
    """
    if isinstance(value, ast.ClassDef):
        return all(gap.why != "referenced" or in_test(gap.node) for gap in ask.constructions(value).gaps)
    method = scope_of(value).node
    return isinstance(method, Def) and isinstance(parent(method), ast.ClassDef) and _stays(value, set())


def _stays(node: ast.AST, seen: set[ast.AST]) -> bool:
    if node in seen or is_tested(node):
        return True
    seen.add(node)
    match above := parent(node):
        case ast.IfExp() | ast.BoolOp() | ast.Await():
            return _stays(above, seen)
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) | ast.withitem(optional_vars=target):
            if isinstance(target, ast.Name):
                is_local = variable(target).scope is scope_of(node)
                return is_local and all(_stays(each, seen) for each in variable(target).reads)
            return isinstance(target, ast.Attribute) and classes.own_class(target.value) is not None
    return isinstance(above, ast.Attribute | ast.Return | ast.Expr | ast.Compare)
