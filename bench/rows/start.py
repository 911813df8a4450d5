"""Work that begins with a new process, and how it grows with the installed skills."""

import json
from functools import partial
from pathlib import Path

from mcp import ACT, OURS, time_to_list
from measure import expect, medians
from report import FLAT, Report
from rig import TEXT, Rig, echo_names

ARGUMENTS = ["--args", json.dumps({"text": TEXT})]


def one_shot(rig: Rig, report: Report) -> None:
    sides = {OURS: partial(_call, rig, rig.fresh_home())}
    if rig.peers.has_act():
        sides[ACT] = partial(rig.act("call", "echo", *ARGUMENTS).time, TEXT)
    seconds = medians(sides, rig.size(100, 5), warm_up=3)
    report.compare("one-shot `call`, warm cache", seconds[OURS], "`act call`", seconds.get(ACT), 0.35)


def to_tools_list(rig: Rig, report: Report) -> None:
    sides = {OURS: partial(_tools_list, rig, rig.home_with(100), 100)}
    if rig.peers.has_act():
        sides[ACT] = partial(time_to_list, rig.act("run", "--mcp"), {"echo", "fill"})
    seconds = medians(sides, rig.size(100, 5), warm_up=3)
    report.compare("spawn to `tools/list`, 100 skills", seconds[OURS], "ACT with one", seconds.get(ACT), 1)


def growth(rig: Rig, report: Report) -> None:
    homes = {count: rig.home_with(count) for count in rig.size([10, 100, 1000], [10, 100])}
    works = {
        "`list`": {count: partial(_list, rig, home, count) for count, home in homes.items()},
        "spawn to `tools/list`": {count: partial(_tools_list, rig, home, count) for count, home in homes.items()},
    }
    for work, sizes in works.items():
        report.grow(f"installed skills: {work}", "skill", medians(sizes, rig.size(21, 3)))
    # One call is the same work however many skills there are.
    calls = medians({count: partial(_call, rig, home) for count, home in homes.items()}, rig.size(100, 3))
    fewest, *others = calls
    for count in others:
        report.compare(f"one-shot `call`, {count:,} skills", calls[count], f"ours with {fewest}", calls[fewest], FLAT)


def _call(rig: Rig, home: Path) -> float:
    return rig.skillcell(home, "call", "echo", "echo", *ARGUMENTS).time(TEXT)


def _tools_list(rig: Rig, home: Path, count: int) -> float:
    tools = {f"{name}__{tool}" for name in echo_names(count) for tool in ["echo", "fill"]}
    return time_to_list(rig.skillcell(home, "mcp"), tools)


def _list(rig: Rig, home: Path, count: int) -> float:
    finished = rig.skillcell(home, "list").run()
    expect("skills that were not listed", set(echo_names(count)) - set(finished.output.split()), set())
    return finished.seconds
