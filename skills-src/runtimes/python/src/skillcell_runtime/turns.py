"""Stands in for concurrency: deferred work takes its turn, and runs to its end, when running code has to wait."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from .patching import replace


class Deadlock(BaseException):
    """Not an `Exception`, which a worker's loop would catch only to wait again."""

    def __str__(self) -> str:
        return "waiting for a thread that runs at the same time is not available in the sandbox"


@dataclass(eq=False)
class Turn:
    work: Callable[[], object]
    due: float
    daemon: bool
    timed: bool


_waiting: list[Turn] = []
_running: list[Turn] = []
pause = time.sleep


def defer(work: Callable[[], object], *, delay: float = 0, daemon: bool = False) -> Turn:
    turn = Turn(work, time.monotonic() + delay, daemon, delay > 0)
    _waiting.append(turn)
    return turn


def cancel(turn: Turn) -> float:
    """Gives the seconds that were left."""
    if turn not in _waiting:
        return 0
    _waiting.remove(turn)
    return max(0, turn.due - time.monotonic())


def take(turn: Turn) -> None:
    if turn in _waiting:
        pause(cancel(turn))
        _running.append(turn)
        try:
            turn.work()
        finally:
            _running.pop()


def take_next(deadline: float, *, daemons: bool = True) -> bool:
    """Runs one turn that is due by the deadline. Daemons go last, since they tend to loop for ever."""
    due = [turn for turn in _waiting if turn.due <= deadline and (daemons or turn.timed or not turn.daemon)]
    if due:
        take(min(due, key=lambda turn: (turn.timed, turn.daemon and not turn.timed, turn.due)))
    return bool(due)


def any_waiting() -> bool:
    return bool(_waiting)


def take_due_timer() -> bool:
    due = [turn for turn in _waiting if turn.timed and turn.due <= time.monotonic()]
    if due:
        take(min(due, key=lambda turn: turn.due))
    return bool(due)


def deadline_in(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def wait(done: Callable[[], bool], timeout: float | None) -> bool:
    deadline = deadline_in(timeout)
    # An idle daemon must not keep everyone waiting for a timer that they would have cancelled.
    patient = not (_running and _running[-1].daemon)
    while not done():
        if not take_next(deadline if patient else time.monotonic()):
            if timeout is None:
                raise Deadlock
            pause(max(0, deadline - time.monotonic()))
            return False
    return True


def sleep(seconds: float) -> None:
    deadline = deadline_in(seconds)
    # A sleeping thread may hold a lock that the next one needs.
    while not _running and take_next(deadline, daemons=False):
        pass
    pause(max(min(seconds, 0), deadline - time.monotonic()))


def finish() -> None:
    while turn := next((turn for turn in _waiting if not turn.daemon), None):
        take(turn)


def install() -> None:
    replace(time, sleep=sleep)
