"""Which folders a program imports from.

No file in the workspace may pose as a module of a skill's. So a skill's own script is confined to the skill's folders,
and so is a Python that it starts. For any other program the working folder comes last, where it hides nothing.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType

from . import importing, probing

# Tells a child that a skill's script started it. With the value `listed`, the script's own `PYTHONPATH` still counts.
_CONFINED = "SKILLCELL_CONFINED_IMPORTS"
# To start one of these is to ask for the working folder's code.
_TEST_RUNNERS = ("doctest", "pytest", "unittest")
_confinement = ""
# The folders outside any skill that the command line put on the path, as opposed to the running code.
_outside: list[str] = []


def is_in_skill(path: str) -> bool:
    return path.startswith("/skills/")


class _Finder(PathFinder):
    """Keeps those folders from a skill's module, even when a program that may use them imports that module."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is None and _outside and is_in_skill(_importer(sys._getframe(1))):
            path = list(sys.path)
            for folder in _outside:
                if folder in path:
                    path.remove(folder)
        return super().find_spec(fullname, path, target)


def _importer(frame: FrameType | None) -> str:
    while frame and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""


def child_variables() -> dict[str, str]:
    """What a child's environment gets besides the variables that the script chose."""
    return {_CONFINED: _confinement} if _confinement else {}


def _has_module(folder: str, name: str) -> bool:
    """Whether `python -m` would find something to run there."""
    stem = os.path.join(folder, *name.split("."))
    return os.path.isfile(f"{stem}.py") or os.path.isfile(f"{stem}/__main__.py")


def choose(script: str | None, module: str | None, listed: list[str], *, is_safe: bool, has_site: bool) -> None:
    """Sets `sys.path`. `listed` is `PYTHONPATH`, and with `is_safe` no other folder is added, as under `-P`."""
    global _confinement
    here, skill = os.getcwd(), os.environ.get("SKILL_DIR", "")
    inherited = os.environ.pop(_CONFINED, "")
    if script:
        _confinement = "all" if is_in_skill(script) else ""
        first = [os.path.dirname(script)]
        # Many a script is written for `python -m scripts.name` from the skill's folder, which `exec` cannot say.
        last = ["/".join(script.split("/")[:3])] if _confinement else [skill, ""]
    else:
        first = [here] if is_in_skill(here) else []
        if module and is_in_skill(skill) and not is_safe and _has_module(skill, module):
            first.append(skill)
        if module and any(_has_module(folder, module) for folder in first):
            _confinement = "all"
        elif inherited != "listed" or module not in _TEST_RUNNERS:
            _confinement = inherited
        last = [*filter(is_in_skill, [skill])] if _confinement else [skill, ""]
    if is_safe:
        first, last = [], []
    first += map(os.path.abspath, listed)

    def is_usable(folder: str) -> bool:
        return is_in_skill(folder) or not (_confinement == "all" or probing.is_closed(folder or "."))

    first = [*filter(is_usable, dict.fromkeys(first))]
    last = [folder for folder in dict.fromkeys(last) if (folder or here) not in first and is_usable(folder)]
    _outside[:] = [folder for folder in first + last if not is_in_skill(folder)]
    importing.set_path(first, [importing.SITE_PACKAGES] * has_site + last)


def install() -> None:
    sys.meta_path[sys.meta_path.index(PathFinder)] = _Finder
