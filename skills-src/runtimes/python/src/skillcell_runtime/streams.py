"""The standard streams."""

import contextlib
import io
import sys
from typing import IO, Any

from .patching import replace

_NAMES = ("stdin", "stdout", "stderr")
# The files under the streams. The collector does not list them, since they are frozen with the snapshot.
raw_files: list[io.FileIO] = []


def flush() -> None:
    stream: IO[str] | None
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(OSError, ValueError, AttributeError):
            if stream is not None:
                stream.flush()


def _set_stream(descriptor: int, buffered: bool) -> None:
    name = _NAMES[descriptor]
    raw = io.FileIO(descriptor, "w" if descriptor else "r", closefd=False)
    raw.name = f"<{name}>"
    raw_files.append(raw)
    binary: Any = (io.BufferedWriter if descriptor else io.BufferedReader)(raw) if buffered else raw
    errors = "backslashreplace" if name == "stderr" else "surrogateescape"
    stream = io.TextIOWrapper(binary, "utf-8", errors, "\n", line_buffering=descriptor > 0, write_through=not buffered)
    replace(stream, mode="w" if descriptor else "r")
    replace(sys, **{name: stream, f"__{name}__": stream})


def unbuffer() -> None:
    _set_stream(1, buffered=False)
    _set_stream(2, buffered=False)


def set_encoding(setting: str) -> None:
    """Applies a value of `PYTHONIOENCODING`."""
    encoding, _, errors = setting.partition(":")
    for name in _NAMES:
        stream = getattr(sys, name)
        stream.reconfigure(encoding=encoding or None, errors=stream.errors if name == "stderr" else errors or "strict")


def install() -> None:
    for descriptor in range(3):
        _set_stream(descriptor, buffered=True)
