"""The modifiers `localtime` and `utc` of SQLite's date functions, for which the C library knows only UTC."""

import functools
import sqlite3
import time
from datetime import UTC
from typing import Any

from . import local_time
from .patching import replace

_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")
_connect = sqlite3.connect


@functools.cache
def _unaltered() -> sqlite3.Connection:
    return _connect(":memory:")


def _call(name: str, values: list[Any]) -> Any:
    return _unaltered().execute(f"select {name}({', '.join('?' * len(values))})", values).fetchone()[0]


def _call_in_zone(name: str, *given: Any) -> Any:
    """Turns each of the two modifiers into the shift that it means at that moment."""
    values, start = list(given), int(name == "strftime")
    for index in range(start + 1, len(values)):
        modifier = str(values[index]).lower()
        if modifier in ("localtime", "utc") and (seconds := _call("unixepoch", values[start:index])) is not None:
            if modifier == "localtime":
                shift = time.localtime(seconds).tm_gmtoff
            else:
                shift = int(time.mktime((*time.gmtime(seconds)[:8], -1))) - seconds
            values[index] = f"{shift:+} seconds"
    return _call(name, values)


def _connect_in_zone(*arguments: Any, **options: Any) -> Any:
    connection = _connect(*arguments, **options)
    if local_time.zone is not UTC:
        for name in _FUNCTIONS:
            connection.create_function(name, -1, functools.partial(_call_in_zone, name), deterministic=True)
    return connection


def install() -> None:
    for module in (sqlite3, sqlite3.dbapi2):
        replace(module, connect=_connect_in_zone)
