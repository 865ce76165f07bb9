"""Where a value comes from and where it goes, and where that is not known. `ask` has the questions."""

from to_responses.python.flow import backward, callers, forward

__all__ = ["backward", "callers", "forward"]
"""Importing these answers the questions."""
