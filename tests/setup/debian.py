"""Unpacks a package from the system's apt sources into a folder. It needs no root, and changes nothing outside."""

import functools
import shlex
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

from commands import Unavailable, run

# The system's hooks would refresh or clean the system's own caches.
APT_SETTINGS = """\
Dir::State::Lists "{folder}/lists";
Dir::Cache "{folder}/cache";
Debug::NoLocking "true";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


@functools.cache
def apt(folder: Path) -> list[str]:
    """The command for apt with package lists of its own, which are brought up to date once."""
    if not shutil.which("apt-get"):
        raise Unavailable("this system has no apt-get to fetch it with")
    for part in ["lists/partial", "cache/archives/partial"]:
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "apt.conf").write_text(APT_SETTINGS.format(folder=folder))
    command = ["apt-get", "--quiet", "--config-file", str(folder / "apt.conf")]
    run(*command, "update")
    return command


def unpack(package: str, folder: Path) -> Path:
    """Unpacks the package and what the system lacks of its dependencies. Returns the folder that stands for `/`."""
    command, root = apt(folder), folder / package
    run(*command, "clean")
    run(*command, "install", "--download-only", "--yes", "--reinstall", "--no-install-recommends", package)
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    for archive in (folder / "cache/archives").glob("*.deb"):
        run("dpkg-deb", "--extract", archive, root)
        archive.unlink()
    return root


def launcher(root: Path, program: Path) -> str | None:
    """A script that starts the program with the libraries, data and fonts in `root`, if there are any."""
    places = {
        "LD_LIBRARY_PATH": ["lib/*-linux-*", "usr/lib/*-linux-*", "usr/lib/*/pulseaudio"],
        "PYTHONPATH": ["usr/lib/python3/dist-packages"],
        "MAGIC": ["usr/lib/file/magic.mgc"],
    }
    found = {
        name: [str(path) for pattern in patterns for path in root.glob(pattern)] for name, patterns in places.items()
    }
    variables = {name: ":".join(paths) for name, paths in found.items() if paths}
    if not variables:
        return None
    if (fonts := root / "usr/share/fonts").exists():
        folders = f"<dir>{escape(str(fonts))}</dir><cachedir>{escape(str(root))}/font-cache</cachedir>"
        (root / "fonts.conf").write_text(f"<fontconfig>{folders}</fontconfig>\n")
        variables["FONTCONFIG_FILE"] = str(root / "fonts.conf")
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    return f'#!/bin/sh\n{exports}exec {shlex.quote(str(program))} "$@"\n'
