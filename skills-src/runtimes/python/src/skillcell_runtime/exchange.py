"""One request and its response over `wasi:http`, the response spelled as HTTP/1.1."""

import contextlib
import errno
import socket
from http import HTTPStatus
from typing import Any

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, streams, types
from wit_world.imports.poll import Pollable

from .request import Request

_HOP_BY_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "upgrade", "te", "http2-settings", "expect"}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_WRITE_SIZE = 4096
_READ_SIZE = 1 << 16
# Dropping a resource before its child traps, and the collector keeps no order. So only `close` may drop them.
_open: set[object] = set()


class Exchange:
    pollable: Pollable

    def __init__(self, request: Request, secure: bool, authority: str) -> None:
        self._resources = contextlib.ExitStack()
        self._stream: Any = None
        self._chunked = False
        self._is_head = request.method == "HEAD"
        self._finished = False
        self._pending = self._keep(_send(request, secure, authority))
        self.pollable = self._keep(self._pending.subscribe())
        _open.add(self)

    def read(self) -> bytes | None:
        """What has arrived: `None` if nothing yet, and empty at the end."""
        if self._finished:
            return b""
        return self._read_body() if self._stream else self._read_head()

    def is_ready(self) -> bool:
        return self._finished or bool(self.pollable.ready())

    def close(self) -> None:
        self._finished = True
        self._resources.close()
        _open.discard(self)

    def _keep(self, resource: Any) -> Any:
        # The bindings would drop it at exit, before the socket that is still open on it.
        resource.finalizer.atexit = False
        return self._resources.enter_context(resource)

    def _read_head(self) -> bytes | None:
        outcome = self._pending.get()
        if outcome is None:
            return None
        if not isinstance(outcome.value, Ok):
            self.close()
            raise _explain(outcome.value.value)
        response = self._keep(outcome.value.value)
        status = response.status()
        with response.headers() as fields:
            headers = [(name, value) for name, value in fields.entries() if name.lower() not in _HOP_BY_HOP]
        self._stream = self._keep(self._keep(response.consume()).stream())
        self.pollable = self._keep(self._stream.subscribe())
        has_body = not self._is_head and status not in (204, 304)
        # Chunks let the client tell a body that broke off from one that ended.
        self._chunked = has_body and all(name.lower() != "content-length" for name, _ in headers)
        if self._chunked:
            headers.append(("transfer-encoding", b"chunked"))
        headers.append(("connection", b"close"))
        lines = [f"HTTP/1.1 {status} {_PHRASES.get(status, '')}".encode()]
        lines += (b"%s: %s" % (name.title().encode(), value) for name, value in headers)
        return b"\r\n".join(lines) + b"\r\n\r\n"

    def _read_body(self) -> bytes | None:
        try:
            data: bytes = self._stream.read(_READ_SIZE)
        except Err as error:
            self.close()
            if isinstance(error.value, streams.StreamError_Closed):
                return b"0\r\n\r\n" if self._chunked else b""
            cause = error.value.value.to_debug_string()
            raise ConnectionResetError(errno.ECONNRESET, f"the response broke off: {cause}") from None
        if not data:
            return None
        return b"%x\r\n%s\r\n" % (len(data), data) if self._chunked else data


def _send(request: Request, secure: bool, authority: str) -> Any:
    try:
        fields = types.Fields()
        for name, value in request.headers:
            if name == "accept-encoding":
                # The host must be able to unpack the response, to keep secrets out of it.
                value = b"gzip" if b"gzip" in value else b"identity"
            if name not in _HOP_BY_HOP and not name.startswith("proxy-"):
                fields.append(name, value)
        outgoing = types.OutgoingRequest(fields)
        outgoing.set_method(types.Method_Other(request.method))
        outgoing.set_scheme(types.Scheme_Https() if secure else types.Scheme_Http())
        outgoing.set_authority(authority)
        outgoing.set_path_with_query(request.target)
    except Err:
        raise OSError(errno.EINVAL, "the method, the URL or a header is malformed or not allowed") from None
    body = outgoing.body()
    try:
        pending = outgoing_handler.handle(outgoing, None)
    except Err as error:
        raise _explain(error.value) from None
    # If the body cannot be written, the response says why.
    with contextlib.suppress(Err):
        with body.write() as stream:
            for start in range(0, len(request.body), _WRITE_SIZE):
                stream.blocking_write_and_flush(request.body[start : start + _WRITE_SIZE])
        types.OutgoingBody.finish(body, None)
    return pending


def _explain(code: Any) -> OSError:
    name = type(code).__name__.removeprefix("ErrorCode_")
    if name in ("HttpRequestDenied", "DestinationIpProhibited"):
        return PermissionError(errno.EACCES, "the sandbox denied the request")
    if name == "DnsError":
        return socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    if name == "ConnectionRefused" or (name == "InternalError" and "Connection refused" in (code.value or "")):
        return ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
    if name.endswith("Timeout"):
        return TimeoutError("timed out")
    return ConnectionError(code.value if name == "InternalError" and code.value else name)
