"""Whole `exec`s of bash under the default limits, against the machine's own bash and GNU tools."""

import random
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import Command, WrongAnswer, expect, interleave
from report import Report
from rig import Rig, emptied

# Each prints little, since a call may print only 16 MiB.
COMMANDS = [
    "wc -l < big.csv",
    "cat big.csv | wc -c",
    "head -n 500000 big.csv | tail -n 1",
    "tail -n 5 big.csv",
    "cut -d, -f2,4 big.csv | cksum",
    "grep -c 'Paris.*refund' big.csv",
    "sed 's/Paris/Lyon/' big.csv | cksum",
    "awk -F, '{ sum[$3] += $4 } END { for (city in sum) printf \"%s %.2f\\n\", city, sum[city] }' big.csv | sort",
    "sort -t, -k4,4n big.csv | cksum",
    "cut -d, -f3 big.csv | sort | uniq -c",
    "tr a-z A-Z < big.csv | cksum",
    "sha256sum big.csv",
    "gzip -c big.csv | gunzip | cksum",
]
CITIES = ["Paris", "Rome", "Oslo", "Lima", "Cairo", "Tokyo", "Delhi", "Quito", "Accra", "São Paulo"]
WORDS = ["order", "refund", "late", "gift", "repeat", "online", "store", "bulk", "sample", "urgent", "paid", "open"]
FILES_PER_FOLDER = 100


def csv_rows() -> Iterator[bytes]:
    """The same rows on every run: an id, a name, a city, an amount, a date and a note."""
    chance = random.Random(1)
    notes = [" ".join(chance.choices(WORDS, k=chance.randint(3, 9))) for _ in range(5000)]
    for number in range(1, sys.maxsize):
        bits = chance.getrandbits(64)
        amount, day = f"{bits % 100_000 / 100:.2f}", f"2024-{(bits >> 20) % 12 + 1:02}-{(bits >> 28) % 28 + 1:02}"
        name, city, note = f"user{(bits >> 34) % 50_000}", CITIES[(bits >> 44) % 10], notes[(bits >> 48) % 5000]
        yield f"{number},{name},{city},{amount},{day},{note}\n".encode()


def write_rows(folder: Path, count: int) -> None:
    with (folder / "rows.csv").open("wb") as file:
        file.writelines(row for _, row in zip(range(count), csv_rows(), strict=False))


def write_tree(folder: Path, count: int) -> None:
    for number in range(count):
        parent = folder / f"tree/{number // FILES_PER_FOLDER}"
        if number % FILES_PER_FOLDER == 0:
            parent.mkdir(parents=True)
        (parent / f"{number}.{'log' if number % 4 else 'txt'}").touch()


@dataclass(frozen=True)
class Idiom:
    name: str
    unit: str
    # The smaller size. The script gets the size as `$1`.
    size: int
    script: str
    write_input: Callable[[Path, int], None] | None = None


IDIOMS = [
    Idiom(
        "`while read`",
        "row",
        20_000,
        'while IFS=, read -r id _ city _; do [ "$city" = Paris ] && sum=$((sum + id)); done < rows.csv; echo "$sum"',
        write_rows,
    ),
    Idiom("`a+=(x)`", "append", 10_000, 'for ((i = 0; i < $1; i++)); do a+=("x$i"); done; echo "${#a[@]} ${a[-1]}"'),
    Idiom("`find`", "file", 10_000, "find tree -type f -name '*.txt' | wc -l", write_tree),
    Idiom("an awk loop", "round", 1_000_000, "awk -v n=$1 'BEGIN { for (i = 0; i < n; i++) s += i % 7; print s }'"),
]


class Sides:
    """Times scripts in the sandbox and natively, and lets no run count unless all print the same."""

    def __init__(self, rig: Rig, scripts: list[str]) -> None:
        self.rig, self.scripts, self.skill = rig, scripts, emptied(rig.work / "everyday")
        (self.skill / "SKILL.md").write_text("Runs everyday commands.")
        for number, script in enumerate(scripts):
            (self.skill / f"{number}.sh").write_text(f'set -o pipefail\ncd "$2" || exit\n{script}\n')
        self.home = emptied(rig.work / "homes/everyday")
        rig.install(self.home, self.skill)
        # The system may have given the name `awk` to gawk, which is slower.
        if not (mawk := shutil.which("mawk")):
            raise OSError("the PATH has no mawk to compare with")
        self.links = emptied(rig.work / "links")
        (self.links / "awk").symlink_to(mawk)

    def seconds(self, script: str, size: int, folder: Path, rounds: int) -> tuple[float, float]:
        """The medians of the sandbox and of native. The runs are long, so the median stands in for a warm-up."""
        name, arguments = f"{self.scripts.index(script)}.sh", [str(size), folder.name]
        path = f"{self.links}:{self.rig.command('bash').env['PATH']}"
        commands: dict[str, Command] = {
            "ours": self.rig.skillcell(self.home, "exec", "everyday", name, *arguments),
            "native": self.rig.command("bash", self.skill / name, *arguments, PATH=path),
        }
        runs = interleave({side: command.run for side, command in commands.items()}, rounds, warm_up=0)
        wanted = runs["native"][0].output
        expect(f"whether `{script}` prints anything", bool(wanted.strip()), True)
        for run in runs["ours"] + runs["native"]:
            expect(f"the output of `{script}`", run.output, wanted)
        ours, native = (statistics.median(run.seconds for run in runs[side]) for side in commands)
        return ours, native


def each_apart(works: list[Callable[[], None]]) -> None:
    """Does all the works, so that one that fails does not hide the figures of the others."""
    failures = []
    for work in works:
        try:
            work()
        except WrongAnswer as failure:
            failures.append(str(failure))
    if failures:
        raise WrongAnswer("\n".join(failures))


def commands(rig: Rig, report: Report) -> None:
    megabytes, folder, sides = rig.size(100, 1), emptied(rig.workspace / "large"), Sides(rig, COMMANDS)
    with (folder / "big.csv").open("wb") as file:
        rows, left = csv_rows(), megabytes * 10**6
        while left > 0:
            left -= file.write(next(rows))

    def compare(script: str) -> None:
        ours, native = sides.seconds(script, megabytes, folder, rig.size(3, 1))
        shown = script.replace("|", "\\|")
        report.compare(f"`{shown}`, {megabytes} MB", ours, "native", native, 5)

    each_apart([partial(compare, script) for script in COMMANDS])


def idioms(rig: Rig, report: Report) -> None:
    sides = Sides(rig, [idiom.script for idiom in IDIOMS])

    def compare(idiom: Idiom) -> None:
        smaller, our_seconds = rig.size(idiom.size, idiom.size // 100), {}
        for size in [smaller, smaller * 10]:
            folder = emptied(rig.workspace / "input")
            if idiom.write_input:
                idiom.write_input(folder, size)
            our_seconds[size], native = sides.seconds(idiom.script, size, folder, rig.size(3, 1))
            report.compare(f"{idiom.name}, {size:,} {idiom.unit}s", our_seconds[size], "native", native, 10)
        report.grow(idiom.name, idiom.unit, our_seconds)

    each_apart([partial(compare, idiom) for idiom in IDIOMS])
