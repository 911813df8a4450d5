"""Finds and runs other programs, through the host."""

import errno
import functools
import os
import re
from collections.abc import Mapping

from componentize_py_types import Err
from wit_world.imports import process
from wit_world.imports.process import Finished, Invocation, Sink, Streams

from . import devices

_INTERPRETER = re.compile(r"python(3(\.\d+)?)?|node|nodejs|bun|tsx|ts-node|sh|bash")


def describe(arguments: list[str], environment: Mapping[str, str] | None, folder: str) -> Invocation:
    variables = (os.environ if environment is None else environment).items()
    encoded = [(os.fsencode(name), os.fsencode(value)) for name, value in variables]
    return Invocation([*map(os.fsencode, arguments)], encoded, folder)


def run(invocation: Invocation, streams: Streams, timeout: float | None = None) -> Finished:
    devices.flush()
    try:
        return process.run(invocation, streams, None if timeout is None else int(min(max(timeout, 0), 1e9) * 1000))
    except Err as error:
        raise FileNotFoundError(errno.ENOENT, error.value, os.fsdecode(invocation.arguments[0])) from None


@functools.cache
def is_provided(name: str) -> bool:
    """Programs are not files here, so only the shell knows which there are."""
    if _INTERPRETER.fullmatch(name):
        return True
    question = describe(["sh", "-c", 'command -v "$1"', "sh", name], {}, "/")
    try:
        return bool(run(question, Streams(b"", Sink.CAPTURE, Sink.CAPTURE)).code == 0)
    except FileNotFoundError:
        return False
