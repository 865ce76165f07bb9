"""Functions that a patch writes into the project. They run on Python 3.9 and openai 1.109.1 or later."""
