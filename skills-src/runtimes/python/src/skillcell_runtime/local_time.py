"""Local time in `time` and `datetime`. The C library knows only UTC."""

import calendar
import gc
import math
import os
import re
import sys
import time
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

from . import zones
from .patching import replace

_HALF_YEAR = 182 * 86400
# The C library's `strftime` gives an empty text for a whole format if it lacks one of its directives.
_DIRECTIVE = re.compile(r"%([-_0^#]*)(\d*)[EO]?(.?)", re.DOTALL)
_LETTERS = "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyY%"
_SPACED = {"k": "H", "l": "I"}
_library_strftime = time.strftime
_now, _from_timestamp = vars(datetime)["now"], vars(datetime)["fromtimestamp"]
_timestamp, _astimezone = datetime.timestamp, datetime.astimezone
zone: tzinfo = UTC


def _offset(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())


def _localtime(seconds: float | None = None, /) -> time.struct_time:
    moment = datetime.fromtimestamp(math.floor(time.time() if seconds is None else seconds), zone)
    return time.struct_time((*moment.timetuple()[:8], int(bool(moment.dst())), moment.tzname(), _offset(moment)))


def _mktime(fields: Any, /) -> float:
    if not isinstance(fields, tuple) or len(fields) != 9:
        raise TypeError("mktime(): illegal time tuple argument")
    years, month = divmod(fields[1] - 1, 12)
    wall = calendar.timegm((fields[0] + years, month + 1, *fields[2:6]))
    moment = datetime.fromtimestamp(wall, UTC).replace(tzinfo=zone)
    # A caller who says whether it is summer time gets the nearest offset of that kind.
    nearby = (datetime.fromtimestamp(wall + step * _HALF_YEAR // 2, zone) for step in (-1, 1, -2, 2))
    candidates = (moment, moment.replace(fold=1), *nearby) if fields[8] >= 0 else ()
    return float(wall - _offset(next((each for each in candidates if bool(each.dst()) == bool(fields[8])), moment)))


def _strftime(format: str, fields: Any = None, /) -> str:
    fields = _localtime() if fields is None else fields

    def expand(match: re.Match[str]) -> str:
        flags, width, letter = match.groups()
        if letter == "Z":
            text = getattr(fields, "tm_zone", None) or (time.tzname[fields[8] > 0] if fields[8] >= 0 else "")
        elif letter == "z":
            offset = getattr(fields, "tm_gmtoff", None) or 0
            text = "" if fields[8] < 0 else f"{'-+'[offset >= 0]}{abs(offset) // 3600:02}{abs(offset) // 60 % 60:02}"
        elif letter == "s":
            text = str(int(_mktime(fields)))
        elif letter == "P":
            text = _library_strftime("%p", fields).lower()
        elif letter in _SPACED:
            text = f"{int(_library_strftime(f'%{_SPACED[letter]}', fields)):2}"
        elif letter and letter in _LETTERS:
            text = _library_strftime(f"%{letter}", fields)
        else:
            return match[0]
        return _styled(text, flags, int(width or 0)) if flags or width else text

    return _DIRECTIVE.sub(expand, format)


def _styled(text: str, flags: str, width: int) -> str:
    if not text.strip().isdecimal():
        if "^" in flags or "#" in flags:
            text = text.lower() if "#" in flags and text.isupper() else text.upper()
        return text.rjust(width, "0" if "0" in flags else " ")
    fill = "0" if "0" in flags or not ("_" in flags or "-" in flags or text[0] == " ") else " "
    return str(int(text)).rjust(width if "-" in flags else max(width, len(text)), fill)


def _local_now(cls: type[datetime], tz: tzinfo | None = None) -> Any:
    return _now(cls, tz) if tz is not None or zone is UTC else _now(cls, zone).replace(tzinfo=None)


def _local_from_timestamp(cls: type[datetime], timestamp: float, tz: tzinfo | None = None) -> Any:
    if tz is not None or zone is UTC:
        return _from_timestamp(cls, timestamp, tz)
    return _from_timestamp(cls, timestamp, zone).replace(tzinfo=None)


def _local_date(cls: type[date], timestamp: float, /) -> date:
    return cls(*_localtime(timestamp)[:3])


def _aware(moment: datetime) -> datetime:
    return datetime.replace(moment, tzinfo=zone) if moment.utcoffset() is None else moment


def _local_astimezone(self: datetime, tz: tzinfo | None = None) -> datetime:
    if tz is not None and self.tzinfo is not None:
        return _astimezone(_aware(self), tz)
    # By way of UTC, so that a time which the clocks skipped becomes a real one.
    universal = _astimezone(_aware(self), UTC)
    if tz is None:
        local = _astimezone(universal, zone)
        tz = timezone(timedelta(seconds=_offset(local)), local.tzname() or "")
    return _astimezone(universal, tz)


def tzset() -> None:
    global zone
    setting = os.environ.get("TZ") or "UTC"
    found = UTC if setting in ("UTC", "Etc/UTC") else zones.from_setting(setting)
    if found is None:
        print(f"warning: the time zone {setting} is unknown, so local time is UTC", file=sys.stderr)
    zone = found or UTC
    january = calendar.timegm((time.gmtime().tm_year, 1, 1, 0, 0, 0))
    winter, summer = sorted((datetime.fromtimestamp(january + step, zone) for step in (0, _HALF_YEAR)), key=_offset)
    replace(time, timezone=-_offset(winter), altzone=-_offset(summer), tzname=(winter.tzname(), summer.tzname()))
    replace(time, daylight=int(time.timezone != time.altzone))


def _replace_methods(kind: type, **methods: object) -> None:
    """A type written in C refuses `setattr`. Its subclass would not do, since C code makes instances of the type."""
    gc.get_referents(vars(kind))[0].update(methods)
    sys._clear_internal_caches()


def install() -> None:
    """Comes before the library is imported, which keeps some of these functions under names of its own."""
    # A plain function would turn into a method where a class keeps it as an attribute, as `logging.Formatter` does.
    replace(time, localtime=staticmethod(_localtime), mktime=staticmethod(_mktime), strftime=staticmethod(_strftime))
    replace(time, tzset=tzset)
    asctime = time.asctime
    replace(time, asctime=lambda fields=None: asctime(fields or _localtime()))
    replace(time, ctime=lambda seconds=None: asctime(_localtime(seconds)))
    _replace_methods(date, fromtimestamp=classmethod(_local_date))
    _replace_methods(date, today=classmethod(lambda cls: cls.fromtimestamp(time.time())))
    _replace_methods(datetime, now=classmethod(_local_now), fromtimestamp=classmethod(_local_from_timestamp))
    _replace_methods(datetime, astimezone=_local_astimezone, timestamp=lambda self: _timestamp(_aware(self)))
