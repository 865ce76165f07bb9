"""The Python API. Everything else in the package may change between releases."""

from to_responses.model import (
    Call,
    FileChange,
    Finding,
    Flow,
    Hold,
    Patch,
    Position,
    Problem,
    Sighting,
    ToResponsesError,
    Unaudited,
)
from to_responses.planning.plan import Plan, make_plan
from to_responses.project.diff import unified_diff
from to_responses.project.writing import write_changes

__all__ = [
    "Call",
    "FileChange",
    "Finding",
    "Flow",
    "Hold",
    "Patch",
    "Plan",
    "Position",
    "Problem",
    "Sighting",
    "ToResponsesError",
    "Unaudited",
    "make_plan",
    "unified_diff",
    "write_changes",
]
