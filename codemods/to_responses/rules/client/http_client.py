"""A hook or a transport that can see a URL or a body was written for Chat, so its calls are held."""

from to_responses.chat.http_clients import watchers
from to_responses.python.index.module import place
from to_responses.rules.base import Draft, Reason

SEES_REQUESTS = Reason(
    "http-client",
    "The HTTP hook or transport in {place} can see Chat's URL or body. "
    "Once it handles Responses, rerun with --accept http-client.",
    "http-client",
    shared=True,
)
OUT_OF_VIEW = Reason(
    "http-client",
    "The HTTP client from {place} may have hooks or a transport out of view. "
    "If they handle Responses, rerun with --accept http-client.",
    "http-client",
    shared=True,
)


def check(draft: Draft) -> None:
    if SEES_REQUESTS.decision in draft.run.accept:
        return
    for client in filter(lambda each: each.is_sdk, draft.run.clients[draft.site]):
        found = watchers(draft.site.module, client)
        if watcher := found.example():
            draft.hold(SEES_REQUESTS, client.built_at, place=place(watcher))
        elif found.gaps:
            draft.hold(OUT_OF_VIEW, client.built_at, place=place(found.gaps[0].node))
