"""Facts about code that calls Chat Completions. Returns data and edits nothing."""
