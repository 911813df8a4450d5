"""The CPU time of scanning. The corpus holds live malware: it is only ever read, and never copied to the checkout."""

import json
import shutil
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from measure import WrongAnswer, expect
from report import Report
from rig import Rig, emptied

TARGET = 1 / 25
CISCO = "Cisco's scanner"
# LiteLLM, which it may import, would fetch a price list.
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}


def compare(rig: Rig, report: Report) -> None:
    skills = sorted(path for path in rig.corpus.glob("*") if path.is_dir()) if rig.corpus else []
    if not skills:
        report.compare("`scan`, CPU time a skill", None, CISCO, None, TARGET)
        report.notes.append("The corpus is missing, so nothing was scanned: give `--corpus`.")
        return
    # Cisco's scanner finds a skill by this file.
    skills = [skill for skill in skills if (skill / "SKILL.md").is_file()]
    skills = rig.size(skills, skills[:4])
    home = emptied(rig.work / "homes/fresh")

    with tempfile.TemporaryDirectory() as scratch:
        blank, copies = Path(scratch, "blank"), Path(scratch, "corpus")
        (emptied(blank / "blank") / "SKILL.md").write_text("---\nname: blank\ndescription: Greets.\n---\nSay hello.\n")
        for skill in skills:
            shutil.copytree(skill, copies / skill.name, symlinks=True)
        sides = {("ours", folder): partial(_ours, rig, home, sorted(folder.iterdir())) for folder in [blank, copies]}
        if rig.peers.cisco.exists():
            sides |= {(CISCO, folder): partial(_cisco, rig, folder) for folder in [blank, copies]}
            _cisco(rig, blank)
        # Cisco's turn takes minutes, which evens out the machine's changes of speed. Ours is short, so it is the
        # median of three turns before Cisco's and three after it.
        turns = [*sides, *(side for side in sides if side[0] == "ours")]
        samples: dict[tuple[str, Path], list[float]] = {side: [] for side in sides}
        for side in turns:
            samples[side] += [sides[side]() for _ in range(rig.size(3, 1) if side[0] == "ours" else 1)]
        cpu = {side: statistics.median(seconds) for side, seconds in samples.items()}

    start_up = {side: seconds for (side, folder), seconds in cpu.items() if folder == blank}
    each = {side: (cpu[side, copies] - seconds) / len(skills) for side, seconds in start_up.items()}
    report.compare(f"`scan`, CPU time a skill, over {len(skills):,}", each["ours"], CISCO, each.get(CISCO), TARGET)
    report.compare("`scan`, CPU time to start, left out above", start_up["ours"], CISCO, start_up.get(CISCO), None)


def _ours(rig: Rig, home: Path, skills: list[Path]) -> float:
    finished = rig.skillcell(home, "scan", "--format", "json", *skills).run(exit_codes=[0, 1, 2])
    judged = [Path(entry["path"]) for entry in json.loads(finished.output) if entry["verdict"] != "error"]
    skipped = set(skills).difference(judged, *(path.parents for path in judged))
    # One of the corpus's 2,236 skills is empty, which is rightly an error.
    if len(skipped) > len(skills) // 1000:
        raise WrongAnswer(f"we did not scan {len(skipped)} skills, such as {min(skipped)}")
    return finished.cpu_seconds


def _cisco(rig: Rig, folder: Path) -> float:
    # It skips a malformed skill unless lenient. Its CEL rules only log by default, so turning them off loses nothing.
    flags = ["--format", "json", "--compact", "--lenient", "--cel-mode", "off"]
    finished = rig.command(*_no_network(), rig.peers.cisco, "scan-all", folder, *flags, **OFFLINE).run()
    judged = {Path(result["skill_path"]).name for result in json.loads(finished.output)["results"]}
    expect("skills that Cisco did not scan", {skill.name for skill in folder.iterdir()} - judged, set())
    return finished.cpu_seconds


def _no_network() -> list[str]:
    prefix = ["unshare", "--map-root-user", "--net"]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else []
