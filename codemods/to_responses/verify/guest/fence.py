"""Refuses connections to anything but the stand-in and the command's own servers, and writes to the user's tree."""

from __future__ import annotations

import ipaddress
import os
import socket
import sys
from typing import Any, Callable, Iterable
from urllib.parse import unquote, urlsplit

SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
LOOPBACK = ("127.0.0.1", "::1", "localhost")
EVERY_INTERFACE = ("", "0.0.0.0", "::")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Audit events that change files, with the positions of the arguments that name them.
CHANGING = {
    "open": [0],
    "os.chmod": [0],
    "os.chown": [0],
    "os.link": [0, 1],
    "os.mkdir": [0],
    "os.remove": [0],
    "os.rename": [0, 1],
    "os.rmdir": [0],
    "os.symlink": [1],
    "os.truncate": [0],
    "os.utime": [0],
    "shutil.rmtree": [0],
    "sqlite3.connect": [0],
}

Note = Callable[[str, Any], None]


def address_name(address: Any) -> str:
    if not isinstance(address, tuple):
        return os.fsdecode(address)
    host = "127.0.0.1" if address[0] in LOOPBACK + EVERY_INTERFACE else address[0]
    return f"{host}:{address[1]}"


def needs_no_resolver(event: str, host: Any) -> bool:
    name = os.fsdecode(host or "")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name in ("", "localhost", socket.gethostname())
    return event != "socket.gethostbyaddr" or address.is_loopback or address.is_unspecified


def fence_network(port: int, own_servers: Callable[[], Iterable[str]], note: Note) -> None:
    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event in SENDING and arguments[1] is not None:
            name = address_name(arguments[1])
            if name == f"127.0.0.1:{port}" or name in own_servers():
                return
        elif event in LOOKUPS and not needs_no_resolver(event, arguments[0]):
            name = ":".join(os.fsdecode(each) if isinstance(each, bytes) else str(each) for each in arguments[:2])
        else:
            return
        note("blocked", name)
        raise PermissionError(f"A program under test may connect only to the stand-in, not to {name}.")

    listen = socket.socket.listen

    def listen_and_note(server: socket.socket, *backlog: int) -> None:
        listen(server, *backlog)
        note("listens", address_name(server.getsockname()))

    socket.socket.listen = listen_and_note  # type: ignore[assignment, method-assign]
    sys.addaudithook(guard)


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def fence_tree(original: str, scratch: str, note: Note) -> None:
    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in CHANGING or (event == "open" and not arguments[2] & WRITING):
            return
        for position in CHANGING[event]:
            if isinstance(arguments[position], int):
                continue
            name = os.fsdecode(arguments[position])
            is_uri = event == "sqlite3.connect" and name.startswith("file:")
            path = os.path.realpath(unquote(urlsplit(name).path) if is_uri else name)
            if is_inside(path, original) and not is_inside(path, scratch):
                note("wrote", os.path.relpath(path, original))
                raise PermissionError(f"A program under test may write only to its copy of the project, not to {path}.")

    sys.addaudithook(guard)
