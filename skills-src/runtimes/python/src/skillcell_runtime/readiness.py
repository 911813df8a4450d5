"""`select`, and through it `selectors` and asyncio, over the emulated sockets."""

import io
import select
import selectors
import time
from collections.abc import Iterable
from typing import Any

from . import sockets, turns
from .patching import replace

_select_files = select.select


def _socket(source: Any) -> sockets.Socket | None:
    try:
        return sockets.by_descriptor.get(source if isinstance(source, int) else source.fileno())
    except io.UnsupportedOperation:
        return None


def _is_readable(source: Any) -> bool:
    if found := _socket(source):
        return found.is_readable()
    try:
        # The host starts to read standard input only when it is asked, so it needs a moment.
        return bool(_select_files([source], [], [], 0.05)[0])
    except OSError:
        # A regular file, or a child's output: reading it never waits for someone else.
        return True


def _select(
    readers: Iterable[Any], writers: Iterable[Any], _failed: Iterable[Any], timeout: float | None = None
) -> tuple[list[Any], list[Any], list[Any]]:
    readers, writers = list(readers), list(writers)
    deadline = turns.deadline_in(timeout)
    while True:
        readable = [source for source in readers if _is_readable(source)]
        if readable or writers or time.monotonic() >= deadline:
            return readable, writers, []
        # Deferred work may have given an event loop something to do.
        if timeout is None and not readers:
            if not turns.take_next(deadline):
                raise turns.Deadlock
            return [], [], []
        waiting = [found for found in map(_socket, readers) if found]
        if len(waiting) == len(readers):
            sockets.block([found.exchange for found in waiting if found.exchange], deadline)


def install() -> None:
    replace(select, select=_select)
    # Libraries fall back on `select` without it.
    del select.poll
    replace(selectors.SelectSelector, _select=staticmethod(_select))
    replace(selectors, DefaultSelector=selectors.SelectSelector, PollSelector=selectors.SelectSelector)
