"""One run of `python3`, from its command line to its exit code."""

import atexit
import builtins
import contextlib
import gc
import io
import linecache
import os
import runpy
import sys
from importlib.machinery import BuiltinImporter, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, cast

from . import (
    command_line,
    importing,
    library,
    local_time,
    modes,
    options,
    pipes,
    search_path,
    streams,
    system,
    tracebacks,
    turns,
)
from .command_line import CommandLine, UsageError
from .patching import replace

_USAGE = "usage: python3 [option] ... [-c cmd | -m mod | file | -] [arg] ..."


def run(arguments: list[str], environment: list[tuple[str, str]], folder: str) -> int:
    os.environ.clear()
    os.environ.update((name, value) for name, value in environment if name and "=" not in name)
    modes.connect()
    system.connect()
    library.start()
    local_time.tzset()
    code = _run_to_exit(arguments, folder)
    turns.finish()
    atexit._run_exitfuncs()
    _finalise()
    streams.flush()
    pipes.finish()
    return code & 0xFF


def _run_to_exit(arguments: list[str], folder: str) -> int:
    try:
        _enter(folder)
        sys.orig_argv = arguments
        _execute(command_line.parse(arguments[1:]))
    except UsageError as error:
        print(f"{arguments[0]}: {error}", file=sys.stderr)
        return 2
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:
        uncaught = error
    else:
        return 0
    return tracebacks.report(uncaught)


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise UsageError(f"cannot work in {folder!r}: {error.strerror}") from None


def _execute(line: CommandLine) -> None:
    if "V" in line.flags or "h" in line.flags:
        print(_USAGE if "h" in line.flags else f"Python {sys.version.split()[0]}")
        return
    options.apply(line)
    sys.argv = line.argv
    sys.modules["__main__"] = main = ModuleType("__main__")
    replace(main, __builtins__=builtins, __loader__=BuiltinImporter)
    if line.module is not None:
        _set_path(line)
        if importing.lacks_code(line.module):
            raise UsageError(f"-m {line.module} is not available in the sandbox")
        cast(Any, runpy)._run_module_as_main(line.module)
    elif line.code is not None:
        _set_path(line)
        code = _compile(line.code, "<string>")
        cast(Any, linecache)._register_code(code, line.code, "<string>")
        exec(code, vars(main))
    elif line.argv[0] in ("", "-"):
        _set_path(line)
        main.__file__ = "<stdin>"
        exec(_compile(sys.stdin.buffer.read(), "<stdin>"), vars(main))
    else:
        _execute_file(line, os.path.abspath(line.argv[0]), main)


def _execute_file(line: CommandLine, path: str, main: ModuleType) -> None:
    if not path.endswith(".py") and os.path.isdir(path):
        path += "/__main__.py"
    _set_path(line, path)
    loader = SourceFileLoader("__main__", path)
    replace(main, __file__=path, __cached__=None, __loader__=loader)
    try:
        code = _load(loader)
    except OSError as error:
        raise UsageError(f"can't open file {path!r}: [Errno {error.errno}] {error.strerror}") from None
    exec(code, vars(main))


def _load(loader: SourceFileLoader) -> CodeType:
    is_precompiled = search_path.is_in_skill(loader.path) and loader.path.endswith(".py")
    if is_precompiled and (code := loader.get_code("__main__")):
        return code
    with open(loader.path, "rb") as file:
        return _compile(file.read(), loader.path)


def _compile(source: str | bytes, name: str) -> CodeType:
    return compile(source, name, "exec", dont_inherit=True, optimize=min(sys.flags.optimize, 2))


def _set_path(line: CommandLine, script: str | None = None) -> None:
    listed = [*filter(None, options.variable(line, "PYTHONPATH").split(":"))]
    search_path.choose(script, line.module, listed, is_safe=sys.flags.safe_path, has_site=not sys.flags.no_site)


def _finalise() -> None:
    """The interpreter is never shut down, yet scripts count on that to save the files they left open."""
    _flush_files()
    sys.modules.pop("__main__", None)
    gc.collect()


def _flush_files() -> None:
    # The snapshot's objects are frozen, so these are only the script's own.
    for found in gc.get_objects():
        if issubclass(type(found), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            with contextlib.suppress(OSError, ValueError):
                found.flush()
