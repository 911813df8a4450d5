"""asyncio's own event loop, less what needs a second thread or a real child process."""

import asyncio
import asyncio.subprocess
import signal
from collections.abc import Callable
from typing import Any

from .patching import ignore, replace
from .processes import Popen


class _Output(asyncio.StreamReader):
    def __init__(self, pipe: Any) -> None:
        super().__init__()
        self._pipe = pipe

    async def _wait_for_data(self, _caller: str) -> None:
        # A task that feeds the child gets to do so first.
        await asyncio.sleep(0)
        self.feed_data(self._pipe.read())
        self.feed_eof()


class _Input:
    def __init__(self, pipe: Any) -> None:
        self.write, self.writelines = pipe.write, pipe.writelines
        self.close = self.write_eof = pipe.close

    async def drain(self) -> None:
        """The input is held in memory until the child runs."""

    wait_closed = drain


class Process:
    def __init__(self, child: Popen) -> None:
        self._child = child
        self.pid = child.pid
        self.stdin = child.stdin and _Input(child.stdin)
        self.stdout = child.stdout and _Output(child.stdout)
        self.stderr = child.stderr and _Output(child.stderr)
        self.send_signal, self.terminate, self.kill = child.send_signal, child.terminate, child.kill

    @property
    def returncode(self) -> int | None:
        return self._child.returncode

    async def wait(self) -> int | None:
        return self._child.wait()

    async def communicate(self, input: bytes | None = None) -> tuple[Any, Any]:
        if self.stdin and input:
            self.stdin.write(input)
        await self.wait()
        return self.stdout and await self.stdout.read(), self.stderr and await self.stderr.read()


async def create_subprocess_exec(*arguments: str, **options: Any) -> Process:
    return Process(Popen(arguments, **options))


async def create_subprocess_shell(cmd: str, **options: Any) -> Process:
    return Process(Popen(cmd, shell=True, **options))


def _add_signal_handler(loop: asyncio.BaseEventLoop, sig: int, callback: Callable[..., object], *args: object) -> None:
    signal.signal(sig, lambda *_: loop.call_soon(callback, *args))


def _remove_signal_handler(_loop: object, sig: int) -> bool:
    return callable(signal.signal(sig, signal.SIG_DFL))


async def _shutdown_executor(_loop: object, timeout: float | None = None) -> None:
    """Every job finished as it was handed in."""


def install() -> None:
    replace(
        asyncio.SelectorEventLoop,
        _make_self_pipe=ignore,
        _close_self_pipe=ignore,
        _write_to_self=ignore,
        add_signal_handler=_add_signal_handler,
        remove_signal_handler=_remove_signal_handler,
        shutdown_default_executor=_shutdown_executor,
    )
    for module in (asyncio, asyncio.subprocess):
        replace(module, create_subprocess_exec=create_subprocess_exec, create_subprocess_shell=create_subprocess_shell)
    replace(asyncio.subprocess, Process=Process)
