"""What it costs to have a third party's MCP server confined: the same echo, directly and through `skillcell mcp`."""

import base64
import hashlib
import io
import json
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain
from pathlib import Path
from threading import Thread

from mcp import Client
from measure import interleave, percentile
from report import Report
from rig import Rig, emptied
from rows.calls import TURN

SERVER = Path(__file__).resolve().parent.parent / "echo-server.cjs"
RELEASE = {"name": "echo-server", "version": "1.0.0", "bin": "server.cjs"}
GRANTS = {"with no files": [], "that may write 10,000 files": ["--allow-write", "many"]}
MOST_EXTRA_SECONDS = 0.001


@contextmanager
def _registry() -> Iterator[str]:
    """Yields the URL of an npm registry that has the echo server."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in {"package.json": json.dumps(RELEASE).encode(), "server.cjs": SERVER.read_bytes()}.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed.getvalue()).digest()).decode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            dist = {"tarball": f"http://{self.headers['Host']}/archive", "integrity": integrity}
            listing = json.dumps({"versions": {"1.0.0": {**RELEASE, "dist": dist}}}).encode()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(packed.getvalue() if self.path == "/archive" else listing)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def compare(rig: Rig, report: Report) -> None:
    def turn(client: Client) -> list[float]:
        return [client.echo() for _ in range(TURN)]

    for number in range(10_000):
        path = rig.workspace / f"many/{number // 100}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    with ExitStack() as stack, _registry() as url:
        clients = {"direct": stack.enter_context(closing(Client(rig.command("node", SERVER))))}
        for number, (grant, flags) in enumerate(GRANTS.items()):
            home = emptied(rig.work / f"homes/server-{number}")
            install = ["install", "npm:echo-server", "--as", "echo", "--yes", "--allow-native", *flags]
            rig.command(rig.binary, *install, npm_config_registry=url, **rig.settings(home)).run()
            clients[grant] = stack.enter_context(closing(Client(rig.skillcell(home, "mcp"), "echo__")))
        turns = interleave({side: partial(turn, client) for side, client in clients.items()}, rig.size(50, 3), 2)
    emptied(rig.workspace)
    seconds = {side: percentile(list(chain(*samples)), 50) for side, samples in turns.items()}
    for grant in GRANTS:
        work = f"echo of a confined MCP server {grant}, p50"
        report.compare(work, seconds[grant], "direct stdio", seconds["direct"], None)
        report.compare("what that adds", seconds[grant] - seconds["direct"], "the target", MOST_EXTRA_SECONDS, 1)
