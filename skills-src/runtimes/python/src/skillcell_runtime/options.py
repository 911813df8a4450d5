"""Applies the interpreter's own options and its `PYTHON*` variables."""

import copy
import functools
import os
import sys
import warnings
from importlib.machinery import SourceFileLoader
from typing import Any, cast

from . import streams
from .command_line import CommandLine, UsageError
from .patching import replace

# These would change what a script does, and the snapshot was made without them.
_REFUSED_VARIABLES = ("PYTHONDEVMODE", "PYTHONINSPECT", "PYTHONVERBOSE", "PYTHONPROFILEIMPORTTIME", "PYTHONTRACEMALLOC")


def variable(line: CommandLine, name: str) -> str:
    return "" if "E" in line.flags or "I" in line.flags else os.environ.get(name, "")


def _set_flags(line: CommandLine) -> None:
    def has(letters: str) -> int:
        return int(any(letter in line.flags for letter in letters))

    level = variable(line, "PYTHONOPTIMIZE")
    flags = {
        "optimize": max(line.flags.count("O"), int(level) if level.isdecimal() else int(bool(level))),
        "dont_write_bytecode": has("B"),
        "no_user_site": has("sI"),
        "no_site": has("S"),
        "ignore_environment": has("EI"),
        "quiet": has("q"),
        "isolated": has("I"),
        "safe_path": bool(has("PI") or variable(line, "PYTHONSAFEPATH")),
    }
    if any(flags.values()):
        replace(sys, flags=copy.replace(cast(Any, sys.flags), **flags))
    if sys.flags.optimize:
        optimising = functools.partialmethod(SourceFileLoader.source_to_code, _optimize=min(sys.flags.optimize, 2))
        replace(SourceFileLoader, source_to_code=optimising)


def _set_extension(extension: str) -> None:
    name, assigned, value = extension.partition("=")
    if name == "int_max_str_digits" and value.isdecimal():
        sys.set_int_max_str_digits(int(value))
    # Text is always UTF-8, and the host reports a crash.
    elif name not in ("utf8", "faulthandler", "frozen_modules"):
        raise UsageError(f"the option -X {name} is not available in the sandbox")
    sys._xoptions[name] = value if assigned else True


def apply(line: CommandLine) -> None:
    for name in _REFUSED_VARIABLES:
        if variable(line, name):
            raise UsageError(f"{name} is not available in the sandbox")
    _set_flags(line)
    if "u" in line.flags or variable(line, "PYTHONUNBUFFERED"):
        streams.unbuffer()
    if encoding := variable(line, "PYTHONIOENCODING"):
        streams.set_encoding(encoding)
    if (digits := variable(line, "PYTHONINTMAXSTRDIGITS")).isdecimal():
        sys.set_int_max_str_digits(int(digits))
    sys.warnoptions[:] = [*filter(None, variable(line, "PYTHONWARNINGS").split(",")), *line.warnings]
    if sys.warnoptions:
        cast(Any, warnings)._processoptions(sys.warnoptions)
    for extension in line.extensions:
        _set_extension(extension)
