"""A stand-in for a model, so that the demo needs no key. It writes each task's text into note.txt."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        last = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        arguments = json.dumps({"path": "note.txt", "content": f"{last[-1]['content']}\n"})
        call = {"index": 0, "id": f"call-{len(last)}", "function": {"name": "files__write", "arguments": arguments}}
        if last[-1]["role"] == "tool":
            choice = {"delta": {"content": "That is all that a stand-in can do."}, "finish_reason": "stop"}
        else:
            choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def start() -> list[str]:
    """Starts it on loopback, and returns the flags that choose it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return ["--model", "openai/stand-in", "--base-url", f"http://127.0.0.1:{server.server_port}/v1"]
