"""`os.dup`, `os.dup2` and `os.pipe`, which WASI lacks.

A table here stands in front of the C library's. A descriptor that is not in it is the C library's own.
"""

import builtins
import contextlib
import errno
import functools
import gc
import io
import itertools
import os
from collections.abc import Buffer, Callable
from typing import Any

from . import pipes, streams
from .patching import replace, system_error, unavailable
from .pipes import Channel

# The C library never gets this far, since a call can hold only so many files.
_FIRST_NUMBER = 1 << 12
_ON_FILES = "device_encoding fchmod fdatasync fsync ftruncate lseek pwrite"
_open, _read, _write, _close = io.open, os.read, os.write, os.close


class File:
    """A descriptor of the C library's, which stays open for as long as the table refers to it."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.close: Callable[[], None] = functools.partial(_close, number) if number > 2 else lambda: None

    def read(self, size: int) -> bytes:
        return _read(self.number, size)

    def write(self, data: Buffer) -> int:
        return _write(self.number, data)


table: dict[int, File | Channel] = {}


def add(target: File | Channel) -> int:
    number = next(number for number in itertools.count(_FIRST_NUMBER) if number not in table)
    table[number] = target
    return number


def _files_on(number: int) -> list[Any]:
    """The file objects that use a descriptor from C, past the table."""
    found = [*streams.raw_files, *(each for each in gc.get_objects() if type(each) is io.FileIO)]
    return [raw for raw in found if not raw.closed and raw.fileno() == number]


def adopt(number: int) -> File | Channel:
    """Puts a descriptor in the table, so that it can outlive the file object that opened it."""
    if number not in table:
        os.fstat(number)
        table[number] = file = File(number)
        for raw in _files_on(number) if number > 2 else []:
            if raw.closefd:
                file.close = functools.partial(io.FileIO.close, raw)
                raw.close = lambda: close(number) if table.get(number) is file else None
    return table[number]


def _release(target: File | Channel | None) -> None:
    if target and target not in table.values():
        target.close()


def close(fd: int) -> None:
    if fd in table:
        _release(table.pop(fd))
    else:
        _close(fd)


def read(fd: int, length: int, /) -> bytes:
    return table[fd].read(length) if fd in table else _read(fd, length)


def write(fd: int, data: Buffer, /) -> int:
    return table[fd].write(data) if fd in table else _write(fd, data)


def _read_into(fd: int, buffer: Buffer, /) -> int:
    view = memoryview(buffer).cast("B")
    data = read(fd, len(view))
    view[: len(data)] = data
    return len(data)


def _read_at(fd: int, length: int, offset: int, /) -> bytes:
    """The C library's `pread` crashes whenever it fails, as it does on a descriptor that is only for writing."""
    before = os.lseek(fd, 0, os.SEEK_CUR)
    os.lseek(fd, offset, os.SEEK_SET)
    try:
        return read(fd, length)
    finally:
        os.lseek(fd, before, os.SEEK_SET)


def _duplicate_onto(fd: int, fd2: int, inheritable: bool = True) -> int:
    if 2 < fd2 < _FIRST_NUMBER and fd2 != fd:
        raise unavailable(f"os.dup2 onto descriptor {fd2}")
    target, earlier = adopt(fd), table.get(fd2)
    table[fd2] = target
    _release(earlier)
    for raw in _files_on(fd2) if fd2 <= 2 else []:
        through = _Raw(fd2, raw.mode, closefd=False)
        replace(raw, **{name: getattr(through, name) for name in ("read", "readall", "readinto", "write")})
    return fd2


class _Raw(io.RawIOBase):
    """`io.FileIO` for a descriptor in the table."""

    def __init__(self, number: int, mode: str, closefd: bool) -> None:
        self.name, self.mode, self.closefd = number, mode, closefd
        self._number = number

    def fileno(self) -> int:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._number

    def readable(self) -> bool:
        return "r" in self.mode or "+" in self.mode

    def writable(self) -> bool:
        return "r" not in self.mode or "+" in self.mode

    def seekable(self) -> bool:
        with contextlib.suppress(OSError):
            return self.seek(0, os.SEEK_CUR) >= 0
        return False

    def readinto(self, buffer: Buffer) -> int | None:
        with contextlib.suppress(BlockingIOError):
            return _read_into(self.fileno(), buffer)
        return None

    def write(self, data: Buffer) -> int:
        return write(self.fileno(), data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return os.lseek(self.fileno(), offset, whence)

    def truncate(self, size: int | None = None) -> int:
        size = self.tell() if size is None else size
        os.ftruncate(self.fileno(), size)
        return size

    def close(self) -> None:
        if not self.closed:
            super().close()
            if self.closefd:
                close(self._number)


def _open_in_table(
    file: int,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: object = None,
) -> Any:
    raw: Any = _Raw(file, mode, closefd)
    if buffering == 0:
        return raw
    layer: Any = io.BufferedRandom if "+" in mode else io.BufferedReader if "r" in mode else io.BufferedWriter
    binary = layer(raw, buffering if buffering > 1 else pipes.CHUNK)
    if "b" in mode:
        return binary
    text = io.TextIOWrapper(binary, encoding, errors, newline, line_buffering=buffering == 1)
    replace(text, mode=mode)
    return text


class _Open:
    """An object, since a function would turn into a method where a class keeps `open` as an attribute."""

    __name__ = "open"

    def __call__(self, file: Any, *arguments: Any, **options: Any) -> Any:
        return (_open_in_table if type(file) is int and file in table else _open)(file, *arguments, **options)


def _through_table(name: str, on_channel: Callable[..., Any]) -> None:
    """Makes a function of `os`, whose first argument is a descriptor, look in the table."""
    function = getattr(os, name)

    @functools.wraps(function)
    def through(fd: Any, *arguments: Any, **options: Any) -> Any:
        target = table.get(fd)
        if isinstance(target, Channel):
            return on_channel(target, *arguments, **options)
        return function(target.number if target else fd, *arguments, **options)

    replace(os, **{name: through})


def _not_on_a_pipe(*_arguments: object) -> None:
    raise system_error(errno.ESPIPE)


def install() -> None:
    opener = _Open()
    replace(builtins, open=opener)
    replace(io, open=opener)
    replace(os, read=read, readinto=_read_into, pread=_read_at, write=write, close=close, dup2=_duplicate_onto)
    replace(os, dup=lambda fd: add(adopt(fd)), pipe=lambda: tuple(map(add, pipes.pipe())))
    for name in _ON_FILES.split():
        _through_table(name, _not_on_a_pipe)
    _through_table("fstat", Channel.stat)
    _through_table("isatty", lambda _: False)
    _through_table("get_blocking", lambda channel: channel.is_blocking)
    _through_table("set_blocking", lambda channel, blocking: replace(channel, is_blocking=bool(blocking)))
    # A child gets only the descriptors that `subprocess` names.
    _through_table("get_inheritable", lambda _: False)
    _through_table("set_inheritable", lambda *_: None)
