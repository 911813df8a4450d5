"""Installs a package from conda-forge into a folder, with the rattler library, so no conda client is needed."""

import os
import shutil
import sys
from pathlib import Path

from commands import pip_install, run

RATTLER = "py-rattler==0.30.0"


def install(package: str, folder: Path) -> Path:
    """Returns the folder with the package's programs. `package` may have a version, as in `gitea 1.25.*`."""
    library, prefix = folder / RATTLER, folder / package.split()[0]
    if not (library / "rattler").exists():
        pip_install(library, "--only-binary=:all:", RATTLER)
    shutil.rmtree(prefix, ignore_errors=True)
    run(sys.executable, __file__, package, prefix, folder / "cache", env={**os.environ, "PYTHONPATH": str(library)})
    return prefix / "bin"


async def solve_and_install(package: str, prefix: str, cache: str) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=Path(cache, "index"))
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], gateway=gateway, virtual_packages=machine)
    await rattler.install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)


# This runs in a process of its own, which has the library on its path.
if __name__ == "__main__":
    import asyncio

    asyncio.run(solve_and_install(*sys.argv[1:]))
    # The library's threads can crash the interpreter while it shuts down.
    os._exit(0)
