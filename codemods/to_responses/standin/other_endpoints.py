"""Answers for what programs commonly ask on their way to a call. No migration changes these requests."""

import base64
import random
import struct
from collections.abc import Callable

from .answers import CREATED
from .meaning import Json


def embeddings(body: Json) -> Json:
    texts = body["input"]
    if isinstance(texts, str) or isinstance(texts[0], int):
        texts = [texts]
    size = body.get("dimensions") or (3072 if "large" in body["model"] else 1536)
    data = []
    for index, text in enumerate(texts):
        numbers = random.Random(str(text))
        vector = [numbers.gauss(0, size**-0.5) for _ in range(size)]
        packed = base64.b64encode(struct.pack(f"<{size}f", *vector)).decode()
        embedding = packed if body.get("encoding_format") == "base64" else vector
        data.append({"object": "embedding", "index": index, "embedding": embedding})
    usage = {"prompt_tokens": len(data), "total_tokens": len(data)}
    return {"object": "list", "model": body["model"], "data": data, "usage": usage}


def moderations(body: Json) -> Json:
    result = {"flagged": False, "categories": {}, "category_scores": {}}
    count = 1 if isinstance(body["input"], str) else len(body["input"])
    return {"id": "modr-standin", "model": body.get("model", "omni-moderation-latest"), "results": [result] * count}


def models(body: Json) -> Json:
    return {"object": "list", "data": [{"id": "gpt-5.4", "object": "model", "created": CREATED, "owned_by": "openai"}]}


OTHER_ENDPOINTS: dict[str, Callable[[Json], Json]] = {each.__name__: each for each in (embeddings, moderations, models)}
