"""Converting a recording: one body, or a VCR cassette in YAML or JSON."""

import json
import re
import zlib
from typing import Any

import yaml

from to_responses.fakes import bodies
from to_responses.fakes.bodies import Json, Unconvertible

_ROUTE = "/chat/completions"
_ABOUT_THE_BYTES = ("content-length", "content-encoding")


def convert(data: bytes) -> bytes:
    """Raises Unconvertible."""
    try:
        text = data.decode("utf-8-sig")
        is_json = text.lstrip().startswith("{")
        is_cassette = re.search(r'"interactions"\s*:' if is_json else r"(?m)^interactions:", text)
        if not is_cassette:
            return bodies.convert(text).encode(errors="backslashreplace")
        cassette = json.loads(text) if is_json else yaml.safe_load(text)
        chats = [each for each in cassette["interactions"] if _ROUTE in each["request"]["uri"]]
        if not chats:
            raise Unconvertible("it has no Chat request")
        for each in chats:
            _convert_interaction(each["request"], each["response"])
    except UnicodeDecodeError as error:
        raise Unconvertible("it is not UTF-8, or has a body that is compressed other than by gzip") from error
    except (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError, RecursionError, zlib.error) as error:
        raise Unconvertible("it is not a cassette in VCR's format") from error
    return (json.dumps(cassette, indent=4) + "\n" if is_json else yaml.safe_dump(cassette, sort_keys=False)).encode()


def _convert_interaction(request: Json, response: Json) -> None:
    """VCR matches a request by its method and URL, so its body is left as it was recorded."""
    if "/deployments/" in request["uri"]:
        raise Unconvertible("its Azure URL depends on how the moved call is set up; record it again")
    request["uri"] = request["uri"].replace(_ROUTE, "/responses")
    if (response["status"]["code"] if "status" in response else response["status_code"]) != 200:
        return
    holder, key = (response["body"], "string") if "body" in response else (response, "content")
    holder[key] = bodies.convert(_text(holder[key]))
    headers = response.get("headers") or {}
    response["headers"] = {name: value for name, value in headers.items() if name.lower() not in _ABOUT_THE_BYTES}


def _text(body: Any) -> str:
    if isinstance(body, str):
        return body
    return (zlib.decompress(body, wbits=31) if body.startswith(b"\x1f\x8b") else body).decode()
