"""A project opened for questions to the analysis of Python alone."""

import ast
from textwrap import dedent

from support.projects import write_project
from to_responses.project.tree import open_project
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.index.subject import Subject
from to_responses.python.source.nodes import parent

PACKAGE = '[build-system]\nrequires = ["hatchling"]\n'


def program_of(folder, files):
    """`files` is a dict of sources by path, or the source of `main.py`."""
    files = {"main.py": files} if isinstance(files, str) else files
    write_project(folder, {name: dedent(source) for name, source in files.items()})
    return Program(open_project([folder]), Subject())


def calls_of(program, name):
    """The calls of a plain name, by file and then by line."""
    mentions = (each for module in program.modules(program.contents) for each in module.names.get(name, ()))
    return [parent(each) for each in mentions if getattr(parent(each), "func", None) is each]


def line_of(node):
    return module_of(node).path, node.lineno


def sources_of(found):
    return {ast.unparse(each.node) for each in found.in_view}


def whys(found):
    return {gap.why for gap in found.gaps}
