"""Measures Skillcell and its peers in turn, and prints Markdown. Exits with 1 if a side gave a wrong answer."""

import argparse
import sys
import time
from pathlib import Path

import machine
from measure import WrongAnswer
from peers import Peers
from report import Report
from rig import ECHO, Rig
from rows import (
    calls,
    compute,
    events,
    files,
    first,
    in_process,
    memory,
    native,
    scan,
    script,
    servers,
    sessions,
    shell,
    start,
)

ROWS = {
    "in-process": in_process.compare,
    "mcp": calls.latency,
    "call": start.one_shot,
    "start": start.to_tools_list,
    "memory": memory.compare,
    "exec": script.compare,
    "compute": compute.compare,
    "first": first.compare,
    "native": native.compare,
    "servers": servers.compare,
    "commands": shell.commands,
    "idioms": shell.idioms,
    "files": files.compare,
    "scan": scan.compare,
    "skills": start.growth,
    "results": calls.large_results,
    "events": events.growth,
    "concurrency": calls.concurrency,
    "sessions": sessions.memory_by_round,
}
# These need neither the samples nor the peers.
STANDALONE_ROWS = {"commands", "compute", "files", "first", "idioms", "servers"}


def absolute(path: str) -> Path:
    return Path(path).absolute()


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skillcell", type=absolute, required=True, metavar="BIN", help="a release build")
    parser.add_argument("--released", type=absolute, metavar="BIN", help="the program of an unpacked release archive")
    parser.add_argument("--in-process", type=absolute, metavar="BIN", help="the bench of the in-process call")
    parser.add_argument("--peers", type=absolute, required=True, metavar="FOLDER", help="where peers.py installed")
    parser.add_argument("--work", type=absolute, required=True, metavar="FOLDER", help="state, kept between runs")
    parser.add_argument("--corpus", type=absolute, metavar="FOLDER", help="a folder of skills to scan")
    parser.add_argument("--only", type=lambda names: names.split(","), default=list(ROWS), help=",".join(ROWS))
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="of the `sessions` row; 5 by default")
    parser.add_argument("--quick", action="store_true", help="few rounds and small sizes, to try the benchmark itself")
    args = parser.parse_args()
    if unknown := [name for name in args.only if name not in ROWS]:
        parser.error(f"no row is named {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not args.skillcell.is_file():
        parser.error(f"{args.skillcell} is missing; build it with `cargo build --release`")
    if set(args.only) - STANDALONE_ROWS and not (ECHO / "skill.wasm").exists():
        parser.error(f"{ECHO}/skill.wasm is missing; build it with `make samples`")
    return args


def main() -> int:
    args = arguments()
    peers = Peers(args.peers)
    rig = Rig(args.skillcell, args.released, args.in_process, peers, args.work, args.corpus, args.quick, args.rounds)
    rig.prepare()
    print(machine.describe(rig), end="\n\n", flush=True)
    report, failed = Report(), False
    if rig.quick:
        report.notes.append("This was a `--quick` run: do not quote its figures.")
    has_peers = rig.peers.has_act() and rig.peers.has_srt() and rig.peers.cisco.exists()
    if set(args.only) - STANDALONE_ROWS and not has_peers:
        report.notes.append("`make bench-peers` installs the missing peers. `srt` also needs bwrap, socat and rg.")
    for name in args.only:
        print(f"measuring {name}", file=sys.stderr)
        started = time.monotonic()
        try:
            ROWS[name](rig, report)
        except (WrongAnswer, OSError) as error:
            print(f"error: {name}: {error}", file=sys.stderr)
            report.notes.append(f"**`{name}` failed**, so figures of it are missing.")
            failed = True
        print(f"  took {time.monotonic() - started:.0f} s", file=sys.stderr)
    print(report.markdown())
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
