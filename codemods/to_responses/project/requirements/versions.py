"""Version constraints as pip, Poetry and conda write them: what they allow, and the least edit that raises them."""

import re

from packaging.specifiers import SpecifierSet
from packaging.version import Version

_CLAUSE = re.compile(r"(?P<operator>[<>=!~^]*)(?P<space>\s*)(?P<version>v?\d[\w.!+*-]*)")
_NOT_LOWER_BOUNDS = ("<", "<=", "!=")


def lowest(constraint: str) -> Version:
    """The lower bound, which is 0 if there is none."""
    return min(_lowest(_clauses(option)) for option in constraint.split("||"))


def _lowest(clauses: list[re.Match[str]]) -> Version:
    bound = max((_version(clause) for clause in clauses if _is_lower_bound(clause)), default=Version("0"))
    while any(clause["operator"] == "!=" and _version(clause) == bound for clause in clauses):
        bound = Version(f"{bound.major}.{bound.minor}.{bound.micro + 1}")
    return bound


def reaches(constraint: str, version: str) -> bool:
    """Whether the constraint allows `version` or anything later."""
    return any(
        lowest(option) >= Version(version)
        or all(_allows(clause, version) for clause in _clauses(option) if clause["operator"] not in ("!=", ">"))
        for option in constraint.split("||")
    )


def raised(constraint: str, floor: str, in_shell: bool = False) -> str:
    """The constraint allowing nothing below `floor`. One that names no version stays as it is."""
    if "||" in constraint:
        options = [option.strip() for option in constraint.split("||")]
        new = [raised(option, floor) for option in options]
        return constraint if new == options else " || ".join(dict.fromkeys(new))
    clauses = _clauses(constraint)
    if not clauses or lowest(constraint) >= Version(floor):
        return constraint
    text = _CLAUSE.sub(lambda clause: _raised_clause(clause, floor, in_shell), constraint)
    return text if any(map(_is_lower_bound, clauses)) else f">={floor},{text}"


def _raised_clause(clause: re.Match[str], floor: str, in_shell: bool) -> str:
    operator, space = clause["operator"], clause["space"]
    if not _is_lower_bound(clause):
        return clause[0] if operator == "!=" or _allows(clause, floor) else f"<{space}{Version(floor).major + 1}"
    if operator == ">":
        operator = ">="
    elif _spans_a_major_version(clause):
        major, minor, patch = Version(floor).major, Version(floor).minor, Version(floor).micro
        if operator == "~":
            return f"^{space}{floor}"
        if not patch:
            return f"~={space}{major}.{minor}"
        if in_shell:  # Where a word is not quoted, `<` and `>` redirect.
            return ",".join([f"~={major}.{minor}", *(f"!={major}.{minor}.{each}" for each in range(patch))])
        return f">={space}{floor},<{space}{major + 1}"
    elif clause["version"].endswith("*") and operator != ">=":
        operator = "~="  # A wildcard cannot name a patch release.
    return f"{operator}{space}{floor}"


def _spans_a_major_version(clause: re.Match[str]) -> bool:
    """True of `~=2.1`, `==2.*` and Poetry's `~2`."""
    operator, parts = clause["operator"], len(_version(clause).release)
    if operator == "~=":
        return parts == 2
    return parts == 1 and (operator == "~" or (clause["version"].endswith("*") and operator != ">="))


def _clauses(constraint: str) -> list[re.Match[str]]:
    return list(_CLAUSE.finditer(constraint))


def _is_lower_bound(clause: re.Match[str]) -> bool:
    return clause["operator"] not in _NOT_LOWER_BOUNDS


def _version(clause: re.Match[str]) -> Version:
    return Version(clause["version"].rstrip(".*"))


def _allows(clause: re.Match[str], version: str) -> bool:
    operator, release = clause["operator"], _version(clause).release
    if operator in ("^", "~"):
        fixed = 2 if operator == "~" or release[0] == 0 else 1
        specifier = f">={_version(clause)},=={'.'.join(map(str, release[:fixed]))}.*"
    else:
        specifier = f"{'==' if operator in ('', '=') else operator}{clause['version']}"
    return SpecifierSet(specifier).contains(version, prereleases=True)
