"""A model server on loopback that makes a fixed list of tool calls, and keeps the requests that it gets."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import urlsplit

from loopback import QuietHandler, serving
from protocols import Call, Json, Protocol

PORT = 8080
"""The port can be fixed, since each client has a network namespace of its own."""
URL = f"http://127.0.0.1:{PORT}"


@contextmanager
def scripted_model(protocol: Protocol, calls: list[Call], headers: list[str] | None = None) -> Iterator[list[Json]]:
    """Serves at `URL`, and yields the list to which each request of the conversation is added.

    `headers` gets those of every request.
    """
    requests: list[Json] = []

    def reply_to(request: Json) -> Call | str:
        # A request without tools is no part of the conversation. It asks for a title, for example.
        if not protocol.tools(request):
            return "A card"
        requests.append(request)
        step = len(protocol.results(request))
        return calls[step] if step < len(calls) else "Done."

    class Handler(QuietHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if headers is not None:
                headers.append(str(self.headers))
            if not urlsplit(self.path).path.endswith(protocol.path):
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            reply = reply_to(json.loads(body))
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in protocol.events(reply, f"reply{len(requests)}"):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    with serving(Handler, PORT):
        yield requests
