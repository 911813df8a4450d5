"""Does a real job with each of several popular skills, through the shell tool and as the skill's SKILL.md has it.

Each skill is installed with `--yes --allow-native`. The packages come from your own registries. The machine needs
LibreOffice, poppler-utils, pandoc, Chromium, Node, npm and git. The results stay in the work folder, to be looked at.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path

from jobs import JOBS
from session import Failed, Session


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skillcell", type=Path, required=True)
    parser.add_argument("--repositories", type=Path, required=True, help="holds anthropics/skills and obra/superpowers")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--allow-net", action="append", default=[], help="a further rule for the jobs that use npm")
    parser.add_argument("names", nargs="*", help="the jobs to run; all of them if none is named")
    options = parser.parse_args()
    work, failures = options.work.resolve(), 0
    for job in JOBS:
        if options.names and job.name not in options.names:
            continue
        workspace, started = work / "results" / job.name, time.monotonic()
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.mkdir(parents=True)
        source = (
            options.repositories.resolve() / job.source if job.source else Path(__file__).resolve().with_name(job.name)
        )
        session = Session(options.skillcell.resolve(), work / "home", workspace, job.name)
        try:
            session.skillcell("install", str(source), "--yes", "--allow-native")
            for rule in [*job.hosts, *options.allow_net] if job.hosts else []:
                session.skillcell("grant", job.name, "--allow-net", rule)
            job.run(session)
            print(
                f"ok      {job.name}: {time.monotonic() - started:.0f} s, {len(session.questions)} questions",
                flush=True,
            )
        except Failed as error:
            failures += 1
            print(f"FAILED  {job.name}: {error}", flush=True)
        finally:
            session.close()
    print(f"the results are in {work / 'results'}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
