"""Keeps searches that nobody asked for out of folders that the grant closes, where each would print a denial."""

import errno
import os
import stat
import sys
from typing import Any

from .patching import system_error

# pytest looks for these in every folder above its tests.
_PYTEST_FILES = {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"}
_PYTEST_FILES |= {"setup.py", "conftest.py", "__init__.py"}
_stat = os.stat


def is_closed(folder: str) -> bool:
    """Whether the script may only pass through a folder. The host gives such a folder no times."""
    try:
        found = _stat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_ctime_ns == 0


def skip_pytest_search(path: Any) -> None:
    """Raises as `stat` does for a missing file, if the path is one of pytest's guesses in a closed folder."""
    if "_pytest" in sys.modules and isinstance(path, (str, os.PathLike)):
        folder, name = os.path.split(path)
        if name in _PYTEST_FILES and is_closed(folder):
            raise system_error(errno.ENOENT, path)
