"""`subprocess.Popen`.

The host runs a child from start to end in one call. So the start is put off until the parent needs the outcome, by
when the child's input and its time-out are known.
"""

import errno
import io
import itertools
import os
import signal
import subprocess
from collections.abc import Buffer, Callable, Mapping
from subprocess import DEVNULL, PIPE, STDOUT, TimeoutExpired
from types import GenericAlias
from typing import Any, Self

from wit_world.imports.process import Sink, Streams

from . import programs, turns
from .patching import replace

_pids = itertools.count(1000)


class _Input(io.RawIOBase):
    def __init__(self, collected: bytearray) -> None:
        self._collected = collected

    def writable(self) -> bool:
        return True

    def write(self, data: Buffer) -> int:
        self._collected.extend(memoryview(data))
        return memoryview(data).nbytes


class _Output(io.RawIOBase):
    def __init__(self, produce: Callable[[], io.BytesIO]) -> None:
        self._produce = produce

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        return self._produce().readinto(buffer)


def _descriptor(stream: Any) -> int | None:
    """A descriptor, one of the constants of `subprocess`, or `None` to inherit."""
    if stream is None or isinstance(stream, int):
        return stream
    return DEVNULL if getattr(stream, "name", None) == os.devnull else int(stream.fileno())


def _read_all(stdin: Any) -> bytearray | None:
    if stdin in (PIPE, DEVNULL):
        return bytearray()
    if stdin in (None, 0) or getattr(stdin, "name", None) == "<stdin>":
        return None
    try:
        descriptor = stdin if isinstance(stdin, int) else stdin.fileno()
    except io.UnsupportedOperation:
        return bytearray(getattr(stdin, "buffer", stdin).read())
    return bytearray(io.FileIO(descriptor, closefd=False).readall())


class Popen:
    def __init__(
        self,
        args: Any,
        bufsize: int = -1,
        executable: str | None = None,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        *,
        shell: bool = False,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        universal_newlines: bool | None = None,
        text: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        **_native_only: object,
    ) -> None:
        words = [os.fsdecode(word) for word in ([args] if isinstance(args, (str, bytes, os.PathLike)) else args)]
        if shell:
            words = ["sh", "-c", *words]
        program = words[0] = os.fsdecode(executable or words[0])
        folder = os.path.abspath(os.fsdecode(cwd or "."))
        if cwd and not os.path.isdir(folder):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), cwd)

        self.args, self.pid = args, next(_pids)
        self.returncode: int | None = None
        self.encoding, self.errors = encoding, errors
        self.text_mode = self.universal_newlines = bool(text or universal_newlines or encoding or errors)
        self._invocation = programs.describe(words, env, folder)
        self._input = _read_all(stdin)
        self._targets = (_descriptor(stdout), _descriptor(stderr))
        self._files = (stdout, stderr)
        self._captured = [io.BytesIO(), io.BytesIO()]
        self.stdin = self._wrap(_Input(self._input)) if stdin == PIPE and self._input is not None else None
        self.stdout, self.stderr = map(self._reader, (0, 1))
        self._turn = turns.defer(self._run_unattended, daemon=stdin == PIPE)

        is_file = "/" in program and os.path.isfile(os.path.join(folder, program))
        if not is_file and not programs.is_provided(os.path.basename(program)):
            # The host's refusal belongs here, where callers expect FileNotFoundError.
            self._run()

    def _wrap(self, binary: Any) -> Any:
        return io.TextIOWrapper(binary, self.encoding, self.errors, write_through=True) if self.text_mode else binary

    def _reader(self, index: int) -> Any:
        def produce() -> io.BytesIO:
            self._run()
            return self._captured[index]

        return self._wrap(io.BufferedReader(_Output(produce))) if self._targets[index] == PIPE else None

    def _run_unattended(self) -> None:
        try:
            self._run()
        except FileNotFoundError as error:
            os.write(2, f"{error.strerror}\n".encode())

    def _run(self, timeout: float | None = None) -> None:
        if self.returncode is not None:
            return
        turns.cancel(self._turn)
        output, errors = self._targets
        streams = Streams(
            None if self._input is None else bytes(self._input),
            Sink.INHERIT if output in (None, 1) else Sink.CAPTURE,
            Sink.INHERIT if errors in (None, 2) else Sink.OUTPUT if self._is_merged() else Sink.CAPTURE,
        )
        # It stays if the host has no such program.
        self.returncode = 127
        finished = programs.run(self._invocation, streams, timeout)
        self._captured = [io.BytesIO(finished.output), io.BytesIO(finished.errors)]
        self._fill_files()
        self.returncode = -signal.SIGKILL if finished.code is None else finished.code
        if finished.code is None:
            raise TimeoutExpired(self.args, timeout or 0, finished.output or None, finished.errors or None)

    def _is_merged(self) -> bool:
        output, errors = self._targets
        return errors == STDOUT or (errors == output and errors != PIPE)

    def _fill_files(self) -> None:
        for file, target, captured in zip(self._files, self._targets, self._captured, strict=True):
            if target and target > 0 and (data := captured.getvalue()):
                # The caller may have closed its file by now, and WASI cannot duplicate a descriptor.
                closed = getattr(file, "closed", False)
                with open(file.name, "ab") if closed else open(target, "wb", closefd=False) as sink:
                    sink.write(data)

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if self.stdin:
            if input:
                self.stdin.write(input)
            self.stdin.close()
        self._run(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def wait(self, timeout: float | None = None) -> int | None:
        self._run(timeout)
        return self.returncode

    def poll(self) -> int | None:
        """A child counts as running while it may get more input, or has output that a polling loop would miss."""
        if self.returncode is None and not (self.stdin and not self.stdin.closed):
            self._run()
            if self.stdout or self.stderr:
                return None
        return self.returncode

    def send_signal(self, number: int) -> None:
        if self.returncode is None:
            turns.cancel(self._turn)
            self.returncode = -number

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        for stream in (self.stdin, self.stdout, self.stderr):
            if stream:
                stream.close()
        self._run()

    def __class_getitem__(cls, item: Any) -> GenericAlias:
        return GenericAlias(cls, item)


def install() -> None:
    replace(subprocess, Popen=Popen)
