"""Streamlit's and Chainlit's session stores. Each key works like a global of all the code that runs together."""

import ast
from collections import defaultdict
from typing import NamedTuple

from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.values import At, Earlier
from to_responses.python.index.memo import query
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries.functions import SESSION_STORES
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, method_call, string


class Entry(NamedTuple):
    """`writes` are the assignment targets, or the values given to `set`."""

    reads: list[ast.AST]
    writes: list[ast.AST]


class Store(NamedTuple):
    """`open` means that some key is computed, or that the whole store is passed on."""

    entries: dict[str, Entry]
    by_node: dict[ast.AST, str]
    open: bool


@query(lambda program, cut: Store({}, {}, True))
def _store(program: Program) -> Store:
    entries: dict[str, Entry] = defaultdict(lambda: Entry([], []))
    is_open = False
    for word, dotted in SESSION_STORES.items():
        paths = program.having("names", word)
        is_open |= program.unseen(paths, word) is not None
        for module in program.modules(paths):
            for mention in (*module.attributes.get(word, ()), *module.names.get(word, ())):
                if not isinstance(mention, ast.alias) and ask.external_name(mention) == dotted:
                    is_open |= not _note(mention, entries)
    by_node = {node: key for key, entry in entries.items() for node in (*entry.reads, *entry.writes)}
    return Store(dict(entries), by_node, is_open)


def _note(store: ast.AST, entries: dict[str, Entry]) -> bool:
    above = parent(store)
    name, call = method_call(store) or ("", None)
    if call and name in ("get", "pop", "set", "setdefault", "update", "clear", "keys", "items", "values", "to_dict"):
        if not call.args or not (key := string(call.args[0])):
            return name in ("clear", "keys")
        entries[key].reads.extend([call] if name != "set" else [])
        entries[key].writes.extend(call.args[1:2])
    elif isinstance(above, ast.Attribute | ast.Subscript):
        if not (key := above.attr if isinstance(above, ast.Attribute) else string(above.slice)):
            return isinstance(above.ctx, ast.Del)
        (entries[key].writes if isinstance(above.ctx, ast.Store) else entries[key].reads).append(above)
    else:
        return isinstance(above, ast.Compare)
    return True


def _entry(access: ast.AST, node: ast.AST) -> Entry | None:
    """The entry that `node` reads or writes, where `access` is the expression on the store."""
    subject = getattr(access.func if isinstance(access, ast.Call) else access, "value", None)
    if last_name(subject) not in SESSION_STORES:
        return None
    store = _store(module_of(node).program)
    return store.entries[store.by_node[node]] if node in store.by_node and not store.open else None


def values(read: ast.AST) -> list[Earlier] | None:
    """What a read of the session gives, or None if `read` is no such read."""
    entry = _entry(read, read)
    if not entry or read not in entry.reads:
        return None
    program = module_of(read).program
    is_unseen = not entry.writes or _is_widget_key(program, _store(program).by_node[read])
    return [*map(At, entry.writes), *([Gap("unknown", read)] if is_unseen else [])]


def _is_widget_key(program: Program, key: str) -> bool:
    paths = [path for path in program.having("keywords", "key") if program.files.with_text(key, [path])]
    strings = (each for module in program.modules(paths) for each in module.strings if each.value == key)
    return any(getattr(parent(each), "arg", "") == "key" for each in strings)


def readers(write: ast.AST, access: ast.AST) -> list[ast.AST] | None:
    """The reads that a write to the session reaches, or None if `write` is no such write."""
    entry = _entry(access, write)
    return entry.reads if entry and write in entry.writes else None
