"""A file's new bytes, compiled before they are offered."""

from to_responses.model import FileChange
from to_responses.planning.files import FileRewrite
from to_responses.project.document import read_document
from to_responses.python.index.module import Module
from to_responses.python.source.parsing import compile_errors
from to_responses.rewrite.changes import Changes
from to_responses.rewrite.imports import Imports
from to_responses.rewrite.placement import Definitions


def rewritten(module: Module, changes: Changes) -> FileChange:
    """One file after changes that need no helper."""
    rewrite = FileRewrite(module, [change for _, change in changes.changes], lambda *_: Definitions(Imports(None)))
    return FileChange(module.path, module.program.project.read(module.path), checked(module, rewrite.render()))


def checked(module: Module, data: bytes) -> bytes:
    """Compile a result. It may have no error that the file did not have."""
    document = read_document(module.path, data)
    if len(document.hidden) > len(module.document.hidden):
        raise SyntaxError("a cell no longer parses")
    if (errors := compile_errors(document.code)) and (new := errors - compile_errors(module.text.code)):
        raise SyntaxError(next(iter(new)))
    return data
