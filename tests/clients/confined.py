"""Checks real agents and real MCP servers in Skillcell's compartment.

They come from your own npm registry and Python index, and are fetched first. Each check then runs in a network
namespace that has only loopback, with an environment and a home folder of its own and made-up keys. The machine needs
Linux with user namespaces, unshare, git, curl, Node 22, npm, and the system's own python3 and chromium.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from clients import ARCH, CLIENTS
from confined_checks import CHECKS
from namespace import run_isolated
from run import environment

AGENTS = [
    *(f"{client.package}@{client.version}" for client in CLIENTS.values()),
    "@agentclientprotocol/claude-agent-acp@0.117.1",
    "@agentclientprotocol/codex-acp@2.14.1",
]
FROM_NPM = [
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@playwright/mcp@0.0.88",
    "@xterm/xterm@6.0.0",
    "@xterm/addon-fit@0.11.0",
]
FROM_PYPI = ["mcp-server-fetch==2026.10.24"]
UV = Path(__file__).resolve().parents[2] / "host/library/src/python/uv-requirements.txt"


def fetch(work: Path) -> None:
    """Installs the agents, and downloads the servers' archives and wheels. None of their code runs."""
    marker, wanted = work / "fetched", json.dumps([AGENTS, FROM_NPM, FROM_PYPI])
    if marker.exists() and marker.read_text() == wanted:
        return

    def run(*command: str | Path) -> None:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    for folder in ["agents", "servers", "archives"]:
        (work / folder).mkdir(parents=True, exist_ok=True)
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    run("npm", "install", "--prefix", work / "agents", *quietly, *AGENTS)
    run("npm", "install", "--prefix", work / "servers", "--package-lock-only", *quietly, *FROM_NPM)
    locked = json.loads((work / "servers/package-lock.json").read_text())["packages"]
    releases = {
        f"{own.get('name', path.split('node_modules/')[-1])}@{own['version']}" for path, own in locked.items() if path
    }
    run("npm", "pack", "--pack-destination", work / "archives", *quietly, *releases)
    version = subprocess.check_output(["/usr/bin/python3", "--version"], text=True).split()[1]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--dest={work / 'wheels'}"]
    run(*download, f"--python-version={version}", *FROM_PYPI)
    run(*download, "--requirement", UV)
    marker.write_text(wanted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skillcell", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("names", nargs="*", metavar="CHECK", help=f"{', '.join(CHECKS)}; all if none is named")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CHECKS]:
        parser.error(f"there is no check {unknown[0]}; the checks are {', '.join(CHECKS)}")
    work, node = options.work.resolve(), Path(shutil.which("node") or "").resolve()
    fetch(work)
    # Without their install scripts, these two packages do not link their own programs.
    modules = work / "agents/node_modules"
    programs = [
        modules / f"@anthropic-ai/claude-code-linux-{ARCH}",
        modules / f"opencode-linux-{ARCH}/bin",
        modules / ".bin",
    ]

    failures = []
    for name in options.names or CHECKS:
        results = work / "results" / name
        shutil.rmtree(results, ignore_errors=True)
        for folder in ["home", "tmp", "state", "project"]:
            (results / folder).mkdir(parents=True)
        (results / "state/config.toml").write_text(f"[native]\nreadable = [{json.dumps(str(node.parents[1]))}]\n")
        variables = environment(results, work, node)
        variables["PATH"] = ":".join([*map(str, programs), variables["PATH"]])
        checks = Path(__file__).resolve().with_name("confined_checks.py")
        done = run_isolated([sys.executable, "-B", checks, name, options.skillcell.resolve(), work], variables)
        print(f"{name:<24}{'FAILED' if done.returncode else 'ok'}", flush=True)
        if done.returncode:
            failures.append(f"{name}: {done.stderr.strip()}")
    print("", *failures, f"the results are in {work / 'results'}", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
