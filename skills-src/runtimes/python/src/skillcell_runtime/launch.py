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
import warnings
from importlib.machinery import BuiltinImporter, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, cast

from . import command_line, devices, importing, library, modes, system, tracebacks, turns
from .command_line import CommandLine, UsageError
from .patching import replace

_USAGE = "usage: python3 [option] ... [-c cmd | -m mod | file | -] [arg] ..."


def run(arguments: list[str], environment: list[tuple[str, str]], folder: str) -> int:
    os.environ.clear()
    os.environ.update((name, value) for name, value in environment if name and "=" not in name)
    modes.connect()
    library.start()
    try:
        code = _run_to_exit(arguments, folder)
        turns.finish()
        atexit._run_exitfuncs()
        _finalise()
    except system.ImmediateExit as immediate:
        code = immediate.code
    devices.flush()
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
    except system.ImmediateExit:
        raise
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
    _apply_options(line)
    sys.argv = line.argv
    sys.modules["__main__"] = main = ModuleType("__main__")
    replace(main, __builtins__=builtins, __loader__=BuiltinImporter)
    if line.module is not None:
        _set_path(line, [os.getcwd(), os.environ.get("SKILL_DIR", "/")])
        cast(Any, runpy)._run_module_as_main(line.module)
    elif line.code is not None:
        _set_path(line, [os.getcwd()])
        code = compile(line.code, "<string>", "exec", dont_inherit=True)
        cast(Any, linecache)._register_code(code, line.code, "<string>")
        exec(code, vars(main))
    elif line.argv[0] in ("", "-"):
        _set_path(line, [os.getcwd()])
        main.__file__ = "<stdin>"
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec", dont_inherit=True), vars(main))
    else:
        _execute_file(line, os.path.abspath(line.argv[0]), main)


def _execute_file(line: CommandLine, path: str, main: ModuleType) -> None:
    if not path.endswith(".py") and os.path.isdir(path):
        path += "/__main__.py"
    # Many a script is written for `python -m scripts.name` from the skill's folder, which `exec` cannot say.
    root = "/".join(path.split("/")[:3]) if _in_skill(path) else None
    _set_path(line, [os.path.dirname(path)], confined=_in_skill(path), last=root)
    loader = SourceFileLoader("__main__", path)
    replace(main, __file__=path, __cached__=None, __loader__=loader)
    try:
        code = _load(loader)
    except OSError as error:
        raise UsageError(f"can't open file {path!r}: [Errno {error.errno}] {error.strerror}") from None
    exec(code, vars(main))


def _load(loader: SourceFileLoader) -> CodeType:
    if _in_skill(loader.path) and loader.path.endswith(".py") and (code := loader.get_code("__main__")):
        return code
    with open(loader.path, "rb") as file:
        return compile(file.read(), loader.path, "exec", dont_inherit=True)


def _in_skill(path: str) -> bool:
    return path.startswith("/skills/")


def _set_path(line: CommandLine, first: list[str], confined: bool = True, last: str | None = None) -> None:
    """If confined, only a skill's folders count, so that no file in the workspace can pose as one of its modules."""
    folders, last = ([], None) if "I" in line.flags or "P" in line.flags else (first, last)
    folders += filter(None, _variable(line, "PYTHONPATH").split(":"))
    absolute = dict.fromkeys(map(os.path.abspath, folders))
    importing.set_path([folder for folder in absolute if _in_skill(folder) or not confined], [last] if last else [])


def _variable(line: CommandLine, name: str) -> str:
    return "" if "E" in line.flags or "I" in line.flags else os.environ.get(name, "")


def _apply_options(line: CommandLine) -> None:
    if "u" in line.flags or _variable(line, "PYTHONUNBUFFERED"):
        devices.unbuffer()
    sys.warnoptions[:] = [*filter(None, _variable(line, "PYTHONWARNINGS").split(",")), *line.warnings]
    if sys.warnoptions:
        cast(Any, warnings)._processoptions(sys.warnoptions)
    for extension in line.extensions:
        name, assigned, value = extension.partition("=")
        sys._xoptions[name] = value if assigned else True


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
