"""Builds the state that every run starts from. The library's files are gone at run time, so all of it is imported."""

import contextlib
import gc
import importlib
import importlib.util
import os
import pkgutil
import sys
import warnings

from . import absent, descriptors, importing, local_time, modes, probing, search_path, streams, system, turns, zones
from .patching import replace

_STAND_INS = ("fcntl", "grp", "pwd", "ssl")
# These act on import, need a screen, or are of no use without the library's files.
_LEFT_OUT = {"__main__", "antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo", "test", "ensurepip"}
_LEFT_OUT |= {"venv", "pydoc_data", "_pyrepl", "_ios_support", "_android_support", "_aix_support", "_osx_support"}


def prepare() -> None:
    """Each step comes before the modules that look, as they are imported, for what it provides."""
    zones.install(next(entry for entry in sys.path if os.path.isdir(f"{entry}/tzdata/zoneinfo")))
    # The builder's own site-packages must not lend the library an optional import.
    sys.path[:] = [entry for entry in sys.path if entry in ("/python", "/world", "/0", "/bundled")]
    replace(sys, executable=f"{importing.PREFIX}/bin/python3", dont_write_bytecode=True)
    streams.install()
    local_time.install()
    system.install()
    modes.install()
    descriptors.install()
    turns.install()
    for part in ("sockets", "readiness"):
        importlib.import_module(f"{__package__}.{part}").install()
    for name in _STAND_INS:
        _load_stand_in(name)
    _import_library()
    absent.install()
    for part in ("threads", "pools", "commands", "processes", "event_loop", "library", "sqlite_time", "tracebacks"):
        importlib.import_module(f"{__package__}.{part}").install()


def seal() -> None:
    importing.install()
    search_path.install()
    _warm_up()
    probing.install()
    # Otherwise a run's first collection would touch, and so copy, every page of the snapshot.
    gc.collect()
    gc.freeze()


def _load_stand_in(name: str) -> None:
    spec = importlib.util.spec_from_file_location(name, f"{os.path.dirname(__file__)}/standins/{name}.py")
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def _import_library() -> None:
    names = sorted(sys.stdlib_module_names)
    with warnings.catch_warnings(action="ignore"):
        while names:
            name = names.pop()
            if _LEFT_OUT.isdisjoint(name.split(".")):
                # What needs another system or a missing extension stays unimportable.
                with contextlib.suppress(ImportError, LookupError, AttributeError):
                    path = getattr(importlib.import_module(name), "__path__", [])
                    names += (found.name for found in pkgutil.iter_modules(path, f"{name}."))


def _warm_up() -> None:
    """Fills the caches that nearly every script would otherwise fill for itself."""
    import argparse
    import time

    parser = argparse.ArgumentParser(prog="warm", description="up")
    parser.add_argument("path", help="a path")
    parser.add_argument("rest", nargs="*")
    parser.add_argument("-v", "--value")
    parser.add_argument("--flag", action="store_true")
    parser.parse_args(["a", "--value", "b", "--flag"])
    parser.format_help()
    time.strptime("2000-01-01", "%Y-%m-%d")
