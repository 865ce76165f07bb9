"""`make real-servers`: the tool against Ollama, llama-server and LiteLLM. It is no part of the default tests."""
