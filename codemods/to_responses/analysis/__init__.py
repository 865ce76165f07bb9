"""What names mean and where values go. Returns data and edits nothing."""
