"""What Python code means. Knows nothing of OpenAI, returns data and edits nothing."""
