"""What a program reads from a result."""
