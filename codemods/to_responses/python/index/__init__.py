"""The project's files: what each mentions, which run together, and their parsed modules."""
