"""Finds, starts, waits for and stops other programs, through the host."""

import contextlib
import errno
import os
import re
import signal
import stat
from collections.abc import Callable, Mapping

from componentize_py_types import Err
from wit_world.imports import jobs, process
from wit_world.imports.process import Invocation, Sink, Streams

from . import descriptors, pipes, search_path, streams
from .descriptors import File
from .importing import PREFIX
from .patching import system_error, unavailable
from .pipes import Channel

_INTERPRETER = re.compile(r"python(3(\.\d+)?)?|node|nodejs|bun|tsx|ts-node|sh|bash")
# Programs are not files here. In these folders one is known by its name alone.
_PROGRAM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", f"{PREFIX}/bin")
# The host can only end a program, which is what these do unless they are handled.
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGABRT, signal.SIGKILL, signal.SIGTERM)
_found: dict[tuple[str, str], str] = {}
# The children that have not been waited for, each with the signal that it was sent, or 0.
_children: dict[int, int] = {}


def _describe(arguments: list[str], environment: Mapping[str, str], folder: str) -> Invocation:
    words = [*map(os.fsencode, arguments)]
    variables = [(os.fsencode(name), os.fsencode(value)) for name, value in environment.items()]
    if any(b"\0" in word for word in (*words, *(name + value for name, value in variables))):
        raise ValueError("embedded null byte")
    return Invocation(words, variables, folder)


def find(program: str, path: str, folder: str) -> str | None:
    """Where a program is, as `which` would say."""
    parent, name = os.path.split(program)
    if parent and parent not in _PROGRAM_FOLDERS:
        return program if os.path.isfile(os.path.join(folder, program)) else None
    if _INTERPRETER.fullmatch(name):
        return f"{parent or '/usr/bin'}/{name}"
    if (name, path) not in _found:
        # Only the shell knows which commands there are.
        question = _describe(["sh", "-c", 'command -v -- "$1"', "sh", name], {"PATH": path}, folder)
        answer = process.run(question, Streams(b"", Sink.CAPTURE, Sink.CAPTURE), None)
        if answer.code != 0:
            return None
        _found[name, path] = os.path.join("/usr/bin", os.fsdecode(answer.output).strip())
    return _found[name, path]


def _copy_to(file: File, source: Channel) -> Callable[[], bool]:
    held = descriptors.add(file)

    def advance() -> bool:
        while source.is_readable():
            data = source.read_arrived()
            if not data:
                source.close()
                descriptors.close(held)
                return True
            while data:
                data = data[file.write(data) :]
        return False

    return advance


def _lend(target: File | Channel, is_input: bool, opened: contextlib.ExitStack) -> Channel:
    """A channel for a child. The host cannot share a file of the C library's, so its data goes through a pipe."""
    if isinstance(target, Channel):
        target.is_shared = True
        return target
    if target.number <= 2:
        return opened.enter_context(contextlib.closing(pipes.device(f"/dev/fd/{target.number}")))
    reader, writer = pipes.pipe()
    opened.callback(writer.close)
    if not is_input:
        pipes.copies.append(_copy_to(target, reader))
        return writer
    opened.callback(reader.close)
    while data := target.read(pipes.CHUNK):
        writer.write(data)
    return reader


def start(arguments: list[str], environment: Mapping[str, str], folder: str, given: dict[int, int]) -> int:
    """Starts a child and returns its number. `given` maps each of its descriptors to one of the script's."""
    program, path = arguments[0], os.fsdecode(environment.get("PATH", "/usr/bin:/bin"))
    if not find(program, path, folder):
        if os.path.dirname(program) in ("", *_PROGRAM_FOLDERS):
            process.has_native(os.path.basename(program), True)
        reason = os.strerror(errno.ENOENT) if "/" in program else f"{program}: not available in the sandbox"
        raise FileNotFoundError(errno.ENOENT, reason, program)
    if os.path.dirname(program) in _PROGRAM_FOLDERS:
        arguments = [os.path.basename(program), *arguments[1:]]
    invocation = _describe(arguments, {**environment, **search_path.child_variables()}, folder)
    streams.flush()
    with contextlib.ExitStack() as opened:
        lent: dict[File | Channel, Channel] = {}
        channels = []
        for number, own in given.items():
            target = descriptors.adopt(own)
            if number > 2 and not stat.S_ISFIFO(os.fstat(own).st_mode):
                raise unavailable("passing a file in `pass_fds`")
            if target not in lent:
                lent[target] = _lend(target, number == 0, opened)
            channels.append((number, lent[target].handle))
        # Another child may be writing to such a pipe, and could not end until this one has started.
        reads_pipe = given.get(0, 0) != 0 and stat.S_ISFIFO(os.fstat(given[0]).st_mode)
        try:
            child: int = jobs.spawn(invocation, channels, not reads_pipe)
        except Err as error:
            raise FileNotFoundError(errno.ENOENT, error.value, program) from None
    _children[child] = 0
    return child


def wait(child: int, timeout: float | None, unread: Channel | None = None) -> tuple[int, int]:
    """As `os.waitpid`, with a time-out. What arrives on `unread` is kept, so that a full pipe stops no child."""
    awaited = [each for each in _children if child in (each, -1)]
    if not awaited:
        raise system_error(errno.ECHILD)
    endings: list[tuple[int, int]] = []

    def attempt(seconds: float) -> bool:
        if unread and not unread.is_shared and unread.has_more():
            seconds = 0 if unread.read_ahead(0) else min(seconds, pipes.SLICE_SECONDS)
        endings.extend(filter(None, [jobs.wait(awaited, pipes.millis(seconds))]))
        return bool(endings)

    if not pipes.wait_until(attempt, timeout):
        return 0, 0
    ended, code = endings[0]
    sent = _children.pop(ended, 0)
    return ended, sent if sent and code == 128 + sent else code << 8


def stop(program: int, number: int) -> None:
    if number and number not in _ENDING_SIGNALS:
        raise unavailable(f"sending signal {number} to another program")
    # Natively `sh -c` becomes its command, which the signal therefore reaches.
    if program > 0 and jobs.kill(program, number, True):
        if program in _children and number:
            _children[program] = number
    elif program not in _children:
        raise system_error(errno.ESRCH)
