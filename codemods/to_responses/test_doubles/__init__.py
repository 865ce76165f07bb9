"""Test doubles. A stale one lets a test reach the real service, so each moves with its calls or holds them."""
