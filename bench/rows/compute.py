"""Whole `exec`s of scripts that only compute, against the machine's own interpreters."""

from functools import partial
from pathlib import Path

from machine import pythons
from measure import medians
from report import Report
from rig import Rig, emptied

PROGRAMS = Path(__file__).parent.parent / "programs"
# Each is a function of both programs, and the size that it is given.
WORKS = {"calls": 30, "loops": 2_000_000, "words": 300_000, "json": 60_000}


def compare(rig: Rig, report: Report) -> None:
    skill = emptied(rig.work / "compute")
    (skill / "SKILL.md").write_text("Computes.")
    for name in ["compute.py", "compute.js"]:
        (skill / name).write_bytes((PROGRAMS / name).read_bytes())
    home = rig.fresh_home(skill)
    python = next(iter(pythons(rig)))
    languages: list[tuple[str, str, dict[str, tuple[list[str | Path], float | None]]]] = [
        ("Python", "compute.py", {f"`{python} -S`": ([python, "-S"], 2)}),
        ("JavaScript", "compute.js", {"`node`": (["node"], None), "`node --jitless`": (["node", "--jitless"], None)}),
    ]
    for language, script, peers in languages:
        for work, size in WORKS.items():
            arguments = [work, str(rig.size(size, 10))]
            commands = {name: rig.command(*argv, skill / script, *arguments) for name, (argv, _) in peers.items()}
            answer = next(iter(commands.values())).run().output.strip()
            commands["ours"] = rig.skillcell(home, "exec", "compute", script, *arguments)
            seconds = medians({name: partial(side.time, answer) for name, side in commands.items()}, rig.size(3, 1))
            for name, (_, target) in peers.items():
                report.compare(f"{language} that computes: {work}", seconds["ours"], name, seconds[name], target)
