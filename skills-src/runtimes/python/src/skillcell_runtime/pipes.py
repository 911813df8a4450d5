"""The host's pipes and devices, and waiting for the programs at their other ends."""

import errno
import math
import os
import stat
import time
from collections.abc import Buffer, Callable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import jobs

from . import turns
from .patching import system_error

CHUNK = 1 << 16
# How long one wait lasts while something else needs attention too.
SLICE_SECONDS = 0.005
_open: set[Channel] = set()
# Each moves some data without waiting, and returns whether it has finished.
copies: list[Callable[[], bool]] = []


class Channel:
    """One end of a pipe, or a device."""

    def __init__(self, handle: Any, *, reads: bool, writes: bool) -> None:
        # The bindings would drop it at exit, before the files that are still open on it are flushed.
        handle.finalizer.atexit = False
        self.handle, self.reads, self.writes = handle, reads, writes
        self.is_blocking = True
        # Whether a child has it too, so that nothing may be read ahead for the script's convenience.
        self.is_shared = False
        self._unread = bytearray()
        self._has_ended = False
        _open.add(self)

    def read_ahead(self, seconds: float) -> bool:
        """Takes in what arrives within that time. Returns whether anything did, or the end."""
        try:
            data = self.handle.read(CHUNK, None, millis(seconds))
        except Err as error:
            if error.value == errno.EAGAIN:
                return False
            raise system_error(error.value) from None
        self._unread += data
        self._has_ended = not data
        return True

    def is_readable(self, seconds: float = 0) -> bool:
        return bool(self._unread) or self._has_ended or self.read_ahead(seconds)

    def has_more(self) -> bool:
        return self in _open and not self._has_ended

    def read(self, size: int) -> bytes:
        if not self.reads:
            raise system_error(errno.EBADF)
        if size and not wait_until(self.is_readable, None if self.is_blocking else 0):
            raise system_error(errno.EAGAIN)
        return self.read_arrived(size)

    def read_arrived(self, size: int = CHUNK) -> bytes:
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def write(self, data: Buffer) -> int:
        part = bytes(memoryview(data).cast("B")[: 16 * CHUNK])
        try:
            self.handle.write(part)
        except Err as error:
            raise system_error(error.value) from None
        return len(part)

    def stat(self) -> os.stat_result:
        return os.stat_result((stat.S_IFIFO | 0o600, id(self), 0, 1, 0, 0, 0, 0, 0, 0))

    def close(self) -> None:
        if self in _open:
            _open.remove(self)
            self.handle.__exit__(None, None, None)


def pipe(*, is_bounded: bool = False) -> tuple[Channel, Channel]:
    """A pipe that Python writes to is never bounded, since no thread could read it meanwhile."""
    reader, writer = jobs.pipe(is_bounded)
    return Channel(reader, reads=True, writes=False), Channel(writer, reads=False, writes=True)


def device(path: str) -> Channel:
    try:
        return Channel(jobs.open(path, jobs.Access.READ), reads=True, writes=True)
    except Err as error:
        raise system_error(error.value) from None


def millis(seconds: float) -> int | None:
    return None if seconds == math.inf else math.ceil(min(max(seconds, 0), 1e9) * 1000)


def advance_copies() -> None:
    copies[:] = [copy for copy in copies if not copy()]


def wait_until(attempt: Callable[[float], bool], timeout: float | None) -> bool:
    """Calls `attempt` with the seconds that it may wait, until it succeeds. Copies and timers go on meanwhile."""
    deadline = turns.deadline_in(timeout)
    while True:
        left = deadline - time.monotonic()
        is_done = attempt(min(left, SLICE_SECONDS) if copies or turns.any_waiting() else left)
        advance_copies()
        if is_done or time.monotonic() >= deadline:
            return is_done
        # A thread runs to its end once it starts, so one is started only if it may be what feeds a pipe.
        if not turns.take_due_timer() and any(channel.writes and not channel.reads for channel in _open):
            turns.take_next(time.monotonic())


def finish() -> None:
    """A child's output reaches one of the script's files only through this instance, which therefore outlasts it."""
    if copies:
        for channel in [channel for channel in _open if channel.writes]:
            channel.close()
    while copies:
        advance_copies()
        turns.pause(SLICE_SECONDS if copies else 0)
