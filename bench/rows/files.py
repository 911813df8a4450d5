"""Whole `call`s of the `files` skill on a tree of small source files, against grep and find."""

import json
import statistics
from collections.abc import Callable
from typing import Any

from measure import Command, expect, interleave
from report import Report
from rig import Rig, emptied

FILES_PER_FOLDER = 50
LINE = "    let total = items.iter().map(|item| item.price * item.count).sum::<u64>();\n"


def compare(rig: Rig, report: Report) -> None:
    home = rig.fresh_home()
    for count in [rig.size(20_000, 1000), rig.size(100_000, 2000)]:
        tree = emptied(rig.workspace / "sources")
        for number in range(count):
            folder = tree / f"crate{number // 1000}/src/module{number // FILES_PER_FOLDER}"
            folder.mkdir(parents=True, exist_ok=True)
            is_rare = number % 1000 == 7
            (folder / f"file{number}.{'md' if is_rare else 'rs'}").write_text(LINE * 25 + "// TODO\n" * is_rare)

        def call(tool: str, **arguments: object) -> Command:
            return rig.skillcell(home, "call", "files", tool, "--args", json.dumps({"path": "sources", **arguments}))

        search = {"ours": call("search", pattern="TODO"), "`grep -r`": rig.command("grep", "-r", "TODO", tree)}
        side_by_side(report, f"`files search`, {count:,} files", search, lambda found: found["matches"], 3)
        listing = {"ours": call("list", glob="**/*.md"), "`find`": rig.command("find", tree, "-name", "*.md")}
        side_by_side(report, f"`files list` with a glob, {count:,} files", listing, lambda found: found["entries"], 5)


def side_by_side(
    report: Report, work: str, sides: dict[str, Command], items: Callable[[Any], list[object]], target: float
) -> None:
    runs = interleave({side: command.run for side, command in sides.items()}, 5)
    (_, ours), (peer, theirs) = runs.items()
    for run in ours:
        expect(
            f"the number of results of {work}", len(items(json.loads(run.output))), len(theirs[0].output.splitlines())
        )
    medians = [statistics.median(run.seconds for run in side) for side in (ours, theirs)]
    report.compare(work, medians[0], peer, medians[1], target)
