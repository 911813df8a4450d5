"""A whole `exec` that starts a native program in a compartment, against the same program alone and under srt."""

import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from measure import Command, expect, medians
from report import Report
from rig import Rig, emptied
from rows.script import NO_NETWORK

TRUE_SECONDS = 0.025
ANALYSIS = """import pandas as pd
totals = pd.read_csv("sales.csv").groupby("region")["amount"].sum()
totals.to_csv("totals.csv")
print(totals.sum())
"""


def compare(rig: Rig, report: Report) -> None:
    for row in [_start, _git_status, _pandas]:
        row(rig, report)
        emptied(rig.workspace)


def _exec(rig: Rig, script: str, text: str, *flags: str) -> tuple[Command, Path]:
    """The command that runs a skill of this one script, and the state that it is installed in."""
    skill, home = emptied(rig.work / "native"), emptied(rig.work / "homes/native")
    (skill / "SKILL.md").write_text("Starts a native program.")
    (skill / script).write_text(text)
    rig.install(home, skill, "--allow-write", ".", *flags)
    command = rig.skillcell(home, "exec", "native", script)
    command.run()
    effects = json.loads(rig.skillcell(home, "audit", "--json", "--event", "effect").run().output)
    expect("the first effect", effects[0]["effect"]["kind"], "command")
    return command, home


def _start(rig: Rig, report: Report) -> None:
    sides = {"ours": _exec(rig, "true.sh", "/usr/bin/true", "--allow-run", "true")[0]}
    settings = rig.work / "srt-settings.json"
    settings.write_text(json.dumps(NO_NETWORK))
    if rig.peers.has_srt():
        cache = str(rig.work / "node-cache")
        sides["srt"] = rig.command(
            rig.peers.node, rig.peers.srt, "--settings", settings, "true", NODE_COMPILE_CACHE=cache
        )
    seconds = medians({name: partial(side.time, "") for name, side in sides.items()}, rig.size(40, 2))
    report.compare("a confined `true`", seconds["ours"], "the target", TRUE_SECONDS, 1)
    report.compare("a confined `true`", seconds["ours"], "`srt`", seconds.get("srt"), 0.1)


def _git_status(rig: Rig, report: Report) -> None:
    count = rig.size(100_000, 1000)
    for number in range(count):
        file = rig.workspace / f"part-{number // 1000}/folder-{number // 50 % 20}/file-{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number % 1000}\n")
        # Git reads a file whose time is as recent as the index's.
        os.utime(file, (1e9, 1e9))
    identity = "-c user.name=Bench -c user.email=bench@example.com -c gc.auto=0"
    rig.command("sh", "-ec", f"git init -q; git add .; git {identity} commit -qm Start; touch new.txt; sync").run()
    ours, _ = _exec(rig, "status.sh", "git status --short", "--allow-run", "git")
    sides = {"ours": ours, "alone": rig.command("git", "status", "--short")}
    seconds = medians({name: partial(side.time, "?? new.txt") for name, side in sides.items()}, rig.size(15, 2))
    report.compare(f"`git status` in {count:,} files", seconds["ours"], "unconfined", seconds["alone"], 1.5)


def _pandas(rig: Rig, report: Report) -> None:
    rows = rig.size(1_000_000, 1000)
    (rig.workspace / "sales.csv").write_text("region,amount\n" + "".join(f"r{n % 50},{n}\n" for n in range(rows)))
    ours, home = _exec(rig, "analyse.py", ANALYSIS, "--allow-native")
    # The very same packages, with their bytecode kept in the same way.
    alone = rig.command(next(home.glob("environments/*/bin/python")), rig.work / "native/analyse.py")
    alone = replace(alone, env={**alone.env, "PYTHONPYCACHEPREFIX": str(rig.work / "bytecode")})
    sides = {name: partial(side.time, str(sum(range(rows)))) for name, side in {"ours": ours, "alone": alone}.items()}
    seconds = medians(sides, rig.size(15, 2))
    report.compare(f"pandas sums {rows:,} rows by group", seconds["ours"], "unconfined", seconds["alone"], 1.5)
