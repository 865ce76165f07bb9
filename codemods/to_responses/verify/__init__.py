"""Runs a user's command before and after a migration, against the stand-in, and compares what it does.

`subjects` says what the two versions are, `copies` lays them out, `running` runs the command with `guest` inside it,
`comparing` and `noise` find the differences, `hiding` takes keys out of them, and `checklist` goes through the
scenarios.
"""
