"""Keeps the standard library from looking for system files, and from remembering the moment of the snapshot."""

import getpass
import gettext
import hashlib
import hmac
import http.client
import locale
import logging
import mimetypes
import os
import platform
import socket
import sys
import sysconfig
import tarfile
import time
import urllib.error
import urllib.request
import uuid
from typing import IO, Any, NoReturn, cast

from .patching import ignore, replace
from .sockets import Socket

_set_locale = locale._setlocale  # type: ignore[attr-defined]
_find_catalogue = gettext.find
_open_url = urllib.request.AbstractHTTPHandler.do_open
_request = http.client.HTTPConnection.request
_started = 0


def _set_known_locale(category: int, name: str | None = None) -> str:
    """The C library accepts any name, and then formats as it did before."""
    for part in (name or "").split(";"):
        language, _, encoding = part.partition(".")
        is_only_utf8 = category == locale.LC_CTYPE and encoding.upper() in ("UTF-8", "UTF8")
        if language not in ("", "C", "POSIX") and not is_only_utf8:
            raise locale.Error(f"unsupported locale setting: {part} is not available in the sandbox")
    return cast(str, _set_locale(category, name))


def _find_own_catalogue(domain: str, localedir: str | None = None, languages: Any = None, all: bool = False) -> Any:
    if localedir is None:
        return [] if all else None
    return _find_catalogue(domain, localedir, languages, all)


def _read_password(prompt: str = "Password: ", stream: IO[str] | None = None, **_options: object) -> str:
    print(prompt, end="", file=stream or sys.stderr, flush=True)
    return input()


def _pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    """`hashlib` takes this from OpenSSL, which the snapshot lacks."""
    size = hashlib.new(hash_name).digest_size
    length = dklen or size
    key = b""
    while len(key) < length:
        link, block = salt + (len(key) // size + 1).to_bytes(4), 0
        for _ in range(iterations):
            link = hmac.digest(password, link, hash_name)
            block ^= int.from_bytes(link)
        key += block.to_bytes(size)
    return key[:length]


def _open_url_or_explain(*arguments: Any, **options: Any) -> object:
    """A failure to connect shows only when the response is read, by when `urllib` no longer wraps errors."""
    try:
        return _open_url(*arguments, **options)
    except (ConnectionError, PermissionError, socket.gaierror) as error:
        raise urllib.error.URLError(error) from None


def _request_or_fail(self: Any, *arguments: Any, **options: Any) -> None:
    """Scripts take a request that returns as proof that the server is there."""
    _request(self, *arguments, **options)
    if isinstance(self.sock, Socket):
        self.sock.await_answer()


def _refuse_compression(*_arguments: object, **_options: object) -> NoReturn:
    """`tarfile.open` tries each kind of compression in turn, and goes on only after this error."""
    raise tarfile.CompressionError("bzip2 and xz are not available in the sandbox")


def _running_nanoseconds() -> int:
    return time.monotonic_ns() - _started


def start() -> None:
    global _started
    _started = time.monotonic_ns()
    replace(logging, _startTime=time.time_ns())


def install() -> None:
    sysconfig.get_config_vars()
    mimetypes.knownfiles.clear()
    mimetypes.init()
    replace(locale, _setlocale=_set_known_locale)
    # The sandbox's one user has the number of root, but unpacks an archive as any other user does.
    replace(tarfile.TarFile, chown=ignore)
    replace(tarfile.TarFile, bz2open=_refuse_compression, xzopen=_refuse_compression)
    replace(gettext, find=_find_own_catalogue)
    replace(getpass, getpass=_read_password)
    replace(time, process_time_ns=_running_nanoseconds, process_time=lambda: _running_nanoseconds() / 1e9)
    replace(os, times=lambda: os.times_result((time.process_time(), 0.0, 0.0, 0.0, time.monotonic())))
    replace(hashlib, pbkdf2_hmac=_pbkdf2_hmac)
    # Natively these start programs, or read the interpreter's executable.
    replace(platform.uname(), processor="")
    replace(platform, libc_ver=lambda *_, **__: ("", ""), architecture=lambda *_, **__: ("32bit", ""))
    replace(uuid, _GETTERS=[])
    replace(urllib.request.AbstractHTTPHandler, do_open=_open_url_or_explain)
    replace(http.client.HTTPConnection, request=_request_or_fail)
    # Scripts name this unguarded. It comes late, so that the library does not take it for support.
    replace(socket, AF_UNIX=3)
    # The host applies the user's proxy settings itself.
    replace(urllib.request, getproxies=dict)
