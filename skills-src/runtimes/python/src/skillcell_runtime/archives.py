"""Gives archived files the usual modes. WASI reports none, and a file unpacked with mode 0 cannot be read."""

import tarfile
import zipfile
from typing import Any

from .patching import replace

_describe_for_zip = zipfile.ZipInfo.from_file
_describe_for_tar = tarfile.TarFile.gettarinfo


def _mode(is_folder: bool) -> int:
    return 0o755 if is_folder else 0o644


def _zip_entry(*arguments: Any, **options: Any) -> zipfile.ZipInfo:
    entry = _describe_for_zip(*arguments, **options)
    entry.external_attr |= _mode(entry.is_dir()) << 16
    return entry


def _tar_entry(*arguments: Any, **options: Any) -> tarfile.TarInfo | None:
    if entry := _describe_for_tar(*arguments, **options):
        entry.mode |= _mode(entry.isdir())
    return entry


def install() -> None:
    replace(zipfile.ZipInfo, from_file=staticmethod(_zip_entry))
    replace(tarfile.TarFile, gettarinfo=_tar_entry)
