"""The HTTP servers that a check starts in its own namespace."""

import base64
import hashlib
import json
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(handler: type[QuietHandler], port: int) -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def site(port: int, pages: Mapping[str, bytes]) -> Iterator[list[str]]:
    """Serves the pages by their paths, and yields the list that gets each request's line and headers."""
    requests: list[str] = []

    class Handler(QuietHandler):
        def do_GET(self) -> None:
            requests.append(f"{self.requestline}\n{self.headers}")
            page = pages.get(unquote(self.path))
            self.send_response(HTTPStatus.NOT_FOUND if page is None else HTTPStatus.OK)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

    with serving(Handler, port):
        yield requests


def registry_pages(archives: Path, url: str) -> dict[str, bytes]:
    """The pages of an npm registry at `url` that has the archives in a folder."""
    pages: dict[str, bytes] = {}
    versions: dict[str, dict[str, object]] = {}
    for path in archives.glob("*.tgz"):
        with tarfile.open(path) as archive:
            manifest = min((name for name in archive.getnames() if name.endswith("/package.json")), key=len)
            file = archive.extractfile(manifest)
            assert file
            release = json.load(file)
        name, version = release["name"], release["version"]
        address = f"/{name}/-/{name.split('/')[-1]}-{version}.tgz"
        pages[address] = path.read_bytes()
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(pages[address]).digest()).decode()
        versions.setdefault(name, {})[version] = release | {"dist": {"tarball": url + address, "integrity": integrity}}
    return pages | {f"/{name}": json.dumps({"versions": own}).encode() for name, own in versions.items()}
