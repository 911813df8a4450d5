"""The state folders and command lines of one run."""

import hashlib
import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from measure import Command
from peers import Peers

T = TypeVar("T")

ECHO = Path(__file__).resolve().parent.parent / "samples/echo"
TEXT = "Hello, benchmark"


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@dataclass(frozen=True)
class Rig:
    binary: Path
    released: Path | None
    in_process: Path | None
    peers: Peers
    work: Path
    corpus: Path | None
    quick: bool
    session_rounds: int

    @property
    def workspace(self) -> Path:
        return self.work / "workspace"

    def prepare(self) -> None:
        (self.work / "user").mkdir(parents=True, exist_ok=True)
        emptied(self.workspace)
        emptied(self.work / "logs")

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def command(self, *argv: str | Path, **env: str) -> Command:
        """No side sees the user's settings, keys or proxies."""
        base = {"PATH": os.environ["PATH"], "HOME": str(self.work / "user"), "LANG": "C.UTF-8"}
        return Command(argv, base | env, self.workspace, self.work / "logs" / f"{Path(argv[0]).name}.log")

    def settings(self, home: Path) -> dict[str, str]:
        shared = {"SKILLCELL_CACHE": "cache", "SKILLCELL_RUNTIMES": "runtimes"}
        paths = {name: os.path.abspath(os.environ.get(name) or self.work / own) for name, own in shared.items()}
        return paths | {"SKILLCELL_HOME": str(home), "SKILLCELL_SECRET_STORE": "file"}

    def skillcell(self, home: Path, *args: str | Path) -> Command:
        return self.command(self.binary, *args, **self.settings(home))

    def act(self, verb: str, *args: str) -> Command:
        return self.command(self.peers.act, verb, self.peers.act_echo, *args)

    def install(self, home: Path, *args: str | Path) -> None:
        # Setting up Python needs the user's own index and proxy.
        command = self.skillcell(home, "install", "--yes", *args)
        replace(command, env=os.environ | self.settings(home)).run()

    def fresh_home(self, skill: Path | None = None) -> Path:
        """A state with one skill and no history. It replaces the one before."""
        home = emptied(self.work / "homes/fresh")
        self.install(home, skill or self._echo_as("echo", emptied(self.work / "sources")))
        return home

    def home_with(self, count: int) -> Path:
        """A state with the skills `echo`, `echo-1` and so on, which is kept until the component changes."""
        home = self.work / "homes" / str(count)
        stamp = home.with_suffix(".installed")
        digest = hashlib.sha256((ECHO / "skill.wasm").read_bytes()).hexdigest()
        if not (home.exists() and stamp.exists() and stamp.read_text() == digest):
            print(f"  installing {count:,} skills", file=sys.stderr)
            stamp.unlink(missing_ok=True)
            sources = emptied(self.work / "sources")
            for name in echo_names(count):
                self._echo_as(name, sources)
            self.install(emptied(home), "--all", sources)
            stamp.write_text(digest)
        return home

    @staticmethod
    def _echo_as(name: str, parent: Path) -> Path:
        folder = emptied(parent / name)
        for file in ["skill.wasm", "skillcell.toml"]:
            shutil.copy(ECHO / file, folder)
        (folder / "SKILL.md").write_text((ECHO / "SKILL.md").read_text().replace("name: echo", f"name: {name}"))
        return folder


def echo_names(count: int) -> list[str]:
    return ["echo", *(f"echo-{number}" for number in range(1, count))]
