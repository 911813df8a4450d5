"""asyncio's own event loop, less what needs a second thread. Children are polled."""

import asyncio
import asyncio.subprocess
import contextlib
import os
import signal
from collections.abc import Callable, Iterable
from subprocess import Popen
from typing import Any

from . import pipes
from .patching import ignore, replace


class _Output(asyncio.StreamReader):
    def __init__(self, pipe: Any, limit: int) -> None:
        super().__init__(limit)
        self._pipe = pipe
        os.set_blocking(pipe.fileno(), False)

    async def _wait_for_data(self, _caller: str) -> None:
        while (data := self._pipe.read(pipes.CHUNK)) is None:
            await asyncio.sleep(pipes.SLICE_SECONDS)
        if data:
            self.feed_data(data)
        else:
            self.feed_eof()
            self._pipe.close()


class _Input:
    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe
        self.close = self.write_eof = pipe.close

    def write(self, data: bytes) -> None:
        # As in asyncio, a child that has stopped reading is no error to the writer.
        with contextlib.suppress(BrokenPipeError):
            while data:
                data = data[self._pipe.write(data) :]

    def writelines(self, lines: Iterable[bytes]) -> None:
        self.write(b"".join(lines))

    async def drain(self) -> None:
        """The pipe takes any amount at once."""

    wait_closed = drain


class Process:
    def __init__(self, child: Popen[bytes], limit: int) -> None:
        self._child = child
        self.pid = child.pid
        self.stdin = _Input(child.stdin) if child.stdin else None
        self.stdout, self.stderr = (_Output(pipe, limit) if pipe else None for pipe in (child.stdout, child.stderr))
        self.send_signal, self.terminate, self.kill = child.send_signal, child.terminate, child.kill

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    async def wait(self) -> int:
        while (code := self._child.poll()) is None:
            await asyncio.sleep(pipes.SLICE_SECONDS)
        return code

    async def communicate(self, input: bytes | None = None) -> tuple[Any, Any]:
        if self.stdin:
            self.stdin.write(input or b"")
            self.stdin.close()
        outputs = self.stdout and await self.stdout.read(), self.stderr and await self.stderr.read()
        await self.wait()
        return outputs


async def create_subprocess_exec(*arguments: str, limit: int = pipes.CHUNK, **options: Any) -> Process:
    return Process(Popen(arguments, **{"bufsize": 0, **options}), limit)


async def create_subprocess_shell(cmd: str, **options: Any) -> Process:
    return await create_subprocess_exec(cmd, shell=True, **options)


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
