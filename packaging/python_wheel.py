"""Packs a release's folder as a wheel, so that `uv tool install` and `pipx install` can install it."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PACKER = "wheel==0.45.1"
SUMMARY = "Install a stranger's agent skill and use it without trusting it"


def platform_tag(target: str) -> str:
    """The oldest system that the program runs on. On Linux that is the glibc of this machine, which built it."""
    processor = target.split("-")[0]
    if target.endswith("apple-darwin"):
        return f"macosx_11_0_{processor.replace('aarch64', 'arm64')}"
    return f"manylinux_{platform.libc_ver()[1].replace('.', '_')}_{processor}"


def build(tree: Path, version: str, target: str, folder: Path) -> Path:
    """An installer puts `scripts` into its environment's `bin`, and `data` beside that, as the archive has them."""
    name, tag = f"skillcell-{version}", f"py3-none-{platform_tag(target)}"
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        content, packer = Path(scratch, "content"), Path(scratch, "packer")
        shutil.copytree(tree / "bin", content / f"{name}.data/scripts")
        for part in ["lib", "share"]:
            shutil.copytree(tree / part, content / f"{name}.data/data" / part)
        about = content / f"{name}.dist-info"
        about.mkdir()
        fields = {"Metadata-Version": "2.4", "Name": "skillcell", "Version": version, "Summary": SUMMARY}
        fields["License-Expression"] = "Apache-2.0"
        (about / "METADATA").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
        (about / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: skillcell\nRoot-Is-Purelib: false\nTag: {tag}\n")
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", packer, PACKER], check=True)
        pack = [sys.executable, "-m", "wheel", "pack", "--dest-dir", str(folder), str(content)]
        subprocess.run(pack, env=os.environ | {"PYTHONPATH": str(packer)}, stdout=subprocess.DEVNULL, check=True)
    return folder / f"{name}-{tag}.whl"
