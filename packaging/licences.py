"""Gathers the licences of all that is built into a release."""

import json
import platform
import subprocess
import sysconfig
from collections import defaultdict
from pathlib import Path

NAMES = ("licen", "copying", "copyright", "notice")
STANDARD = ("Apache-2.0", "LLVM-exception", "MIT")
PREFACE = """Each crate is used unchanged, and its source is published under its name and version. Where a crate
carries no text, its authors are named, and the terms of its licence are among those below.
RUST-LIBRARY-LICENSES.html covers Rust's standard library.
The Python runtime is made with componentize-py (Apache-2.0 WITH LLVM-exception). It holds CPython (PSF-2.0),
SQLite (public domain) and zlib (Zlib). Every component holds wasi-libc (Apache-2.0 WITH LLVM-exception,
Apache-2.0 or MIT). The JavaScript runtime holds tables that are derived from Unicode CLDR (Unicode-3.0)."""


def rust_documents() -> Path:
    return Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip(), "share/doc/rust")


def text(root: Path, target: str) -> str:
    """Each crate with its licence, and then each distinct text once, with the crates that carry it."""
    index: set[str] = set()
    carriers: dict[str, set[str]] = defaultdict(set)
    for workspace, triple in [(root, target), (root / "skills-src", "wasm32-wasip2")]:
        command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", triple]
        for package in json.loads(subprocess.check_output(command, cwd=workspace))["packages"]:
            if package["source"] is None:
                continue
            name = f"{package['name']} {package['version']}"
            files = Path(package["manifest_path"]).parent.iterdir()
            own = [file for file in files if file.is_file() and any(word in file.name.lower() for word in NAMES)]
            authors = ", ".join(package["authors"]) or f"the authors of {package['name']}"
            notice = "" if own else f"; copyright {authors}"
            index.add(f"{name}: {package['license'] or 'see its text below'}{notice}")
            for file in own:
                carriers[file.read_text(errors="replace").strip()].add(name)
    for name in STANDARD:
        carriers[(rust_documents() / f"licenses/{name}.txt").read_text().strip()].add(f"the terms of {name}")
    unicode = root / "skills-src/runtimes/javascript/locales/LICENSE-UNICODE"
    carriers[unicode.read_text().strip()].add("Unicode CLDR")
    python = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    carriers[python.read_text().strip()].add(f"CPython, as worded in {platform.python_version()}")
    texts = sorted(f"{'=' * 80}\n{', '.join(sorted(names))}\n\n{licence}" for licence, names in carriers.items())
    return "\n\n".join([PREFACE, "\n".join(sorted(index)), *texts]) + "\n"
