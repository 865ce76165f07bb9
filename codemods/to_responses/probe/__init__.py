"""Asks a host for what a project uses, through Responses, and after a failure through Chat.

`uses` reads the project, and `features` ties each use to one of the `prompts` and to the `flaws` that its answer may
have. `host` sends the requests, `replies` reads the answers, and `probing` gives the verdicts.
"""
