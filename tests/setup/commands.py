"""Runs the commands of the set-up, and turns a failure into a line for its one message."""

import subprocess
import sys
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


class Unavailable(Exception):
    """Something could not be fetched or run. The text says why."""


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """Returns what the command printed. It reads no input, so it can never wait for an answer."""
    try:
        ran = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise Unavailable(f"{command[0]}: {error.strerror}") from error
    if ran.returncode != 0:
        lines = (ran.stderr.strip() or ran.stdout.strip() or f"it exited with {ran.returncode}").splitlines()
        raise Unavailable(f"{Path(command[0]).name}: {' '.join(line.strip() for line in lines[-2:]):.300}")
    return ran.stdout


def pip_install(folder: Path, *arguments: str) -> None:
    run(*PIP, "install", "--upgrade", "--target", folder, *arguments)
