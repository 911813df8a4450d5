"""Reads back the HTTP/1.1 request that a client library wrote to its socket."""

import re
from dataclasses import dataclass

from .patching import unavailable

_REQUEST_LINE = re.compile(rb"([A-Za-z-]+) (/\S*) HTTP/1\.[01]\r")


@dataclass
class Request:
    method: str
    target: str
    headers: list[tuple[str, bytes]]
    body: bytes


def parse(data: bytearray) -> Request | None:
    """`None` until the request is complete."""
    if b"\n" not in data:
        return None
    start = _REQUEST_LINE.match(data)
    if not start:
        raise unavailable("a connection that is not a direct HTTP request")
    end = data.find(b"\r\n\r\n")
    if end < 0:
        return None
    fields = (line.partition(b":") for line in bytes(data[:end]).split(b"\r\n")[1:])
    headers = [(name.decode("latin-1").lower(), value.strip()) for name, _, value in fields]
    named = dict(headers)
    if "upgrade" in named:
        raise unavailable("a WebSocket or other upgraded connection")
    end += 4
    if b"chunked" in named.get("transfer-encoding", b"").lower():
        body = _join_chunks(data, end)
    else:
        stop = end + int(named.get("content-length", 0))
        body = bytes(data[end:stop]) if len(data) >= stop else None
    return None if body is None else Request(start[1].decode(), start[2].decode("latin-1"), headers, body)


def _join_chunks(data: bytearray, position: int) -> bytes | None:
    if not data.endswith(b"\r\n\r\n"):
        return None
    chunks: list[bytearray] = []
    while (end := data.find(b"\r\n", position)) >= 0:
        size = int(data[position:end].partition(b";")[0], 16)
        if size == 0:
            return b"".join(chunks)
        chunks.append(data[end + 2 : end + 2 + size])
        position = end + size + 4
    return None
