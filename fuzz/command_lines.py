"""Usage: command_lines.py SKILLCELL FOLDER SECONDS. Fuzzes the shell's expansions and its commands' arguments.

Those parsers are bound to WASI, so libFuzzer cannot reach them. This changes the lines of the differential tests at
random, and runs each in the sandbox. A panic or a trap is a find, and the first line that causes it is left in FOLDER.
SECONDS counts CPU time.
"""

import hashlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LINES = Path(__file__).resolve().parent.parent / "tests/differential/lines"
# These run other makers' parsers.
INTERPRETERS = {"node", "python"}
# The names are those that the lines use. Files in /tmp need no undo record, which makes a call faster.
SET_UP = r"""cd /tmp; mkdir -p d/sub; echo o | tee d/old.log d/new.log >'d/sub/a b.log'
printf 'name,city,amt\nbob,Paris,120.5\nann,Rome,9\n' | tee s.csv m.csv crlf.txt >/dev/null
printf 'banana\n\né 日本 id=12\napple\n' | tee w.txt >l.txt; echo '{"items":[{"id":1,"name":"a"}]}' >j.json
"""
NUMBERS = ["0", "-1", "1e9", "0x", "08", ".5", *(str(2**bits + near) for bits in (31, 32, 63, 64) for near in (-1, 0))]
SIGNS = ["é", "日", "😀", "%", "\\", "\\x", "\\0", *"-+=,:./*?[]{}^#@!~"]
PANIC = re.compile(r"panicked at \S+")
TRAP = re.compile(r"(?m)^[\w: ]{1,40}: it (?:crashed: wasm trap: .*|was stopped because it overflowed its stack)")
# The call succeeded, failed, was denied something or hit a limit.
USUAL_CODES = {0, 1, 3, 4}


def changed(word: str, others: list[str]) -> str:
    start = random.randrange(len(word) + 1)
    end = random.randrange(start, len(word) + 1)
    other = random.choice(others)
    return random.choice(
        [
            re.sub(r"\d+", lambda number: random.choice([number[0], random.choice(NUMBERS)]), word),
            word[:start] + random.choice(SIGNS) + word[start:],
            word[:start] + random.choice(SIGNS) + word[start + 1 :],
            word[:start] + random.choice(NUMBERS) + word[start:],
            word[:start] + word[end:],
            word[:end] + word[start:],
            word[:start] + other[random.randrange(len(other)) :],
            f"{word} {other}",
            "''",
        ]
    )


def mutated(line: str, others: list[str]) -> str:
    """Most changes keep clear of quotes and operators, so that the line gets past the shell's grammar."""
    pieces = re.split(r"""([\s'"`;|&<>()]+)""" if random.random() < 0.9 else r"(\s+)", line)
    for _ in range(random.randint(1, 1 + len(pieces) // 10)):
        at = random.randrange(0, len(pieces), 2)
        pieces[at] = changed(pieces[at], others)
    return "".join(pieces)


def printed_by(skillcell: str, line: str, scratch: Path) -> str:
    arguments = json.dumps({"command": SET_UP + line})
    command = [skillcell, "call", "shell", "run", "--timeout", "500ms", "--args", arguments]
    environment = os.environ | {"SKILLCELL_HOME": str(scratch / "state")}
    run = subprocess.run(command, cwd=scratch / "work", env=environment, input=b"", capture_output=True, timeout=300)
    printed = (run.stdout + run.stderr).decode(errors="replace")
    if run.returncode not in USUAL_CODES:
        sys.exit(f"error: Skillcell itself exited with {run.returncode} on {line!r}\n{printed[-1000:]}")
    return printed


def main(skillcell: str, folder: Path, seconds: float) -> int:
    files = [path.read_text().splitlines() for path in LINES.iterdir() if path.stem not in INTERPRETERS]
    sets = [[line.replace("@@", "\n") for line in lines if line and line[0] != "#"] for lines in files]
    cases = [(line, words) for lines in sets for words in [" ".join(lines).split()] for line in lines]
    folder.mkdir(parents=True, exist_ok=True)
    found: set[str] = set()
    runs = 0
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "work").mkdir()
        if "bob" not in (printed := printed_by(skillcell, "cat s.csv", Path(scratch))):
            sys.exit(f"error: a line that should work printed this:\n{printed}")
        while sum(os.times()[:4]) < seconds:
            line = mutated(*random.choice(cases))
            runs += 1
            printed = printed_by(skillcell, line, Path(scratch))
            if (crash := PANIC.search(printed) or TRAP.search(printed)) and crash[0] not in found:
                found.add(crash[0])
                (folder / f"commands-crash-{hashlib.sha1(line.encode()).hexdigest()}").write_text(line)
                print(f"{crash[0]}\n  {line!r}", flush=True)
    print(f"{runs} lines were run, with {len(found)} finds")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3])))
