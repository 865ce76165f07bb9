"""Loops over a stream."""
