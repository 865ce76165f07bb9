"""Changes in terms of nodes, and how they become edits of the text."""
