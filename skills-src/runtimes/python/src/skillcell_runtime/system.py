"""The parts of `os` and `signal` that WASI lacks: users, signals and the process itself."""

import errno
import os
import signal
from typing import Any, NoReturn

from wit_world.imports import exit as wasi_exit
from wit_world.imports import jobs

from . import turns
from .patching import ignore, refusing, replace, unavailable

USER = "sandbox"
# WASI gives every file this owner, and scripts check that a file is theirs.
USER_ID = 0
_alarm: turns.Turn | None = None


def exit_now(code: int) -> NoReturn:
    wasi_exit.exit_with_code(code & 0xFF)
    raise AssertionError("the instance has ended")


def _keep_owner(path: Any, uid: int, gid: int, *, dir_fd: int | None = None, **_options: object) -> None:
    os.fstat(path) if isinstance(path, int) else os.stat(path, dir_fd=dir_fd)
    if not {uid, gid} <= {-1, USER_ID}:
        raise unavailable("changing a file's owner")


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
    elif handler != signal.SIG_IGN and number not in (signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH):
        exit_now(128 + number)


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


def connect() -> None:
    """Called as a run starts. Scripts that run side by side name their scratch files by this number."""
    number = jobs.own_number()
    replace(os, getpid=lambda: number)


def install() -> None:
    replace(os, **dict.fromkeys(("getuid", "geteuid", "getgid", "getegid"), lambda: USER_ID))
    replace(os, **dict.fromkeys(("chown", "fchown"), _keep_owner))
    replace(os, getlogin=lambda: USER, getgroups=lambda: [USER_ID], getppid=lambda: 1)
    replace(os, get_terminal_size=_no_terminal, _exit=exit_now, setsid=ignore, cpu_count=lambda: 1)
    replace(os, process_cpu_count=os.cpu_count, link=_copy_as_link)
    replace(os, statvfs=refusing("os.statvfs"))
    replace(signal, alarm=lambda seconds: round(_set_alarm(seconds)), setitimer=_set_timer, ITIMER_REAL=0)
    replace(signal, raise_signal=_deliver, siginterrupt=ignore)
