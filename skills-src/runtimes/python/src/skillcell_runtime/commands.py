"""The other ways to find and start a program: `os.system`, `os.exec*`, `shutil.which` and `webbrowser`."""

import os
import shutil
import sys
import webbrowser
from collections.abc import Mapping, Sequence
from typing import NoReturn

from . import programs, system
from .patching import replace
from .processes import Popen


def _system(command: str) -> int:
    return (Popen(command, shell=True).wait() or 0) << 8


def _exec(path: str, argv: Sequence[str], env: Mapping[str, str] | None = None) -> NoReturn:
    system.exit_now(Popen([path, *argv[1:]], env=env).wait() or 0)


def _which(cmd: str, mode: int = os.X_OK, path: str | None = None) -> str | None:
    name = os.fsdecode(cmd)
    if "/" in name:
        return name if name == sys.executable or os.path.isfile(name) else None
    # The host goes by the last component alone, so this path runs although no file is there.
    return f"/usr/bin/{name}" if programs.is_provided(name) else None


def _open_browser(url: str, new: int = 0, autoraise: bool = True) -> bool:
    print(f"a browser is not available in the sandbox: {url}", file=sys.stderr)
    return False


def install() -> None:
    replace(os, system=_system, execv=_exec, execve=_exec, execvp=_exec, execvpe=_exec)
    replace(os, WEXITSTATUS=lambda status: status >> 8, waitstatus_to_exitcode=lambda status: status >> 8)
    replace(os, WIFEXITED=lambda status: True, WIFSIGNALED=lambda status: False)
    replace(shutil, which=_which)
    replace(webbrowser, open=_open_browser, _tryorder=[])
