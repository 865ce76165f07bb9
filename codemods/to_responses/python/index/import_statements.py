"""A file's import statements, read without parsing it."""

import re
from typing import NamedTuple

_FROM_IMPORT_ON = re.compile(r"import(?=[ \t(\\*])((?:[^\n(\\#;]+|\\\n|\((?:[^)#]|#[^\n]*)*+\))*+)")
_BEFORE_IMPORT = re.compile(r"(?:[^#]*[;:])?[\s>.]*?(?:from\b\s*([\s.]*)([\w.]*)\s*)?")
_NAME = re.compile(r"([\w.*]+)(?:[\s\\]+as[\s\\]+(\w+))?")


class Import(NamedTuple):
    """`source` is None for a plain `import`. Each of `names` comes with the name that it is given."""

    level: int
    source: str | None
    names: tuple[tuple[str, str], ...]

    @property
    def modules(self) -> list[str]:
        """The dotted names that may be modules."""
        if self.source is None:
            return [name for name, _ in self.names]
        start = f"{self.source}." if self.source else ""
        return [self.source, *[start + name for name, _ in self.names if name != "*"]]

    def takes(self, name: str) -> bool:
        return self.source is not None and any(each in (name, "*") for each, _ in self.names)


def imports_in(source: str) -> list[Import]:
    """Those in a docstring count too, as a doctest runs them."""
    found = []
    for match in _FROM_IMPORT_ON.finditer(source):
        start = source.rfind("\n", 0, match.start()) + 1
        while source.endswith("\\\n", 0, start):
            start = source.rfind("\n", 0, start - 1) + 1
        if before := _BEFORE_IMPORT.fullmatch(source[start : match.start()].replace("\\\n", " ")):
            listed = re.sub(r"#[^\n]*", "", match[1]) if "#" in match[1] else match[1]
            names = tuple((name, local or name) for name, local in _NAME.findall(listed))
            found.append(Import((before[1] or "").count("."), before[2], names))
    return found
