"""A `socket` that speaks only HTTP/1.1, so that every client library works over `wasi:http` as it is.

A request goes to the host once it is written in full, and the response is read back. No connection is tried before
that, so only an HTTP client that is about to send may connect: to anyone else, success would be a false answer.
"""

import errno
import io
import itertools
import os
import socket
import sys
import time
import weakref
from collections.abc import Buffer
from types import FrameType
from typing import Any, NoReturn, Self

from wit_world.imports import monotonic_clock, poll

from . import request, turns
from .exchange import Exchange
from .patching import ignore, refusing, replace

# What the `ssl` stand-in sends in place of a handshake. The host does the real one.
START_TLS = b"\x16start TLS\n"
by_descriptor: weakref.WeakValueDictionary[int, Socket] = weakref.WeakValueDictionary()
_descriptors = itertools.count(1 << 16)
_library_socket: Any = socket.socket
_HTTP_CLIENTS = ("http.client.", "urllib3.", "httpcore.", "httplib2.", "aiohttp.", "aiohappyeyeballs.")


def _is_for_request(frame: FrameType | None) -> bool:
    """Whether an HTTP client is among the callers, and for more than to connect."""
    # anyio connects for httpx in a task of its own, where httpx is not among the callers.
    clients = (*_HTTP_CLIENTS, "anyio.") if "httpcore" in sys.modules else _HTTP_CLIENTS
    while frame:
        is_client = f"{frame.f_globals.get('__name__')}.".startswith(clients)
        if is_client and frame.f_code.co_name not in ("connect", "create_connection", "_new_conn"):
            return True
        frame = frame.f_back
    return False


def _refuse_connection(address: tuple[str, int]) -> NoReturn:
    reason = f"a connection to {address[0]}:{address[1]} other than for an HTTP request is not available in the sandbox"
    # A script that probes a port takes the error to mean that the port is closed, so the reader is told why.
    print(f"python3: {reason}", file=sys.stderr)
    raise ConnectionRefusedError(errno.ECONNREFUSED, f"Connection refused: {reason}")


def block(exchanges: list[Exchange], deadline: float) -> None:
    """Returns when any of them may have more to read, or at the deadline."""
    nanoseconds = int(min(max(deadline - time.monotonic(), 0), 3600) * 1e9)
    with monotonic_clock.subscribe_duration(nanoseconds) as timer:
        poll.poll([timer, *(exchange.pollable for exchange in exchanges)])


class Socket:
    exchange: Exchange | None = None

    def __init__(self, family: int = -1, type: int = -1, proto: int = -1, fileno: int | None = None) -> None:
        if type not in (-1, socket.SOCK_STREAM) or fileno is not None:
            refusing("a socket for anything but HTTP")()
        self.family = socket.AF_INET if family == -1 else family
        self.type, self.proto = socket.SOCK_STREAM, max(proto, 0)
        self._timeout = socket.getdefaulttimeout()
        self._peer: tuple[str, int] | None = None
        self._secure = self._closed = False
        self._written, self._unread = bytearray(), bytearray()
        self._io_refs = 0
        # How long the next read has already waited, in `await_answer`.
        self._waited = 0.0
        self._descriptor = next(_descriptors)
        by_descriptor[self._descriptor] = self

    def connect(self, address: tuple[str, int]) -> None:
        if not isinstance(address, tuple):
            refusing("a Unix socket")()
        if not _is_for_request(sys._getframe()):
            _refuse_connection(address)
        self._peer = (address[0], address[1])

    def connect_ex(self, address: tuple[str, int]) -> int:
        try:
            self.connect(address)
        except ConnectionRefusedError:
            return errno.ECONNREFUSED
        return 0

    def start_tls(self) -> None:
        self._secure = True

    def send(self, data: Buffer, flags: int = 0) -> int:
        host, port = self.getpeername()
        self._written.extend(memoryview(data))
        if self._written.startswith(START_TLS):
            del self._written[: len(START_TLS)]
            self.start_tls()
        if complete := request.parse(self._written):
            self._written.clear()
            self._end_exchange()
            authority = f"[{host}]" if ":" in host else host
            if port != (443 if self._secure else 80):
                authority += f":{port}"
            self.exchange = Exchange(complete, self._secure, authority)
        return memoryview(data).nbytes

    def sendall(self, data: Buffer, flags: int = 0) -> None:
        self.send(data)

    def await_answer(self) -> None:
        """Raises if the request that was written cannot be delivered. A time-out is left to the next read."""
        started, deadline = time.monotonic(), turns.deadline_in(self._timeout)
        while self.exchange and not self.is_readable() and time.monotonic() < deadline:
            block([self.exchange], deadline)
        if self.is_readable():
            self.recv(1, socket.MSG_PEEK)
        else:
            self._waited = time.monotonic() - started

    def recv(self, size: int, flags: int = 0) -> bytes:
        deadline, self._waited = turns.deadline_in(self._timeout) - self._waited, 0
        while not self._unread:
            arrived = self.exchange.read() if self.exchange else None
            if arrived == b"":
                break
            if arrived:
                self._unread += arrived
            elif self._timeout == 0:
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            elif not self.exchange:
                refusing("a connection that is not a direct HTTP request")()
            elif time.monotonic() >= deadline:
                raise TimeoutError("timed out")
            else:
                block([self.exchange], deadline)
        data = bytes(self._unread[:size])
        if not flags & socket.MSG_PEEK:
            del self._unread[:size]
        return data

    def recv_into(self, buffer: Buffer, nbytes: int = 0, flags: int = 0) -> int:
        view = memoryview(buffer).cast("B")
        data = self.recv(nbytes or len(view), flags)
        view[: len(data)] = data
        return len(data)

    def is_readable(self) -> bool:
        return bool(self._unread or (self.exchange and self.exchange.is_ready()))

    def makefile(self, *arguments: Any, **options: Any) -> io.IOBase:
        file: io.IOBase = _library_socket.makefile(self, *arguments, **options)
        return file

    def fileno(self) -> int:
        return -1 if self._closed and not self._io_refs else self._descriptor

    def getpeername(self) -> tuple[str, int]:
        if self._peer is None:
            raise OSError(errno.ENOTCONN, os.strerror(errno.ENOTCONN))
        return self._peer

    def getsockname(self) -> tuple[str, int]:
        return ("0.0.0.0", 0)

    def getsockopt(self, *_option: int) -> int:
        return 0

    def gettimeout(self) -> float | None:
        return self._timeout

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def setblocking(self, blocking: bool) -> None:
        self._timeout = None if blocking else 0

    def getpeercert(self, binary_form: bool = False) -> None:
        """The host checks the certificate, and does not share it."""

    def selected_alpn_protocol(self) -> str:
        return "http/1.1"

    def close(self) -> None:
        # As with a real socket, a file made from it keeps it open.
        self._closed = True
        if not self._io_refs:
            self._end_exchange()

    def _decref_socketios(self) -> None:
        self._io_refs -= 1
        if self._closed:
            self.close()

    def _end_exchange(self) -> None:
        if self.exchange:
            self.exchange.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    __del__ = _end_exchange
    setsockopt = shutdown = ignore
    bind = listen = accept = refusing("listening on a socket")


def _getaddrinfo(host: str | bytes | None, port: str | int | None, *_hints: int, **_named: int) -> list[Any]:
    """The name stands for its own address, since the host resolves it with each request."""
    name = host.decode() if isinstance(host, bytes) else host or "localhost"
    number = {"http": 80, "https": 443}.get(str(port)) or int(port or 0)
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (name, number))]


def _look_up(*_arguments: object) -> NoReturn:
    raise socket.gaierror(socket.EAI_FAIL, "looking up a name is not available in the sandbox")


def install() -> None:
    replace(socket, socket=Socket, SocketType=Socket, getaddrinfo=_getaddrinfo, socketpair=refusing("a socket pair"))
    replace(socket, gethostname=lambda: "localhost", getfqdn=lambda name="": name or "localhost", has_ipv6=False)
    replace(socket, **dict.fromkeys(("gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo"), _look_up))
