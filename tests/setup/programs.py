"""The programs that the tests and the linters start, and where each is fetched from if the system lacks it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import conda_forge
import debian
from commands import Unavailable, run


@dataclass(frozen=True)
class Package:
    """One or more programs that are fetched together."""

    programs: tuple[str, ...]
    # The arguments with which the first program succeeds if it is fit for the tests.
    trial: tuple[str, ...] = ("--version",)
    # What other systems call the first program.
    aliases: tuple[str, ...] = ()
    debian: str | None = None
    # Where Debian's package may have the programs. Before Debian 13, some are in `bin`.
    debian_folders: tuple[str, ...] = ("usr/bin", "bin")
    conda_forge: str | None = None
    # What to do if it cannot be fetched, or does not work.
    advice: str = "install it, so that it is on the PATH"


NODE = Package(
    ("node", "npm"),
    trial=("--eval", "if (parseInt(process.versions.node) < 20) { console.error('it is below 20'); process.exit(1) }"),
    conda_forge="nodejs 26.*",
)
POSTGRES = Package(("postgres", "initdb"), conda_forge="postgresql 18.*")
FOR_LINT = [NODE, Package(("cargo-deny",), conda_forge="cargo-deny 0.19.*")]
FOR_TESTS = [
    NODE,
    Package(("gitea",), conda_forge="gitea 1.25.*"),
    POSTGRES,
    Package(("docker-registry",), aliases=("registry",), debian="docker-registry"),
    Package(
        ("chromium",),
        aliases=("chromium-browser", "google-chrome"),
        debian="chromium",
        debian_folders=("usr/lib/chromium",),
    ),
    Package(
        ("bwrap",),
        trial=("--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"),
        debian="bubblewrap",
        conda_forge="bubblewrap",
        advice="install bubblewrap, and let this user make user namespaces",
    ),
    Package(
        ("ssh", "ssh-keygen", "ssh-agent", "ssh-add"), trial=("-V",), debian="openssh-client", conda_forge="openssh"
    ),
    Package(("curl",), debian="curl", conda_forge="curl"),
    Package(("openssl",), trial=("version",), debian="openssl", conda_forge="openssl"),
]


def provide(package: Package, folder: Path) -> None:
    """Sees to it that the package's programs work. `folder/bin` must be at the front of the PATH."""
    sources: list[Callable[[Package, Path], None]] = [link_alias] if package.aliases else []
    sources += [unpack_debian] if package.debian else []
    sources += [install_conda_forge] if package.conda_forge else []
    try:
        return try_out(package)
    except Unavailable as error:
        causes = [str(error)]
    for source in sources:
        remove(package, folder)
        try:
            source(package, folder)
            return try_out(package)
        except Unavailable as error:
            causes.append(str(error))
    remove(package, folder)
    raise Unavailable("\n    ".join([*dict.fromkeys(causes), f"to get it: {package.advice}"]))


def try_out(package: Package) -> None:
    if missing := [program for program in package.programs if not shutil.which(program)]:
        raise Unavailable(f"the PATH has no {', '.join(missing)}")
    run(package.programs[0], *package.trial)


def remove(package: Package, folder: Path) -> None:
    for program in package.programs:
        (folder / "bin" / program).unlink(missing_ok=True)


def link_alias(package: Package, folder: Path) -> None:
    if found := next(filter(None, map(shutil.which, package.aliases)), None):
        (folder / "bin" / package.programs[0]).symlink_to(found)


def unpack_debian(package: Package, folder: Path) -> None:
    print(f"fetching {package.debian} with apt into {folder}", flush=True)
    root = debian.unpack(str(package.debian), folder / "debian")
    for name in package.programs:
        places, link = [root / place / name for place in package.debian_folders], folder / "bin" / name
        if not (program := next(filter(Path.exists, places), None)):
            raise Unavailable(f"apt's {package.debian} has no {name}")
        if script := debian.launcher(root, program):
            link.write_text(script)
            link.chmod(0o755)
        else:
            link.symlink_to(program)


def install_conda_forge(package: Package, folder: Path) -> None:
    print(f"fetching {package.conda_forge} from conda-forge into {folder}", flush=True)
    installed = conda_forge.install(str(package.conda_forge), folder / "conda-forge")
    for name in package.programs:
        (folder / "bin" / name).symlink_to(installed / name)
