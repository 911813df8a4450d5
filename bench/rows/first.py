"""The first use of each runtime on a machine that has no state, with a build from source and with a release."""

import json
import os
import statistics
from dataclasses import replace
from pathlib import Path

from measure import expect
from report import Report
from rig import Rig, emptied

# The most seconds for each work, from source and from a release.
TARGETS: dict[str, tuple[float | None, float]] = {
    "Python skill": (25, 2),
    "`office` call": (None, 1),
    "`node`": (None, 1),
}


def compare(rig: Rig, report: Report) -> None:
    # A build from source takes seconds for each, and so is timed once.
    for work, seconds in _first_uses(rig, rig.binary).items():
        target = TARGETS[work][0]
        report.compare(f"the first {work}, from source", seconds, "the target" if target else "no target", target, 1)
    runs = [_first_uses(rig, rig.released) for _ in range(rig.size(5, 1))] if rig.released else []
    for work, (_, target) in TARGETS.items():
        median = statistics.median(run[work] for run in runs) if runs else None
        report.compare(f"the first {work}, from the archive", median, "the target", target, 1)


def _first_uses(rig: Rig, binary: Path) -> dict[str, float]:
    skill, home = emptied(rig.work / "first"), emptied(rig.work / "homes/first")
    (skill / "SKILL.md").write_text("Multiplies.")
    (skill / "product.py").write_text("print(6 * 7)\n")
    # Setting up Python needs the user's own index and proxy.
    own = {name: value for name, value in os.environ.items() if not name.startswith("SKILLCELL_")}
    env = own | {"SKILLCELL_HOME": str(home), "SKILLCELL_SECRET_STORE": "file"}

    def seconds(wanted: str, *arguments: str | Path) -> float:
        finished = replace(rig.command(binary, *arguments), env=env).run()
        expect(f"whether {finished.output!r} has {wanted!r}", wanted in finished.output, True)
        return finished.seconds

    document = json.dumps({"path": "first.docx", "markdown": "Hello"})
    return {
        "Python skill": seconds("installed", "install", "--yes", skill) + seconds("42", "exec", "first", "product.py"),
        "`office` call": seconds("first.docx", "call", "office", "docx", "--args", document),
        "`node`": seconds("42", "call", "shell", "run", "--args", '{"command": "node -p 6*7"}'),
    }
