"""Text to a tree, and what the tree alone shows."""
