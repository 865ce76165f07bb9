"""One module per topic: its rewrites and its reasons to hold a call."""
