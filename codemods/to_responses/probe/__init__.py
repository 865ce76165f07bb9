"""Asks a host for what a project uses, through Responses, and after a failure through Chat.

`uses` reads the project, `features` has the requests and what each answer must show, `host` sends them, `replies`
reads the answers, and `probing` gives the verdicts.
"""
