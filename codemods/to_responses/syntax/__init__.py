"""Parsing source, and editing it without disturbing its layout."""
