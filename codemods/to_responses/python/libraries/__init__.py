"""What the standard library and well-known packages do with their arguments."""
