"""A whole `exec` of a standard-library Python script, against native Python alone and under srt."""

import json
from functools import partial

from machine import pythons
from measure import medians
from report import Report
from rig import Rig, emptied

# Our interpreter starts with the standard library imported, so the more a script imports, the better for us.
SCRIPTS = {
    "five imports": r"""import argparse, json, pathlib, re, urllib.parse
parser = argparse.ArgumentParser()
parser.add_argument("file")
text = pathlib.Path(urllib.parse.unquote(parser.parse_args().file)).read_text()
print(json.dumps({"words": len(re.findall(r"\w+", text))}))
""",
    "no imports": """print('{"words": %d}' % len(open("notes.txt").read().split()))\n""",
}
NATIVE_TARGETS = {"five imports": 0.5, "no imports": 1.2}
ANSWER = '{"words": 300}'
NO_NETWORK: dict[str, dict[str, list[str]]] = {
    "network": {"allowedDomains": [], "deniedDomains": []},
    "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
}


def compare(rig: Rig, report: Report) -> None:
    for kind, script in SCRIPTS.items():
        _compare(rig, report, f"`exec` of Python, {kind}", script, NATIVE_TARGETS[kind])


def _compare(rig: Rig, report: Report, work: str, script: str, native_target: float) -> None:
    skill = emptied(rig.work / "count")
    (skill / "SKILL.md").write_text("Counts words.")
    (skill / "count.py").write_text(script)
    (rig.workspace / "notes.txt").write_text("a few words\n" * 100)
    settings = rig.work / "srt-settings.json"
    settings.write_text(json.dumps(NO_NETWORK))

    ours = rig.skillcell(rig.fresh_home(skill), "exec", "count", "count.py", "notes.txt")
    # Without -S, the .pth files of whatever is installed on the machine would count against Python.
    natives = {f"`{path} -S`": (path, "-S", skill / "count.py", "notes.txt") for path in pythons(rig)}
    alone = {name: rig.command(*argv) for name, argv in natives.items()}
    # Node keeps its compiled modules only if it is told where.
    srt = partial(rig.command, rig.peers.node, rig.peers.srt, NODE_COMPILE_CACHE=str(rig.work / "node-cache"))
    confined = {f"{name} under `srt`": srt("--settings", settings, *argv) for name, argv in natives.items()}

    for peers, present, rounds, target in [(alone, True, 100, native_target), (confined, rig.peers.has_srt(), 15, 0.1)]:
        commands = {"ours": ours} | (peers if present else {})
        sides = {name: partial(command.time, ANSWER) for name, command in commands.items()}
        seconds = medians(sides, rig.size(rounds, 2))
        for name in peers:
            report.compare(work, seconds["ours"], name, seconds.get(name), target)
