"""Tracebacks as native Python prints them: without this package's frames."""

import inspect
import linecache
import os
import sys
import traceback
from collections.abc import Iterator
from types import FrameType, TracebackType
from typing import Any, cast

from .patching import replace

_OURS = os.path.dirname(__file__)
_ENTRY = os.path.dirname(_OURS) + "/"
_SNAPSHOT = ("/python/", "/world/", "/bundled/", _ENTRY)
_walk = cast(Any, traceback)._walk_tb_with_full_positions
_walk_stack, _outer_frames = traceback.walk_stack, inspect.getouterframes
_read_lines = linecache.updatecache


def report(error: BaseException) -> int:
    """Shows an uncaught error, and gives the exit code."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename.startswith((_OURS, "<frozen importlib")):
        trace = trace.tb_next
    try:
        sys.excepthook(type(error), error.with_traceback(trace), trace)
    except SystemExit as request:
        return request.code if isinstance(request.code, int) else int(request.code is not None)
    except Exception as failure:
        print("Error in sys.excepthook:", file=sys.stderr)
        traceback.print_exception(failure)
        print("\nOriginal exception was:", file=sys.stderr)
        traceback.print_exception(error)
    return 130 if isinstance(error, KeyboardInterrupt) else 1


def _walk_script(trace: TracebackType | None) -> Iterator[tuple[FrameType, object]]:
    return (step for step in _walk(trace) if not step[0].f_code.co_filename.startswith(_OURS))


def _walk_script_stack(f: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    return (step for step in _walk_stack(f or sys._getframe(1)) if not step[0].f_code.co_filename.startswith(_ENTRY))


def _outer_script_frames(frame: FrameType, context: int = 1) -> list[inspect.FrameInfo]:
    return [found for found in _outer_frames(frame, context) if not found.filename.startswith(_ENTRY)]


def _read_script_lines(filename: str, module_globals: dict[str, Any] | None = None) -> list[str]:
    # Looking for the snapshot's sources would be reported to the user as a denied read.
    return [] if filename.startswith(_SNAPSHOT) else _read_lines(filename, module_globals)


def _report_ignored(ignored: Any) -> None:
    """The built-in hook prints from C, past both of the filters here."""
    subject = "" if ignored.object is None else f" {ignored.object!r}"
    print(f"{ignored.err_msg or 'Exception ignored in'}:{subject}", file=sys.stderr)
    traceback.print_exception(ignored.exc_type, ignored.exc_value, ignored.exc_traceback)


def install() -> None:
    replace(sys, unraisablehook=_report_ignored)
    replace(traceback, _walk_tb_with_full_positions=_walk_script, walk_stack=_walk_script_stack)
    replace(inspect, getouterframes=_outer_script_frames)
    replace(linecache, updatecache=_read_script_lines)
