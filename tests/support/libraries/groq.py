import openai


class Groq:
    def __init__(self, **options):
        self.chat = openai.OpenAI(**options).chat
