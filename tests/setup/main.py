"""Usage: main.py test|lint|hub TARGET_FOLDER. Fetches all that the tests, the linters or a hub need.

It runs in the repository's root, builds nothing and needs no root user. What it cannot get is named in one message.
"""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from commands import PIP, Unavailable, pip_install, run
from oracles import ORACLES, require_time_zones
from programs import FOR_LINT, FOR_TESTS, POSTGRES, Package, provide

Steps = dict[str, Callable[[], object]]

WASM = "wasm32-wasip2"
UV = "host/library/src/python/uv-requirements.txt"


def require(program: str, why: str, path: str | None = None) -> None:
    if not shutil.which(program, path=path):
        raise Unavailable(f"to get it: install it with your system's package manager; {why}")


def add_wasm_target() -> None:
    if WASM not in run("rustup", "target", "list", "--installed").split():
        run("rustup", "target", "add", WASM)


def pack(folder: Path, *releases: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    run("npm", "pack", "--loglevel=error", "--pack-destination", folder, *releases)


def common_steps(packages: list[Package], programs: Path) -> Steps:
    return {
        "cc": partial(require, "cc", "some crates are written in C"),
        f"Rust's {WASM} target": add_wasm_target,
        **{", ".join(package.programs): partial(provide, package, programs) for package in packages},
        "the packages in package.json": partial(run, "npm", "ci", "--loglevel=error"),
    }


def test_steps(target: Path) -> Steps:
    """No test reaches a package index, so the wheels that they import and the tools that they run come first."""
    folder = target / "tmp"
    wheels = ["--only-binary=:all:", "--python-version=3.14", "--platform=manylinux2014_x86_64"]
    wheels += ["--dest", str(folder / "wheels"), "--requirement", "tests/scripts/wheels.txt"]
    componentize = ["--require-hashes", "--requirement", "skills-src/runtimes/python/requirements.txt"]
    system = os.pathsep.join(part for part in os.get_exec_path() if part.startswith(("/usr/", "/bin", "/nix/store/")))
    confined = "the tests run it confined, where only the system's own folders are seen"
    return {
        **{program: partial(require, program, confined, system) for program in ["git", "python3", "flock"]},
        **common_steps([*FOR_TESTS, *ORACLES], target / "programs"),
        "the time zone database": require_time_zones,
        "the wheels in tests/scripts/wheels.txt": partial(run, *PIP, "download", *wheels),
        "uv": partial(run, *PIP, "download", "--require-hashes", "--dest", folder / "wheels", "--requirement", UV),
        "the archives of xterm.js": partial(pack, folder / "archives", "@xterm/xterm@6.0.0", "@xterm/addon-fit@0.11.0"),
        "componentize-py": partial(pip_install, folder / "componentize", *componentize),
        "skills-ref": partial(pip_install, folder / "skills-ref", "skills-ref==0.1.1"),
        "the vendors' API schemas": partial(
            run, sys.executable, "tests/connectors/schemas/fetch.py", folder / "schemas"
        ),
    }


def lint_steps(target: Path) -> Steps:
    return {
        **common_steps(FOR_LINT, target / "programs"),
        "rustfmt and clippy": partial(run, "rustup", "component", "add", "rustfmt", "clippy"),
        "ruff and mypy": partial(pip_install, target / "linters", "ruff", "mypy"),
    }


def hub_steps(target: Path) -> Steps:
    return {"PostgreSQL": partial(provide, POSTGRES, target / "programs")}


def main(goal: str, target: Path) -> None:
    programs = target / "programs/bin"
    programs.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])
    missing = []
    for name, step in {"test": test_steps, "lint": lint_steps, "hub": hub_steps}[goal](target).items():
        try:
            step()
        except Unavailable as error:
            missing.append(f"  {name}\n    {error}")
    if missing:
        sys.exit(f"error: `make {goal}` could not get these, so it has built nothing:\n" + "\n".join(missing))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).absolute())
