"""What becomes of each Chat Completions keyword. The rules read these tables too, so this file imports no SDK."""

from typing import Any

RENAMED_OPTIONS = {
    "messages": "input",
    "max_tokens": "max_output_tokens",
    "max_completion_tokens": "max_output_tokens",
    "functions": "tools",
    "function_call": "tool_choice",
}

NESTED_OPTIONS = {
    "response_format": ("text", "format"),
    "verbosity": ("text", "verbosity"),
    "reasoning_effort": ("reasoning", "effort"),
}

CHAT_ONLY_DEFAULTS: dict[str, Any] = {
    "n": 1,
    "stop": [],
    "seed": None,
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "logit_bias": {},
    "prediction": None,
    "modalities": ["text"],
    "audio": None,
    "web_search_options": None,
}
