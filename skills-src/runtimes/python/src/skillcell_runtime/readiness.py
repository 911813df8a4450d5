"""`select`, and through it `selectors` and asyncio, over the emulated sockets and pipes."""

import select
import selectors
import time
from collections.abc import Iterable
from typing import Any

from . import descriptors, pipes, sockets, turns
from .descriptors import File
from .patching import replace
from .pipes import Channel
from .sockets import Socket

_select_files = select.select


def _behind(source: Any) -> Socket | Channel | File:
    number = source if isinstance(source, int) else source.fileno()
    return sockets.by_descriptor.get(number) or descriptors.table.get(number) or File(number)


def _is_readable(source: Any) -> bool:
    found = _behind(source)
    if not isinstance(found, File):
        return found.is_readable()
    try:
        # The host starts to read standard input only when it is asked, so it needs a moment.
        return bool(_select_files([found.number], [], [], 0.05)[0])
    except OSError:
        # Reading a regular file never waits for someone else.
        return True


def _block(waiting: list[Socket | Channel | File], deadline: float) -> None:
    """Returns when one of them may have become readable."""
    if channels := [found for found in waiting if isinstance(found, Channel)]:
        # The host waits on one channel at a time.
        left = deadline - time.monotonic()
        pipes.wait_until(channels[0].is_readable, min(left, pipes.SLICE_SECONDS) if len(waiting) > 1 else left)
    elif not any(isinstance(found, File) for found in waiting):
        sockets.block([found.exchange for found in waiting if isinstance(found, Socket) and found.exchange], deadline)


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
        _block([*map(_behind, readers)], deadline)


def install() -> None:
    replace(select, select=_select)
    # Libraries fall back on `select` without it.
    del select.poll
    replace(selectors.SelectSelector, _select=staticmethod(_select))
    replace(selectors, DefaultSelector=selectors.SelectSelector, PollSelector=selectors.SelectSelector)
