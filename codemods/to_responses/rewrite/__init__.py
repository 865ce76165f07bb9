"""The changes that rules ask for, and how they become new source."""
