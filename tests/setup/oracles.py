"""The real programs that tests/differential runs beside the sandbox's commands.

Debian is their only source, because the cases were matched against its versions.
"""

import zoneinfo
from pathlib import Path

from commands import Unavailable
from programs import Package

ORACLES = [
    Package(("bash",), debian="bash"),
    Package(("bc",), debian="bc"),
    Package(("bzip2", "bunzip2", "bzcat"), trial=("--help",), debian="bzip2"),
    Package(("clear",), trial=("-V",), debian="ncurses-bin"),
    Package(("column", "hexdump"), debian="bsdextrautils"),
    Package(("dash",), trial=("-c", ":"), debian="dash"),
    Package(("diff", "cmp"), debian="diffutils"),
    Package(("envsubst",), debian="gettext-base"),
    # It must also find its table of formats.
    Package(("file",), trial=("/bin/sh",), debian="file"),
    Package(("find", "xargs"), debian="findutils"),
    Package(("gawk",), debian="gawk"),
    Package(("grep", "egrep", "fgrep"), debian="grep"),
    Package(("gzip", "gunzip", "zcat"), debian="gzip"),
    Package(("hostname",), debian="hostname"),
    Package(("jq",), debian="jq"),
    Package(("less",), debian="less"),
    # The tests run it as `awk` too, whichever program the system gives that name.
    Package(("mawk",), trial=("-W", "version"), debian="mawk"),
    Package(("patch",), debian="patch"),
    Package(("rev",), debian="util-linux"),
    Package(("rg",), debian="ripgrep"),
    Package(("sed",), debian="sed"),
    Package(("shasum",), debian="perl"),
    Package(("tar",), debian="tar"),
    Package(("tree",), debian="tree"),
    Package(("unzip",), trial=("-v",), debian="unzip"),
    Package(("uuidgen",), debian="uuid-runtime"),
    Package(("wget",), debian="wget"),
    Package(("xxd",), trial=("-v",), debian="xxd"),
    Package(("xz", "unxz", "xzcat"), debian="xz-utils"),
    # Two programs have this name. The trial passes only with the one that wraps jq.
    Package(("yq",), trial=("--yaml-output", "--version"), debian="yq"),
    Package(("zip",), trial=("-v",), debian="zip"),
]


def require_time_zones() -> None:
    """Without the database, the C library takes every named zone for UTC, and says nothing."""
    if not any(Path(folder, "Europe/Berlin").exists() for folder in zoneinfo.TZPATH):
        raise Unavailable("to get it: install tzdata with your system's package manager")
