"""Each function here is a tool, unless its name starts with an underscore."""

from pathlib import Path


def count(path: Path, shortest: int = 1) -> int:
    """Counts the words in a text file.

    Args:
        path: The file to read.
        shortest: Words with fewer characters than this are left out.
    """
    return sum(len(word) >= shortest for word in path.read_text(encoding="utf-8-sig").split())
