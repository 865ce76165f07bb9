"""Where a value comes from and where it goes, and where that is not known."""
