"""Functions of every shape that becomes a tool."""

import enum
import os
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Annotated, Literal, NotRequired, TypedDict


class Unit(enum.Enum):
    METRE = "m"
    FOOT = "ft"


@dataclass
class Point:
    x: float
    label: str = "none"


class Sum(TypedDict):
    total: float
    note: NotRequired[str]


def greet(name: str, times: int = 1, tone: Literal["plain", "loud"] = "plain") -> str:
    """Greets someone
    by name.

    Args:
        name: Who is
            greeted.
        times: How often.

    Returns:
        name: This is no parameter.
    """
    print("greeting")
    return " ".join([f"hello {name.upper() if tone == 'loud' else name}"] * times)


async def total(points: list[Point], unit: Annotated[Unit | None, "Of each x."] = None) -> Sum:
    """Adds points up."""
    return {"total": sum(point.x for point in points), "note": f"{points[0].label} {unit and unit.name}"}


def sphinx(first, second):  # noqa: ANN001, ANN201
    """Documented, not typed.

    :param int first: The first.
    :param second: The second.
    :type second: list[str]
    """
    return [first, second]


def numpy(first, second=2.5):  # noqa: ANN001, ANN201
    """Documented, not typed.

    Parameters
    ----------
    first : bool
        The first.
    """
    return [first, second]


def save(path: Path) -> None:
    """Writes a file."""
    path.write_text(dedent("saved"))


def post(url: str) -> str:
    """Sends the token."""
    request = urllib.request.Request(url, b"ping", {"authorization": os.environ.get("TOKEN", "")})
    with urllib.request.urlopen(request) as response:
        return response.read().decode()


def misbehave(how: str) -> int:
    """Fails, lies or never ends."""
    while how == "spin":
        pass
    if how == "lie":
        return "seven"
    raise ValueError("out of luck")


def _private() -> None:
    pass
