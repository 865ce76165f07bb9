"""Move Python projects from OpenAI Chat Completions to the Responses API."""
