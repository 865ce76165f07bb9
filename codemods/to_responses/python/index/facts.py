"""One table of facts for each file, read from its tokens at a twentieth of the cost of parsing it.

A column may have a word too many and never lacks one, so it says which files need not be parsed. Comments and line
wrapping do not show in it.
"""

import re
from collections import defaultdict
from collections.abc import Container
from functools import cached_property
from typing import Literal

from to_responses.python.index import clues
from to_responses.python.index.import_statements import Import, imports_in
from to_responses.python.source.text import STRING_OR_COMMENT

Column = Literal[
    "names", "defined", "bases", "patterns", "attributes", "outside_attributes", "written", "outside_written",
    "keywords", "strings",
]  # fmt: skip

_TOKENS = re.compile(f"({STRING_OR_COMMENT.pattern})", re.DOTALL)
_BRACKETS = re.compile(r"([(\[{)\]}])")
_INNERMOST = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_WORD = re.compile(r"\w+")
_FORMAT_PREFIX = re.compile(r"(?i)(?<!\w)(?:r?[ft]|[ft]r)$")
_NAMING_STRING = re.compile(r"""["']+[\w./:{}%*-]+["']+""")
_FIELD = re.compile(r"\{([\w.\[\]]+)")
_INNER_EQUALS = "\x01"
"""Stands for `=` within brackets, so that any other ends an assignment's targets."""

_ATTRIBUTE = re.compile(r"\. *(\w+)")
_OUTSIDE_ATTRIBUTE = re.compile(r"\.(?<!(?<![\w.])self\.) *(\w+)")
_IMPORT_LINE = re.compile(r"\n? *(?:from|import) [^\n;]*(?:\n|$)")
_TARGETS = (
    r"\n[^\n]*=(?<![=!]=)(?!=)",
    r"for (?<!\wfor )[^\n]*? in\b",
    r"as (?<!\was )[^\n]*",
    r"del (?<!\wdel )[^\n]*",
)
"""Each starts with a literal, which `re` finds many times faster than one of several alternatives."""
_DEFINITIONS = (r"def (?<!\wdef ) *(\w+)", r"class (?<!\wclass ) *(\w+)", r"\n ++(\w++) *+[:=]")
_NOT_THE_TARGET = r"\b(?! *[.(\[])"
_WRITTEN = re.compile(_ATTRIBUTE.pattern + _NOT_THE_TARGET)
_OUTSIDE_WRITTEN = re.compile(_OUTSIDE_ATTRIBUTE.pattern + _NOT_THE_TARGET)
_UNBOUND_SELF = re.compile(r"\n(?:async +)?def +\w+ *\( *self\b")
_RENAME = re.compile(r"\n[ \t]*+(\w++) *+(?::[^=\n]*+)?= *+\(? *+(?:\w++ *+\. *+)*+(\w++) *+\)? *+(?=\n)")


def _without_brackets(code: str) -> str:
    """The code with nothing left of the brackets that open and close in it, or of what is inside them."""
    while (shorter := _INNERMOST.sub("", code)) != code:
        code = shorter
    return code


class Facts:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._calls: dict[str, list[str]] = {}
        self._stands: dict[tuple[str, str], bool] = {}

    @property
    def _source(self) -> str:
        source = self._data.decode("utf-8-sig", "replace")
        return source.replace("\r\n", "\n").replace("\r", "\n") if "\r" in source else source

    def has(self, column: Column, word: str) -> bool:
        """Whether a column may have a word. The file is not split into tokens if its bytes rule that out."""
        if not word.isascii():
            return True
        clue = None if column in vars(self) else clues.FOR_COLUMN.get(column)
        return (not clue or clue(self._data, word.encode())) and word in getattr(self, column)

    @cached_property
    def imports(self) -> list[Import]:
        return imports_in(self._source)

    @cached_property
    def packages(self) -> frozenset[str]:
        """The top-level names that are imported."""
        absolute = (dotted for each in self.imports if not each.level for dotted in each.modules)
        return frozenset(dotted.partition(".")[0] for dotted in absolute)

    @cached_property
    def imported_words(self) -> frozenset[str]:
        """Every part of the names that are imported, and `*`."""
        names = (name for each in self.imports for name in (each.source or "", *(old for old, _ in each.names)))
        return frozenset(".".join(names).split("."))

    @cached_property
    def taken_words(self) -> frozenset[str]:
        """Like `imported_words`, without the modules after `from`."""
        return frozenset(".".join(name for each in self.imports for name, _ in each.names).split("."))

    @cached_property
    def taken_names(self) -> frozenset[str]:
        """What follows `from ... import`, and `*`."""
        return frozenset(name for each in self.imports if each.source is not None for name, _ in each.names)

    @cached_property
    def bound_by_import(self) -> frozenset[str]:
        return frozenset(part for each in self.imports for _, local in each.names for part in local.split("."))

    @cached_property
    def _lexed(self) -> tuple[str, list[str]]:
        """The code, in which each string is empty but for the fields of an f-string, and those strings."""
        parts = _TOKENS.split(self._source)
        strings, open_fields = [], 0
        for index in range(1, len(parts), 2):
            token = parts[index]
            if token[0] == "#":
                parts[index] = ""
                continue
            strings.append(token)
            parts[index] = '""'
            # From Python 3.12 a field may hold the string's own quote, which seems to end the string.
            open_fields = 0 if "\n" in parts[index - 1] else open_fields
            if open_fields > 0 or ("{" in token and _FORMAT_PREFIX.search(parts[index - 1][-3:])):
                fields = token if open_fields > 0 else token[token.index("{") :]
                parts[index] += " {} ".format(re.sub(r"[^\w.]+", " ", fields))
                strings += re.findall(r"""["'][\w.]+["']""", fields)
                open_fields = max(open_fields, 0) + token.count("{") - token.count("}")
        return "".join(parts).replace("\\\n", " "), strings

    @cached_property
    def _statements(self) -> str | None:
        """The code with each statement on one line; None if its brackets do not match."""
        parts, depth = _BRACKETS.split(self._lexed[0]), 0
        for index in range(1, len(parts), 2):
            depth += 1 if parts[index] in "([{" else -1
            if depth > 0:
                parts[index + 1] = parts[index + 1].replace("\n", " ").replace("=", _INNER_EQUALS)
        return None if depth else "\n{}\n".format("".join(parts).replace("\t", " "))

    def _find(self, pattern: str | re.Pattern[str], within: str | None) -> frozenset[str]:
        return self.names if within is None else frozenset(re.findall(pattern, within))

    @cached_property
    def names(self) -> frozenset[str]:
        """Every word of the code."""
        return frozenset(_WORD.findall(self._lexed[0]))

    @cached_property
    def defined(self) -> frozenset[str]:
        """Functions and classes, and the indented names that are assigned or annotated, as a class's fields are."""
        return frozenset[str]().union(*(self._find(pattern, self._statements) for pattern in _DEFINITIONS))

    @cached_property
    def bases(self) -> frozenset[str]:
        """The words in the lists of base classes."""
        headers = self._statements and " ".join(re.findall(r"class +\w+ *([(\[][^\n]*)", self._statements))
        return self._find(_WORD, headers)

    @cached_property
    def attributes(self) -> frozenset[str]:
        """Each `name` of an `x.name`."""
        return self._find(_ATTRIBUTE, self._statements)

    @cached_property
    def outside_attributes(self) -> frozenset[str]:
        """Those whose `x` may be other than a method's `self`."""
        return self._find(_OUTSIDE_ATTRIBUTE if self._self_is_bound else _ATTRIBUTE, self._statements)

    @cached_property
    def written(self) -> frozenset[str]:
        """The attributes that are assigned."""
        return self._find(_WRITTEN, self._targets)

    @cached_property
    def outside_written(self) -> frozenset[str]:
        return self._find(_OUTSIDE_WRITTEN if self._self_is_bound else _WRITTEN, self._targets)

    @cached_property
    def _targets(self) -> str | None:
        code = self._statements
        return code and "\n".join(target for pattern in _TARGETS for target in re.findall(pattern, code))

    @property
    def _self_is_bound(self) -> bool:
        return not _UNBOUND_SELF.search(self._statements or "")

    @cached_property
    def keywords(self) -> frozenset[str]:
        """The keywords of calls."""
        return self._find(rf"[(,] *(\w+) *{_INNER_EQUALS}", self._statements)

    @cached_property
    def naming_strings(self) -> frozenset[str]:
        """The strings that may name something: an identifier, a dotted name, a path or a URL."""
        return frozenset(each.strip("\"'") for each in self._lexed[1] if _NAMING_STRING.fullmatch(each))

    @cached_property
    def strings(self) -> frozenset[str]:
        """The words of those strings, and of the fields in templates such as `"{reply.text}"`."""
        return self.template_fields.union(_WORD.findall(" ".join(self.naming_strings)))

    @cached_property
    def template_fields(self) -> frozenset[str]:
        fields = (field for each in self._lexed[1] if "{" in each for field in _FIELD.findall(each))
        return frozenset(_WORD.findall(" ".join(fields)))

    def may_have_field(self, name: str) -> bool:
        """Whether a template may read an attribute of this name, as `"{reply.name.title}"` does."""
        return clues.may_be_in_field(self._data, name.encode()) and name in self.template_fields

    def may_pass(self, name: str) -> bool:
        """Whether a name, or an attribute of that name, may be an argument."""
        return not name.isascii() or clues.may_be_argument(self._data, name.encode())

    def passes(self, name: str, functions: Container[bytes]) -> bool:
        """Whether a string that is a name, or ends in `.name`, may be an argument of one of some functions."""
        return clues.passes(self._data, name.encode(errors="replace"), functions)

    @cached_property
    def patterns(self) -> frozenset[str]:
        """The words after each `case`."""
        return self._find(_WORD, self._statements and " ".join(re.findall(r"\n +case\b([^\n]*)", self._statements)))

    @cached_property
    def renames(self) -> dict[str, list[str]]:
        """The other names that a name gets, by `name as other` or `other = x.name`."""
        found: dict[str, list[str]] = defaultdict(list)
        for each in self.imports:
            for name, local in each.names:
                found[name.rpartition(".")[2]] += [local] if local != name else []
        for local, name in _RENAME.findall(self._statements or ""):
            found[name].append(local)
        return found

    def uses_as_value(self, name: str) -> bool:
        """Whether a name stands outside the imports with neither an attribute nor a call after it."""
        return self._has(name, r"(?! *[.(])")

    def uses_as_qualifier(self, name: str) -> bool:
        """Whether a name stands outside the imports with an attribute after it."""
        return self._has(name, r" *\)* *\.")

    def _has(self, name: str, following: str) -> bool:
        if (name, following) not in self._stands:
            self._stands[name, following] = self._search(name, following)
        return self._stands[name, following]

    def _search(self, name: str, following: str) -> bool:
        code = self._statements or self._lexed[0]
        starts = (code.rfind("\n", 0, each.start()) for each in re.finditer(rf"{name}\b(?<!\w{name}){following}", code))
        return any(not _IMPORT_LINE.match(code, max(start, 0)) for start in starts)

    @cached_property
    def _imported_as(self) -> frozenset[str]:
        return frozenset(old.rpartition(".")[2] for each in self.imports for old, local in each.names if local != old)

    def may_rename(self, name: str) -> bool:
        """False where the bytes alone show that `renames` has nothing for a name."""
        if name in self._imported_as or "renames" in vars(self) or not name.isascii():
            return True
        return name.encode() in self._assigned_names

    @cached_property
    def _assigned_names(self) -> set[bytes]:
        return clues.assigned_names(self._data)

    def arguments(self, function: str) -> list[str]:
        """The rest of the statement after each call of a function, with no spaces and no `=`."""
        code = self._statements or self._lexed[0].replace("\n", " ")
        calls = re.findall(rf"{function}(?<!\w{function}) *\((?=([^\n]*))", code)
        return [each.replace(" ", "").replace(_INNER_EQUALS, "") for each in calls]

    def calls_with_several(self, function: str) -> bool:
        """Whether a function may be called with several arguments. A call on one name needs no tokens to tell."""
        word = function.encode()
        may_be = re.search(rb"%b(?<!\w%b)\s*+\((?!\s*+[\w.]++\s*+\))" % (word, word), self._data)
        rests = self.arguments(function) if may_be else ()
        return any("," in _without_brackets(each).partition(")")[0] for each in rests)

    def first_arguments(self, function: str) -> list[str]:
        """The start of each call of a function, to its second comma. Any string shows as `""`."""
        if function not in self._calls:
            self._calls[function] = self._first_arguments(function) if function.encode() in self._data else []
        return self._calls[function]

    def _first_arguments(self, function: str) -> list[str]:
        calls = re.findall(
            rf"{function}(?<!\w{function}) *\(((?:[^(),]|\([^()]*\))*(?:,[^,)]*)?)", self._statements or self._lexed[0]
        )
        return [each.replace(" ", "") for each in calls]
