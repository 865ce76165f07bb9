"""What the real servers are known to get wrong, and their replies to `probe`, which the default tests replay."""

import json
from pathlib import Path

from real_servers.relay import request_key
from real_servers.servers import MODEL
from to_responses.probe.features import FEATURES
from to_responses.probe.host import open_host
from to_responses.probe.probing import Probe

FOLDER = Path(__file__).with_name("recorded")
TOKEN_LIMIT = 64
LOST, ABSENT = "lost by migrating", "absent on both"
BOTH_LOCAL_SERVERS = {
    "cut": LOST,
    "stream-cut": LOST,
    "stream-index": LOST,
    "empty-pieces": LOST,
    "call-pieces": LOST,
    "tool-text": LOST,
    "logprobs": LOST,
    "refusal-part": ABSENT,
    "tool-choice": ABSENT,
    "web-search": ABSENT,
}
GAPS = {
    "ollama": BOTH_LOCAL_SERVERS | dict.fromkeys(["json-object", "usage-details", "text-parts", "call-fields"], LOST),
    "llama-server": BOTH_LOCAL_SERVERS
    | dict.fromkeys(["untyped-history", "json-schema", "stream-start", "bare-tool"], LOST),
    "litellm": {
        "logprobs": ABSENT,  # Its Chat cannot read the logprobs of Ollama either.
        "answer-fields": LOST,
        "unasked-usage": LOST,
    },
}


def full_probe(url):
    return Probe(open_host(url, MODEL, None, None, seconds=300), [], everything=True, token_limit=TOKEN_LIMIT)


def probe_everything(url):
    return {each.feature.name: each.verdict for each in full_probe(url).results()}


def request_names(url):
    """A recording names each request by its first feature, so that it outlives a small change to the request."""
    probe, names = full_probe(url), {}
    for feature in probe.features:
        for api in "responses", "chat":
            names.setdefault(request_key(f"/{api}", json.dumps(probe.request(feature, api))), f"{feature.name} {api}")
    return names


def first_alternative(token):
    return {"top_logprobs": token["top_logprobs"][:1]} if isinstance(token.get("top_logprobs"), list) else {}


def with_one_alternative(text):
    """llama-server lists twenty alternatives for each token, which are most of a recording's size."""
    if '"top_logprobs":[{' not in text:
        return text
    return json.dumps(json.loads(text, object_hook=lambda it: it | first_alternative(it)))


def save_recording(name, server, replies):
    asked = {request: replies[key] for key, request in request_names(server.url).items() if key in replies}
    recorded = {request: [status, kind, with_one_alternative(text)] for request, (status, kind, text) in asked.items()}
    FOLDER.mkdir(exist_ok=True)
    document = {"server": f"{server.name} {server.version}", "replies": recorded}
    (FOLDER / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n")


def load_recording(name, url):
    recorded = json.loads((FOLDER / f"{name}.json").read_text())["replies"]
    return {key: recorded[request] for key, request in request_names(url).items() if request in recorded}


def support_table(verdicts):
    """The table of docs/probe.md, from the verdicts by server and feature."""
    short = {LOST: "**lost**", ABSENT: "absent"}
    servers = [json.loads((FOLDER / f"{name}.json").read_text())["server"] for name in verdicts]
    rows = [
        [
            f"`{feature.name}`",
            feature.about,
            *(short.get(it[feature.name], it[feature.name]) for it in verdicts.values()),
        ]
        for feature in FEATURES
    ]
    head = ["Feature", "What it is", *servers]
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])
