"""Permission bits. WASI has none, so `os` gets them from the host."""

import contextlib
import errno
import functools
import os
import stat
from collections.abc import Callable, Iterator
from typing import Any, Self

from componentize_py_types import Err
from wit_world.imports import modes as host

from . import probing
from .patching import replace

_stat = os.stat
_fstat = os.fstat
_scandir = os.scandir
_open = os.open
# The host cannot be called while the snapshot is made.
_has_host = False
_is_making_temporary = False
_is_copying_mode = False


def _target(path: Any, dir_fd: int | None) -> Any:
    """How the host knows a file, or `None` for a path that is relative to an open folder."""
    if isinstance(path, int):
        return host.Target_OpenFile(_fstat(path).st_ino)
    name = os.fsdecode(path)
    if name.startswith("/"):
        return host.Target_Path(name)
    return host.Target_Path(f"{os.getcwd()}/{name}") if dir_fd is None else None


def _with_mode(found: os.stat_result, path: Any, dir_fd: int | None = None) -> os.stat_result:
    bits = 0o777 if stat.S_ISLNK(found.st_mode) else 0o755 if stat.S_ISDIR(found.st_mode) else 0o644
    if _has_host and not stat.S_ISLNK(found.st_mode) and (target := _target(path, dir_fd)):
        # A stream, an open folder and a deleted file have no name by which to ask.
        with contextlib.suppress(Err):
            bits = host.get_mode(target)
    fields: Any = found.__reduce__()[1]
    return os.stat_result((stat.S_IFMT(found.st_mode) | bits, *fields[0][1:]), fields[1])


def _stat_with_mode(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    if _has_host:
        probing.skip_search(path)
    return _with_mode(_stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks), path, dir_fd)


def _lstat_with_mode(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
    return _stat_with_mode(path, dir_fd=dir_fd, follow_symlinks=False)


def _chmod(path: Any, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    if not follow_symlinks and stat.S_ISLNK(_stat(path, dir_fd=dir_fd, follow_symlinks=False).st_mode):
        raise NotImplementedError("chmod: follow_symlinks unavailable on this platform")
    target = _target(path, dir_fd)
    if target is None:
        raise NotImplementedError("chmod: dir_fd unavailable on this platform")
    try:
        host.set_mode(target, stat.S_IMODE(mode))
    except Err as error:
        # A copy has succeeded even if its mode cannot be as wide as the original's. The host reports what it withheld.
        if _is_copying_mode and error.value == errno.EPERM:
            with contextlib.suppress(Err):
                host.set_mode(target, stat.S_IMODE(mode) & host.get_mode(target))
            return
        raise OSError(error.value, os.strerror(error.value), path) from None


def _umask(mask: int) -> int:
    return int(host.set_umask(mask & 0o777)) if _has_host else 0o022


def _creating(mode: int, create: Callable[[], Any]) -> Any:
    """Calls `create`, whose new files and folders then have no bit for others that `mode` lacks."""
    earlier = _umask(_umask_now() | ~mode & 0o077)
    try:
        return create()
    finally:
        _umask(earlier)


def _open_with_mode(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    if not _has_host or not flags & os.O_CREAT or mode & 0o644 == 0o644:
        return _open(path, flags, mode, dir_fd=dir_fd)
    is_new = not os.access(path, os.F_OK, dir_fd=dir_fd)
    descriptor: int = _creating(mode, lambda: _open(path, flags, mode, dir_fd=dir_fd))
    # A mode that the script chose holds even if the file is renamed over another. One that `tempfile` chose does not.
    if is_new and not _is_making_temporary and stat.S_ISREG(_fstat(descriptor).st_mode):
        with contextlib.suppress(OSError):
            _chmod(descriptor, mode & ~_umask_now())
    return descriptor


def _umask_now() -> int:
    mask = _umask(0o077)
    _umask(mask)
    return mask


class _Entry:
    """`os.DirEntry`, whose `stat` has the mode."""

    __slots__ = ("_entry", "_folder", "inode", "is_dir", "is_file", "is_junction", "is_symlink", "name", "path")

    def __init__(self, entry: Any, folder: int | None) -> None:
        self._entry, self._folder, self.name, self.path = entry, folder, entry.name, entry.path
        self.is_dir, self.is_file, self.is_symlink = entry.is_dir, entry.is_file, entry.is_symlink
        self.inode, self.is_junction = entry.inode, entry.is_junction

    def __class_getitem__(cls, _: object) -> type[Self]:
        return cls

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return repr(self._entry)

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return _with_mode(self._entry.stat(follow_symlinks=follow_symlinks), self.path, self._folder)


class _Entries:
    """What `os.scandir` returns."""

    def __init__(self, path: Any = None) -> None:
        self._entries = _scandir(path)
        self._folder = path if isinstance(path, int) else None
        self.close = self._entries.close

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return _Entry(next(self._entries), self._folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def install() -> None:
    """Comes before the library is imported, which keeps some of these functions under names of its own."""
    global _open
    _open = os.open
    make_folder = os.mkdir

    def mkdir(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
        _creating(mode, lambda: make_folder(path, mode, dir_fd=dir_fd))

    functions: dict[str, Callable[..., Any]] = {"stat": _stat_with_mode, "lstat": _lstat_with_mode, "scandir": _Entries}
    functions |= {"open": _open_with_mode, "mkdir": mkdir}
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        supported.update(function for name, function in functions.items() if getattr(os, name) in supported)
    replace(os, **functions, DirEntry=_Entry, umask=_umask)
    replace(os, chmod=_chmod, fchmod=_chmod, fstat=lambda fd: _with_mode(_fstat(fd), fd))

    import shutil
    import tempfile

    replace(tempfile, _mkstemp_inner=_flagging("_is_making_temporary", vars(tempfile)["_mkstemp_inner"]))
    replace(shutil, **{name: _flagging("_is_copying_mode", vars(shutil)[name]) for name in ("copymode", "copystat")})


def _flagging(flag: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, during which this module's variable `flag` is true."""

    @functools.wraps(function)
    def flagged(*arguments: Any, **options: Any) -> Any:
        globals()[flag] = True
        try:
            return function(*arguments, **options)
        finally:
            globals()[flag] = False

    return flagged


def connect() -> None:
    """Called as a run starts."""
    global _has_host
    _has_host = True
