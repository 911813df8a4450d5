"""Modules that cannot work here, but that scripts import for a branch they may never take. Using one fails."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from .patching import refusing, replace

# Names are listed so that a probe for another system, such as `ctypes.windll`, still finds nothing.
_NAMES = {
    "bz2": "open compress decompress BZ2File BZ2Compressor BZ2Decompressor",
    "lzma": "open compress decompress LZMAFile LZMACompressor LZMADecompressor",
    "mmap": "mmap",
    "ctypes": "CDLL CFUNCTYPE POINTER Structure Union Array byref cast pointer sizeof create_string_buffer c_bool "
    "c_byte c_char c_char_p c_double c_float c_int c_long c_size_t c_uint c_ulong c_void_p c_wchar_p",
    "ctypes.util": "find_library",
    "pty": "fork openpty spawn",
    "resource": "getrlimit getrusage setrlimit",
    "termios": "tcdrain tcflush tcgetattr tcsetattr",
    "tty": "setcbreak setraw",
}
_CONSTANTS: dict[str, dict[str, object]] = {
    "lzma": {"LZMAError": type("LZMAError", (Exception,), {})},
    "mmap": {"ACCESS_READ": 1, "ACCESS_WRITE": 2, "ACCESS_COPY": 3},
    "resource": {"RUSAGE_SELF": 0, "RLIMIT_CPU": 0, "RLIMIT_NOFILE": 7, "RLIMIT_AS": 9, "error": OSError},
    "termios": {"TCSANOW": 0, "TCSADRAIN": 1, "TCSAFLUSH": 2, "error": OSError},
}


def install() -> None:
    """Comes after the library's imports, so that `zipfile` and `shutil` know what is missing."""
    for name, members in _NAMES.items():
        sys.modules[name] = module = ModuleType(name)
        replace(module, __spec__=ModuleSpec(name, None), **_CONSTANTS.get(name, {}))
        for member in members.split():
            setattr(module, member, type(member, (), {"__new__": refusing(f"{name}.{member}"), "__module__": name}))
    replace(sys.modules["ctypes"], __path__=[], util=sys.modules["ctypes.util"])
