"""A file's new bytes, parsed again before they are offered."""

from to_responses.model import FileChange
from to_responses.planning.files import FileRewrite
from to_responses.project.document import read_document
from to_responses.python.index.module import Module
from to_responses.python.source.parsing import parse, parses_natively
from to_responses.rewrite.changes import Changes
from to_responses.rewrite.imports import Imports
from to_responses.rewrite.placement import Definitions


def rewritten(module: Module, changes: Changes) -> FileChange:
    """One file after changes that need no helper."""
    rewrite = FileRewrite(module, [change for _, change in changes.changes], lambda *_: Definitions(Imports(None)))
    return FileChange(module.path, module.program.project.read(module.path), checked(module, rewrite.render()))


def checked(module: Module, data: bytes) -> bytes:
    """Parse a result again. One that this Python could run before must not need a newer one now."""
    document = read_document(module.path, data)
    if len(document.hidden) > len(module.document.hidden):
        raise SyntaxError("a cell no longer parses")
    if not parses_natively(document.code):
        if parses_natively(module.text.code):
            raise SyntaxError("the result does not parse")
        parse(document.code)
    return data
