"""The time zone database, which is read into the snapshot from the `tzdata` distribution."""

import io
import pathlib
import struct
import zoneinfo
import zoneinfo._common
import zoneinfo._tzpath
from zoneinfo import ZoneInfo

from .patching import replace

_files: dict[str, bytes] = {}
# Half of a time zone file of version 2 that has no transitions. The rule after the second half then covers all time.
_EMPTY_HALF = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"


def _load(key: str) -> io.BytesIO:
    if key not in _files:
        raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
    return io.BytesIO(_files[key])


def from_setting(setting: str) -> ZoneInfo | None:
    """The zone that a value of `TZ` means: a name or a POSIX rule."""
    name = setting.removeprefix(":").removeprefix("/usr/share/zoneinfo/")
    if name in _files:
        return ZoneInfo(name)
    # A rule that names a summer time without saying when it applies gets the dates of the United States.
    for rule in (name, f"{name},M3.2.0,M11.1.0") if any(map(str.isdigit, name)) else ():
        try:
            return ZoneInfo.from_file(io.BytesIO(_EMPTY_HALF * 2 + f"\n{rule}\n".encode()))
        except ValueError:
            continue
    return None


def install(folder: str) -> None:
    root = pathlib.Path(folder, "tzdata")
    # Many names are links to one zone.
    contents: dict[bytes, bytes] = {}
    for key in (root / "zones").read_text().split():
        data = (root / "zoneinfo" / key).read_bytes()
        _files[key] = contents.setdefault(data, data)
    zoneinfo.reset_tzpath([])
    replace(zoneinfo._common, load_tzdata=_load)
    for module in (zoneinfo, zoneinfo._tzpath):
        replace(module, available_timezones=lambda: set(_files))
