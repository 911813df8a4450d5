"""Enough of `ssl` for HTTP clients. It only marks a connection as HTTPS.

The host does TLS and always verifies the server against the system's roots, whatever a context says.
"""

import enum
from collections.abc import Buffer
from typing import Any

from skillcell_runtime.patching import ignore, refusing, unavailable
from skillcell_runtime.sockets import START_TLS, Socket

# urllib3 warns or refuses unless it reads a recent OpenSSL here.
OPENSSL_VERSION = "OpenSSL 3.0.0 (a stand-in: the sandbox's host does TLS)"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000
HAS_SNI = HAS_ALPN = HAS_NEVER_CHECK_COMMON_NAME = HAS_TLSv1_2 = HAS_TLSv1_3 = True
PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 3, 4, 5, 16, 17
OP_ALL = OP_NO_SSLv2 = OP_NO_SSLv3 = OP_NO_TLSv1 = OP_NO_TLSv1_1 = OP_NO_COMPRESSION = OP_NO_TICKET = 0
OP_NO_RENEGOTIATION = OP_LEGACY_SERVER_CONNECT = VERIFY_DEFAULT = VERIFY_X509_STRICT = VERIFY_X509_PARTIAL_CHAIN = 0
SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_EOF = 2, 3, 8


class VerifyMode(enum.IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = VerifyMode


class TLSVersion(enum.IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    TLSv1 = 769
    TLSv1_1 = 770
    TLSv1_2 = 771
    TLSv1_3 = 772


class Purpose(enum.Enum):
    SERVER_AUTH = "1.3.6.1.5.5.7.3.1"
    CLIENT_AUTH = "1.3.6.1.5.5.7.3.2"


class SSLError(OSError): ...


class SSLCertVerificationError(SSLError, ValueError): ...


class SSLEOFError(SSLError): ...


class SSLSyscallError(SSLError): ...


class SSLWantReadError(SSLError): ...


class SSLWantWriteError(SSLError): ...


class SSLZeroReturnError(SSLError): ...


CertificateError = SSLCertVerificationError


class SSLSession: ...


class SSLSocket(Socket):
    """Only a type to test against: `wrap_socket` returns the socket that it was given."""


class MemoryBIO:
    def __init__(self) -> None:
        self._data = bytearray()
        self._ended = False

    @property
    def pending(self) -> int:
        return len(self._data)

    @property
    def eof(self) -> bool:
        return self._ended and not self._data

    def read(self, size: int = -1) -> bytes:
        data = bytes(self._data if size < 0 else self._data[:size])
        del self._data[: len(data)]
        return data

    def write(self, data: Buffer) -> int:
        self._data.extend(memoryview(data))
        return memoryview(data).nbytes

    def write_eof(self) -> None:
        self._ended = True


class SSLObject:
    """What asyncio and anyio wrap a stream in. Bytes pass through unchanged."""

    def __init__(self, incoming: MemoryBIO, outgoing: MemoryBIO) -> None:
        self._incoming = incoming
        self.write = outgoing.write

    def do_handshake(self) -> None:
        self.write(START_TLS)

    def read(self, size: int = 1024, buffer: Buffer | None = None) -> bytes | int:
        data = self._incoming.read(size)
        if not data and not self._incoming.eof:
            raise SSLWantReadError(SSL_ERROR_WANT_READ, "The operation did not complete (read)")
        if buffer is None:
            return data
        memoryview(buffer)[: len(data)] = data
        return len(data)

    def pending(self) -> int:
        return self._incoming.pending

    def selected_alpn_protocol(self) -> str:
        return "http/1.1"

    unwrap = getpeercert = cipher = compression = version = shared_ciphers = get_channel_binding = ignore


class SSLContext:
    check_hostname = hostname_checks_common_name = True
    verify_mode = CERT_REQUIRED
    options = verify_flags = 0
    minimum_version, maximum_version = TLSVersion.TLSv1_2, TLSVersion.MAXIMUM_SUPPORTED
    post_handshake_auth = keylog_filename = None

    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.protocol = protocol

    def wrap_socket(self, sock: Socket, server_side: bool = False, *_rest: object, **_options: object) -> Socket:
        if server_side:
            raise unavailable("a TLS server")
        sock.start_tls()
        return sock

    def wrap_bio(self, incoming: MemoryBIO, outgoing: MemoryBIO, *_rest: object, **_options: object) -> SSLObject:
        return SSLObject(incoming, outgoing)

    load_verify_locations = load_default_certs = set_default_verify_paths = set_alpn_protocols = set_ciphers = ignore
    load_cert_chain = refusing("a client certificate")


def create_default_context(*_purpose: Any, **_roots: object) -> SSLContext:
    return SSLContext()


_create_default_https_context = _create_unverified_context = _create_stdlib_context = create_default_context
get_server_certificate = refusing("reading a server's certificate")
