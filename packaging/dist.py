"""Usage: dist.py BINARY TARGET FOLDER. Makes the release archive and the wheel, with their checksums, in FOLDER."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import licences
import python_wheel

ROOT = Path(__file__).resolve().parent.parent
COMPLETIONS = {
    "bash": "bash-completion/completions/skillcell",
    "zsh": "zsh/site-functions/_skillcell",
    "fish": "fish/vendor_completions.d/skillcell.fish",
}


def put(path: Path, content: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)


def checksums(folder: Path, files: list[Path]) -> bytes:
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n" for file in files)
    return "".join(lines).encode()


def python_runtime(binary: Path, state: Path) -> list[Path]:
    """Has the binary build it, in a state that holds no runtime of another version."""
    shutil.rmtree(state / "runtimes", ignore_errors=True)
    own = {name: value for name, value in os.environ.items() if not name.startswith("SKILLCELL_")}
    subprocess.run([binary, "doctor", "--fix"], env=own | {"SKILLCELL_HOME": str(state)}, check=True)
    return sorted((state / "runtimes").glob("python-*"))


def refuse_own_paths(binary: Path) -> None:
    """The Makefile's flags keep the builder's folders out of the program. Cargo drops them if RUSTFLAGS is set."""
    content, home = binary.read_bytes(), Path.home()
    for folder in [os.environ.get("CARGO_HOME", home / ".cargo"), home / ".rustup", ROOT / "host", ROOT / "sdk"]:
        if os.fsencode(f"{folder}/") in content:
            sys.exit(f"error: {binary} holds the path {folder}\n  to keep it out: unset RUSTFLAGS, and build it again")


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main(binary: Path, target: str, folder: Path) -> None:
    refuse_own_paths(binary)
    version = subprocess.check_output([binary, "--version"], text=True).split()[1]
    tree = folder / f"skillcell-{version}-{target}"
    shutil.rmtree(tree, ignore_errors=True)
    put(tree / "bin/skillcell", binary.read_bytes(), 0o755)
    runtimes = tree / "lib/skillcell/runtimes"
    for file in python_runtime(binary, folder / "state"):
        put(runtimes / file.name, file.read_bytes())
    subprocess.run([binary, "precompile", runtimes, target], check=True)
    for file in runtimes.iterdir():
        file.chmod(0o644)
    for shell, path in COMPLETIONS.items():
        put(tree / "share" / path, subprocess.check_output([binary, "completions", shell]))
    (tree / "share/man/man1").mkdir(parents=True)
    subprocess.run([binary, "write-manual", tree / "share/man/man1"], check=True)

    documents = tree / "share/doc/skillcell"
    pages = [*ROOT.glob("*.md"), ROOT / "LICENSE"]
    for file in [*pages, *(file for file in ROOT.glob("docs/**/*") if file.is_file()), *ROOT.glob("samples/service/*")]:
        put(documents / file.relative_to(ROOT), file.read_bytes())
    put(documents / "THIRD-PARTY-LICENSES.txt", licences.text(ROOT, target).encode())
    put(documents / "RUST-LIBRARY-LICENSES.html", (licences.rust_documents() / "COPYRIGHT-library.html").read_bytes())
    put(tree / "SHA256SUMS", checksums(tree, sorted(path for path in tree.rglob("*") if path.is_file())))

    archive = folder / f"{tree.name}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(tree, tree.name, filter=anonymous)
    for file in [archive, python_wheel.build(tree, version, target, folder)]:
        put(folder / f"{file.name}.sha256", checksums(folder, [file]))
        print(file)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], Path(sys.argv[3]).resolve())
