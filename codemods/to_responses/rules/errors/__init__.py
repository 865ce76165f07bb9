"""Errors: each reaches the handler that it reached before."""
