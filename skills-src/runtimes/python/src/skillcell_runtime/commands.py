"""The other ways to find, start and stop a program: those of `os`, `shutil.which` and `webbrowser`."""

import os
import shutil
import signal
import sys
import webbrowser
from collections.abc import Mapping, Sequence
from typing import NoReturn

from . import programs, system
from .patching import replace

_NO_HANG = 1


def _run(arguments: Sequence[str], environment: Mapping[str, str] | None = None) -> int:
    variables = os.environ if environment is None else environment
    child = programs.start([*map(os.fsdecode, arguments)], variables, os.getcwd(), {0: 0, 1: 1, 2: 2})
    return programs.wait(child, None)[1]


def _exec(path: str, argv: Sequence[str], env: Mapping[str, str] | None = None) -> NoReturn:
    system.exit_now(_run([path, *argv[1:]], env) >> 8)


def _wait_for(pid: int, options: int) -> tuple[int, int]:
    return programs.wait(pid, 0 if options & _NO_HANG else None)


def _kill(pid: int, number: int) -> None:
    if pid != os.getpid():
        programs.stop(pid, number)
    elif number:
        signal.raise_signal(number)


def _which(cmd: str, mode: int = os.X_OK, path: str | None = None) -> str | None:
    folders = os.environ.get("PATH", os.defpath) if path is None else os.fsdecode(path)
    return programs.find(os.fsdecode(cmd), folders, os.getcwd())


def _open_browser(url: str, new: int = 0, autoraise: bool = True) -> bool:
    print(f"a browser is not available in the sandbox: {url}", file=sys.stderr)
    return False


def install() -> None:
    replace(os, system=lambda command: _run(["sh", "-c", command]), **dict.fromkeys(("execv", "execve"), _exec))
    replace(os, execvp=_exec, execvpe=_exec, waitpid=_wait_for, wait=lambda: _wait_for(-1, 0), WNOHANG=_NO_HANG)
    # A program is stopped with all that it started, so each one counts as the leader of a group.
    replace(os, kill=_kill, killpg=_kill, getpgid=lambda pid: pid or os.getpid())
    replace(os, WEXITSTATUS=lambda status: status >> 8, WTERMSIG=lambda status: status & 0x7F)
    replace(os, WIFEXITED=lambda status: not status & 0x7F, WIFSIGNALED=lambda status: bool(status & 0x7F))
    replace(os, WIFSTOPPED=lambda status: False, WSTOPSIG=lambda status: status >> 8)
    replace(os, waitstatus_to_exitcode=lambda status: -(status & 0x7F) or status >> 8)
    replace(shutil, which=_which)
    replace(webbrowser, open=_open_browser, _tryorder=[])
