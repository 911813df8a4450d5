"""The one group of the sandbox."""

from typing import NamedTuple

from skillcell_runtime.system import USER, USER_ID


class struct_group(NamedTuple):
    gr_name: str
    gr_passwd: str
    gr_gid: int
    gr_mem: list[str]


def getgrall() -> list[struct_group]:
    return [struct_group(USER, "x", USER_ID, [])]


def getgrgid(gid: int) -> struct_group:
    if gid != USER_ID:
        raise KeyError(f"getgrgid(): gid not found: {gid}")
    return getgrall()[0]


def getgrnam(name: str) -> struct_group:
    if name != USER:
        raise KeyError(f"getgrnam(): name not found: {name!r}")
    return getgrall()[0]
