"""The standard streams, and the names under /dev that scripts use for them."""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Buffer
from typing import IO, Any

from .patching import replace

_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2, "/dev/fd/0": 0, "/dev/fd/1": 1, "/dev/fd/2": 2}
_open = io.open
_open_descriptor = os.open
_exists = os.path.exists


class _Null(io.RawIOBase):
    name = os.devnull

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        return 0

    def write(self, data: Buffer) -> int:
        return memoryview(data).nbytes


def _device(file: object) -> str | None:
    name = os.fspath(file) if isinstance(file, os.PathLike) else file
    return name if isinstance(name, str) and (name in _STREAMS or name == os.devnull) else None


class _Open:
    """An object, since a function would turn into a method where a class keeps `open` as an attribute."""

    __name__ = "open"

    def __call__(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        device = _device(file)
        if device is None:
            return _open(file, mode, *arguments, **options)
        if device == os.devnull:
            null: Any = _Null()
            return null if "b" in mode else io.TextIOWrapper(null, "utf-8", "replace")
        flush()
        return _open(_STREAMS[device], mode.replace("a", "w"), *arguments, **{**options, "closefd": False})


def _open_any_descriptor(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    device = _device(path)
    if device is None:
        return _open_descriptor(path, flags, mode, dir_fd=dir_fd)
    if device != os.devnull:
        return _STREAMS[device]
    # A descriptor needs a real file behind it, so it gets one that has no name.
    scratch = f"/skillcell/tmp/null-{os.urandom(8).hex()}"
    descriptor = _open_descriptor(scratch, os.O_RDWR | os.O_CREAT)
    os.unlink(scratch)
    return descriptor


def flush() -> None:
    stream: IO[str] | None
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(OSError, ValueError, AttributeError):
            if stream is not None:
                stream.flush()


def _set_stream(name: str, descriptor: int, buffered: bool) -> None:
    raw = io.FileIO(descriptor, "w" if descriptor else "r", closefd=False)
    raw.name = f"<{name}>"
    binary: Any = (io.BufferedWriter if descriptor else io.BufferedReader)(raw) if buffered else raw
    errors = "backslashreplace" if name == "stderr" else "surrogateescape"
    stream = io.TextIOWrapper(binary, "utf-8", errors, "\n", line_buffering=descriptor > 0, write_through=not buffered)
    replace(stream, mode="w" if descriptor else "r")
    replace(sys, **{name: stream, f"__{name}__": stream})


def unbuffer() -> None:
    _set_stream("stdout", 1, buffered=False)
    _set_stream("stderr", 2, buffered=False)


def install() -> None:
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        _set_stream(name, descriptor, buffered=True)
    opener = _Open()
    replace(builtins, open=opener)
    replace(io, open=opener)
    replace(os, open=_open_any_descriptor)
    os.supports_dir_fd.add(_open_any_descriptor)
    replace(os.path, exists=lambda path: _device(path) is not None or _exists(path))
