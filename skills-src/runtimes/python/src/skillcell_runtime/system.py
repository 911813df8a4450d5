"""The parts of `os` and `signal` that WASI lacks: users, signals and the process itself."""

import errno
import os
import signal
from typing import Any, NoReturn

from . import turns
from .patching import ignore, refusing, replace, unavailable

USER = "sandbox"
# WASI gives every file this owner, and scripts check that a file is theirs.
USER_ID = 0
_alarm: turns.Turn | None = None


class ImmediateExit(BaseException):
    """`os._exit`. WASI's own exit can only tell success from failure."""

    def __init__(self, code: int) -> None:
        self.code = code


def exit_now(code: int) -> NoReturn:
    raise ImmediateExit(code)


def _leave_as_is(path: Any, *_arguments: object, dir_fd: int | None = None, **_options: object) -> None:
    os.stat(path, dir_fd=dir_fd)


def _copy_as_link(
    src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None, **_: Any
) -> None:
    """Scripts link a finished draft to its name so as never to overwrite a file, and a new copy does that too."""
    with (
        open(os.open(src, os.O_RDONLY, dir_fd=src_dir_fd), "rb") as source,
        open(os.open(dst, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=dst_dir_fd), "wb") as copy,
    ):
        while chunk := source.read(1 << 20):
            copy.write(chunk)


def _no_terminal(descriptor: int = 1) -> NoReturn:
    raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))


def _deliver(number: int) -> None:
    handler = signal.getsignal(number)
    if callable(handler):
        handler(number, None)
    elif handler != signal.SIG_IGN:
        exit_now(128 + number)


def _kill(process: int, number: int) -> None:
    if process != os.getpid():
        raise ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH))
    if number:
        _deliver(number)


def _set_alarm(seconds: float) -> float:
    """Nothing can interrupt running code, so the alarm rings only while the script waits."""
    global _alarm
    left = turns.cancel(_alarm) if _alarm else 0
    _alarm = turns.defer(lambda: _deliver(signal.SIGALRM), delay=seconds, daemon=True) if seconds else None
    return left


def _set_timer(which: int, seconds: float, interval: float = 0) -> tuple[float, float]:
    if which or interval:
        raise unavailable("a repeating or processor-time timer")
    return _set_alarm(seconds), 0


def install() -> None:
    replace(os, **dict.fromkeys(("getuid", "geteuid", "getgid", "getegid"), lambda: USER_ID))
    replace(os, **dict.fromkeys(("chown", "fchown"), _leave_as_is))
    replace(os, getlogin=lambda: USER, getgroups=lambda: [USER_ID], getppid=lambda: 1)
    replace(os, get_terminal_size=_no_terminal, kill=_kill, _exit=exit_now, setsid=ignore, cpu_count=lambda: 1)
    replace(os, process_cpu_count=os.cpu_count, link=_copy_as_link)
    replace(os, **{name: refusing(f"os.{name}") for name in ("pipe", "dup2", "statvfs", "killpg", "getpgid")})
    replace(signal, alarm=lambda seconds: round(_set_alarm(seconds)), setitimer=_set_timer, ITIMER_REAL=0)
    replace(signal, raise_signal=_deliver, siginterrupt=ignore)
