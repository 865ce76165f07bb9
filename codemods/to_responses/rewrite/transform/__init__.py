"""Applying operations with LibCST. Only this package imports it, and only when a patch is made."""
