"""Putting calls behind the run-time switch, and taking them out again."""
