"""Where modules come from: the snapshot, and source files on `sys.path`."""

import importlib.util
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import FileFinder, FrozenImporter, ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, SupportsIndex

from . import probing
from .patching import replace

PREFIX = "/skillcell/python"
SITE_PACKAGES = f"{PREFIX}/site-packages"
_BYTECODE = f"{PREFIX}/bytecode"
# What `python -m` can run. Its code has to be kept, since importing a module discards it.
_RUNNABLE = (
    "skillcell_compile ast base64 calendar compileall cProfile doctest gzip json.__main__ json.tool mimetypes platform "
    "py_compile random sqlite3.__main__ timeit tokenize unittest.__main__ uuid zipfile.__main__ "
    "dis filecmp inspect pickletools quopri site sysconfig.__main__ tabnanny trace zipapp"
)
# defusedxml imports this afresh with its accelerator hidden, so a second import has to run its code.
_RUN_AGAIN = "xml.etree.ElementTree"

_modules: dict[str, ModuleType] = {}
_programs: dict[str, CodeType | None] = {}
_shadowable: set[str] = set()
_cache_path = importlib.util.cache_from_source


class _Snapshot(MetaPathFinder, Loader):
    """Serves `python -m`, and a standard module that was reloaded or taken out of `sys.modules`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _modules and name not in _programs:
            return None
        return ModuleSpec(name, self, origin="frozen", is_package=hasattr(_modules.get(name), "__path__"))

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return _modules.get(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ not in _modules and (code := self.get_code(module.__name__)):
            exec(code, vars(module))

    def get_code(self, name: str) -> CodeType | None:
        return _programs.get(name)


class _SearchPath(list[str]):
    """A `sys.path` on which a folder put in front hides standard modules, although they are loaded already."""

    def insert(self, index: SupportsIndex, folder: str) -> None:
        super().insert(index, folder)
        _make_way([folder])

    def __setitem__(self, index: Any, value: Any) -> None:
        before = list(self)
        super().__setitem__(index, value)
        _make_way(folder for folder in self if folder not in before)

    def __radd__(self, folders: list[str]) -> list[str]:
        _make_way(folders)
        return _SearchPath([*folders, *self])


def _make_way(folders: Iterable[object]) -> None:
    for folder in folders:
        if not isinstance(folder, str) or folder == SITE_PACKAGES or probing.is_closed(folder or "."):
            continue
        try:
            entries = os.listdir(folder or ".")
        except OSError:
            continue
        for entry in entries:
            name = entry.removesuffix(".py")
            if name in _shadowable and (name != entry or os.path.isfile(os.path.join(folder, name, "__init__.py"))):
                _shadowable.remove(name)
                for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == name]:
                    del sys.modules[loaded]


def set_path(folders: list[str], last: list[str]) -> None:
    """The standard library counts as lying between the two lists."""
    # The component's entry has a name that skills use too.
    del sys.modules["app"]
    _make_way(folders)
    sys.path = _SearchPath([*folders, *last])


def lacks_code(name: str) -> bool:
    """Whether this is a standard module that `python -m` cannot run."""
    is_standard = name in _modules and name in sys.modules
    return is_standard and name not in _programs and f"{name}.__main__" not in _programs


def _scratch_cache_path(path: str, *arguments: Any, **options: Any) -> str:
    """Where `py_compile` writes. A `__pycache__` would later run outside the sandbox, so it needs the user's leave."""
    return _cache_path(path, *arguments, **options).replace(_BYTECODE, "/skillcell/tmp/bytecode", 1)


def _make_finder(folder: str) -> FileFinder:
    """Source files only: shipped bytecode, loose or in an archive, is not what was scanned."""
    if not os.path.isdir(folder) or probing.is_closed(folder):
        raise ImportError("only a folder that may be read is searched", path=folder)
    return FileFinder(folder, (SourceFileLoader, [".py"]))


def install() -> None:
    snapshot = _Snapshot()
    for name in (*_RUNNABLE.split(), _RUN_AGAIN):
        parent = name.rpartition(".")[0]
        spec = PathFinder.find_spec(name, sys.modules[parent].__path__ if parent else None)
        assert spec and isinstance(spec.loader, SourceFileLoader), name
        _programs[name] = spec.loader.get_code(name)
    # Its own code would make a second copy of the module, without the changes that this package makes to it.
    _programs["tarfile"] = compile("import tarfile; tarfile.main()", "<frozen tarfile>", "exec")
    _modules.update(sys.modules)
    del _modules["__main__"], _modules["app"], _modules[_RUN_AGAIN]
    for name, module in _modules.items():
        if "__path__" in vars(module):
            module.__path__ = []
        if name in _programs and module.__spec__:
            module.__spec__.loader = snapshot
        # Natively too, what is built in, frozen or needed to start cannot be hidden.
        fixed = name in (*sys.builtin_module_names, "encodings") or FrozenImporter.find_spec(name)
        if "." not in name and not fixed:
            _shadowable.add(name)
    # Otherwise `python -m` warns that the module was imported before it ran.
    del sys.modules["json.tool"]
    sys.meta_path.append(snapshot)
    sys.path_hooks[:] = [_make_finder]
    sys.path_importer_cache.clear()
    replace(sys, pycache_prefix=_BYTECODE)
    replace(importlib.util, cache_from_source=_scratch_cache_path)
