"""What the run-time switch adds to a request. Recorded answers are replayed in memory, so no network time is in it."""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from types import ModuleType, SimpleNamespace

import openai

from to_responses.standin.server import StandIn
from to_responses.switch.runtime import module_source

PIECES = 200
QUESTION = {"role": "user", "content": "Where is my parcel? " * 20}
TOOLS = [{"type": "function", "function": {"name": f"tool_{n}", "parameters": {"type": "object"}}} for n in range(10)]
REQUESTS = {
    "One question": {"messages": [QUESTION]},
    "41 turns and 10 tools": {
        "messages": [QUESTION, {"role": "assistant", "content": "On its way. " * 40}] * 20 + [QUESTION],
        "tools": TOOLS,
    },
    f"A stream of {PIECES} pieces": {"messages": [QUESTION], "stream": True},
}


class Replay:
    """Stands in for a client's connection pool: asks the stand-in once for each request, then repeats its answer."""

    def __init__(self, pool):
        self.send, self.answers, self.frames_read = pool.handle_request, {}, 0
        pool.handle_request = self.handle_request

    def handle_request(self, request):
        key = request.url.target, b"".join(request.stream)
        if key not in self.answers:
            answer = self.send(request)
            headers = [pair for pair in answer.headers if pair[0].lower() != b"content-length"]
            self.answers[key] = headers, frames(answer.read())
        headers, pieces = self.answers[key]
        return SimpleNamespace(status=200, headers=headers, stream=self.counted(pieces), extensions={})

    def counted(self, pieces):
        for piece in pieces:
            self.frames_read += 1
            yield piece


def frames(body):
    """A body as it would arrive. A stream's text is stretched to `PIECES` pieces."""
    if body.startswith(b"{"):
        return [body]
    every = [frame + b"\n\n" for frame in body.split(b"\n\n")[:-1]]
    text = [n for n, frame in enumerate(every) if b"output_text.delta" in frame or b'"delta": {"content"' in frame]
    return every[: text[0]] + [every[text[0]]] * PIECES + every[text[-1] + 1 :]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    switch = ModuleType("responses_switch")
    exec(module_source(), vars(switch))

    def send(request, wrap=switch.switched):
        result = wrap(client).chat.completions.create(model="gpt-5.4", **request)
        return list(result) if request.get("stream") else result

    def milliseconds(request, value):
        os.environ["OPENAI_USE_RESPONSES"] = value or "0"
        start = time.thread_time()
        send(request, switch.switched if value else lambda same: same)
        return 1000 * (time.thread_time() - start)

    with StandIn() as standin, openai.OpenAI(base_url=standin.url, api_key="none") as client:
        replay = Replay(client._client._transport._pool)
        print("| Request | No switch | Off | On | Added | Ratio |\n|---|---|---|---|---|---|")
        for name, request in REQUESTS.items():
            rounds = [[milliseconds(request, value) for value in (None, "0", "1")] for _ in range(runs + 1)][1:]
            bare, off, on = map(median, zip(*rounds, strict=True))
            print(f"| {name} | {bare:.2f} ms | {off:.2f} ms | {on:.2f} ms | {on - bare:.2f} ms | {on / bare:.2f} |")

        seen = []
        for _ in switch.switched(client).chat.completions.create(model="gpt-5.4", messages=[QUESTION], stream=True):
            seen.append(replay.frames_read)
        print(f"\nThe {PIECES} pieces reached the loop in {len(set(seen[1 : PIECES + 1]))} separate reads.")

        before = switch.counts()["responses"]
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(send, [REQUESTS["One question"]] * 2000))
        moved = sum(answer.id.startswith("resp_") for answer in answers)
        counted = switch.counts()["responses"] - before
        print(f"Of 2000 calls on 8 threads, {moved} went to Responses, and {counted} were counted.")


if __name__ == "__main__":
    main()
