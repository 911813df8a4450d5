"""`subprocess.Popen`: the library's own, with the host starting the child in place of `fork` and `exec`."""

import errno
import os
import subprocess
from collections.abc import Mapping
from subprocess import PIPE, TimeoutExpired
from typing import Any, cast

from . import descriptors, pipes, programs
from .patching import replace, system_error, unavailable
from .pipes import Channel

_internals = cast(Any, subprocess)
_library_handles = _internals.Popen._get_handles


def _get_handles(self: Any, stdin: Any, stdout: Any, stderr: Any) -> Any:
    """A child with endless output must wait for its reader. With two pipes it cannot, as threads take turns."""
    if stdout != PIPE or stderr == PIPE:
        return _library_handles(self, stdin, stdout, stderr)
    reader, writer = map(descriptors.add, pipes.pipe(is_bounded=True))
    handles = _library_handles(self, stdin, writer, stderr)
    return (*handles[:2], reader, *handles[3:])


def _get_devnull(self: Any) -> Any:
    if not hasattr(self, "_devnull"):
        self._devnull = descriptors.add(pipes.device(os.devnull))
    return self._devnull


def _execute_child(
    self: Any,
    args: Any,
    executable: Any,
    preexec_fn: object,
    _close_fds: bool,
    pass_fds: tuple[int, ...],
    cwd: Any,
    env: Mapping[str, str] | None,
    _startupinfo: object,
    _creationflags: int,
    shell: bool,
    *rest: Any,
) -> None:
    # Of the rest, the library has refused a user and groups. A child is always stopped with all that it started, so
    # a session or a process group of its own changes nothing.
    handles, umask = rest[:6], rest[10]
    if preexec_fn not in (None, os.setsid):
        raise unavailable("`preexec_fn`")
    words = [os.fsdecode(word) for word in ([args] if isinstance(args, (str, bytes, os.PathLike)) else args)]
    if shell:
        words = ["sh", "-c", *words]
    words[0] = os.fsdecode(executable or words[0])
    folder = os.path.abspath(os.fsdecode(cwd or "."))
    if cwd and not os.path.isdir(folder):
        raise system_error(errno.ENOTDIR if os.path.exists(folder) else errno.ENOENT, cwd)
    given = {number: number if own < 0 else own for number, own in enumerate((handles[0], handles[3], handles[5]))}
    given |= {own: own for own in pass_fds if own > 2}
    earlier = os.umask(umask) if umask >= 0 else None
    try:
        self.pid = programs.start(words, os.environ if env is None else env, folder, given)
    finally:
        if earlier is not None:
            os.umask(earlier)
    self._child_created = True
    self._close_pipe_fds(*handles)


def _wait(self: Any, timeout: float | None) -> Any:
    if self.returncode is None:
        unread = descriptors.table.get(self.stdout.fileno()) if self.stdout and not self.stdout.closed else None
        try:
            ended, status = programs.wait(self.pid, timeout, unread if isinstance(unread, Channel) else None)
        except ChildProcessError:
            # The script has collected it with `os.waitpid`, and natively that reads as success too.
            ended, status = self.pid, 0
        if not ended:
            raise TimeoutExpired(self.args, timeout or 0)
        # A timer that ran meanwhile may have collected it.
        if self.returncode is None:
            self._handle_exitstatus(status)
    return self.returncode


def install() -> None:
    """Comes after `commands`, which gives `os` the functions for waiting."""
    replace(subprocess, _can_fork_exec=True, _PIPE_BUF=pipes.CHUNK)
    replace(subprocess.Popen, _get_handles=_get_handles, _get_devnull=_get_devnull)
    replace(subprocess.Popen, _execute_child=_execute_child, _wait=_wait)
    names = ("waitpid", "waitstatus_to_exitcode", "WIFSTOPPED", "WSTOPSIG", "WNOHANG")
    replace(_internals._del_safe, **{name: getattr(os, name) for name in names})
