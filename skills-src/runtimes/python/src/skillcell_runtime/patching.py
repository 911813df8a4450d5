"""How the standard library is altered, and how it refuses."""

import errno
import os
from collections.abc import Callable
from typing import NoReturn


def replace(target: object, **attributes: object) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def system_error(number: int, *path: object) -> OSError:
    return OSError(number, os.strerror(number), *path)


def unavailable(what: str) -> OSError:
    return OSError(errno.ENOTSUP, f"{what} is not available in the sandbox")


def refusing(what: str) -> Callable[..., NoReturn]:
    def refuse(*_arguments: object, **_options: object) -> NoReturn:
        raise unavailable(what)

    return refuse


def ignore(*_arguments: object, **_options: object) -> None:
    """For a setting that has no meaning in the sandbox, and whose absence changes no result."""
