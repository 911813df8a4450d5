"""`threading`, one thread at a time."""

import _threading_local
import asyncio
import contextlib
import contextvars
import itertools
import queue
import threading
import time
from collections.abc import Iterator
from typing import Any, cast

from . import turns
from .patching import replace

_internals = cast(Any, threading)
_current = threading.get_ident()
_idents = itertools.count(_current + 1)


class _Waiter:
    """The lock that `Condition` sleeps on, and through it events, queues, semaphores and futures."""

    held = False

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        if self.held and not (blocking and turns.wait(lambda: not self.held, timeout)):
            return False
        self.held = True
        return True

    def release(self) -> None:
        self.held = False


@contextlib.contextmanager
def running_as(thread: Any) -> Iterator[None]:
    """Gives the code inside the thread's identity, its local data, and no running event loop."""
    global _current
    thread._ident = thread._ident or next(_idents)
    outer, loop = _current, asyncio._get_running_loop()
    _current = thread._ident
    _internals._active[_current] = thread
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        _internals._active.pop(_current, None)
        _current = outer
        asyncio._set_running_loop(loop)


def _start(thread: Any) -> None:
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    thread._started.set()
    thread._ident = next(_idents)
    _internals._active[thread._ident] = thread
    delay = 0
    if isinstance(thread, threading.Timer):
        # The wait moves into the turn, so that a timer holds nothing up before it is due.
        delay, thread.interval = cast(Any, thread.interval), 0
    cast(Any, thread)._turn = turns.defer(lambda: _run(thread), delay=delay, daemon=thread.daemon)


def _run(thread: Any) -> None:
    with running_as(thread):
        try:
            contextvars.Context().run(thread.run)
        except turns.Deadlock:
            # A daemon that waits for more work has done all there is.
            if not thread.daemon:
                thread._invoke_excepthook(thread)
        except Exception, SystemExit:
            thread._invoke_excepthook(thread)


def _is_running(thread: Any) -> bool:
    return thread._ident in _internals._active


def _is_alive(thread: Any) -> bool:
    # Someone who polls must see progress.
    if (turn := getattr(thread, "_turn", None)) and not turn.daemon and turn.due <= time.monotonic():
        turns.take(turn)
    return _is_running(thread)


def _join(thread: Any, timeout: float | None = None) -> None:
    if not thread._started.is_set():
        raise RuntimeError("cannot join thread before it is started")
    if thread._ident == _current:
        raise RuntimeError("cannot join current thread")
    if (turn := getattr(thread, "_turn", None)) and not turn.timed:
        turns.take(turn)
    turns.wait(lambda: not _is_running(thread), timeout)


def _cancel(timer: Any) -> None:
    timer.finished.set()
    if turn := getattr(timer, "_turn", None):
        turn.due = 0
        turns.take(turn)


def install() -> None:
    replace(threading.Thread, start=_start, join=_join, is_alive=_is_alive)
    replace(threading.Timer, cancel=_cancel)
    replace(threading, _allocate_lock=_Waiter, get_ident=lambda: _current, local=_threading_local.local)
    replace(queue, SimpleQueue=cast(Any, queue)._PySimpleQueue)
