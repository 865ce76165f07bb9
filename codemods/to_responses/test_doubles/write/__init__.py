"""The operations that make a double one of Responses."""
