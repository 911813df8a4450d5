"""Keeps searches that nobody asked for out of folders that the grant closes, where each would print a denial."""

import errno
import os
import stat
import sys
from typing import Any

from .patching import replace, system_error

# pytest looks for these in every folder above its tests.
_PYTEST_FILES = {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"}
_PYTEST_FILES |= {"setup.py", "conftest.py", "__init__.py"}
_stat, _symlink = os.stat, os.symlink
# Where the snapshot's modules came from. `inspect` and others look there for their source.
_snapshot_paths: set[str] = set()


def is_closed(folder: str) -> bool:
    """Whether the script may only pass through a folder. The host gives such a folder no times."""
    try:
        found = _stat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_ctime_ns == 0


def _is_snapshot_path(path: str) -> bool:
    # A workspace may happen to lie under a folder of the same name.
    return path in _snapshot_paths and path.split("/")[1] != os.getcwd().split("/")[1]


def _is_closed_guess(path: str) -> bool:
    # `inspect` takes a name such as `<string>` for a file in the working folder.
    if not path.endswith(">") and "_pytest" not in sys.modules:
        return False
    folder, name = os.path.split(path)
    return (name.startswith("<") or name in _PYTEST_FILES) and is_closed(folder or ".")


def skip_search(path: Any) -> None:
    """Raises as `stat` does for a missing file, if the path is a guess that the host would deny."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if isinstance(name, str) and (_is_snapshot_path(name) or _is_closed_guess(name)):
        raise system_error(errno.ENOENT, path)


def _symlink_unless_pytests(src: Any, dst: Any, *arguments: Any, **options: Any) -> None:
    """pytest links a name to its newest temporary folder, and does without the link if that fails."""
    if "/pytest-of-" in os.fsdecode(dst) and os.fsdecode(dst).endswith("current"):
        raise system_error(errno.EPERM, dst)
    _symlink(src, dst, *arguments, **options)


def install() -> None:
    files = [getattr(module, "__dict__", {}).get("__file__") for module in sys.modules.values()]
    # Some of the bindings are imported only after the snapshot's own code has run.
    for root in ("/world", "/bundled"):
        files += (f"{folder}/{name}" for folder, _, names in os.walk(root) for name in names)
    for path in files:
        while isinstance(path, str) and path.startswith("/") and path.strip("/"):
            _snapshot_paths.add(path)
            path = os.path.dirname(path)
    replace(os, symlink=_symlink_unless_pytests)
