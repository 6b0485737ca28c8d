#!/usr/bin/env python3
"""Times the command beside mawk, sort and DCSO's bloom, on URL-like lines.

Usage: command.py SCALEBLOOM [LINES]. Prints "figure" rows, as bench does.
"""

import filecmp
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS = 3


@dataclass
class Entry:
    name: str
    command: list[str]
    prepare: list[str] = field(default_factory=list)
    keep_output: bool = True
    seconds: list[float] = field(default_factory=list)
    mebibytes: list[float] = field(default_factory=list)


def write_lines(path: Path, count: int) -> None:
    """Half of the lines are new, and each of the others repeats a random earlier one."""
    chance = random.Random(1)
    distinct = 0
    with path.open("w") as file:
        for index in range(count):
            if index == 0 or chance.random() < 0.5:
                number, distinct = distinct, distinct + 1
            else:
                number = int(chance.random() * distinct)
            page = number * 0x9E3779B97F4A7C15 % 2**48
            file.write(f"https://host{page % 997}.example/items/{page:x}?ref={number}\n")


def run(entry: Entry, lines: Path, output: Path) -> None:
    if entry.prepare:
        subprocess.run(entry.prepare, stdin=subprocess.DEVNULL, check=True)
    with lines.open() as source, output.open("w") as sink:
        start = time.perf_counter()
        process = subprocess.Popen(entry.command, stdin=source, stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
        entry.seconds.append(time.perf_counter() - start)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{entry.name} failed")
    entry.mebibytes.append(usage.ru_maxrss / 1024)


def race(entries: list[Entry], lines: Path) -> None:
    """Runs those that are installed in turns, and leaves each one's output under its name."""
    entries = [entry for entry in entries if shutil.which(entry.command[0])]
    for _ in range(ROUNDS):
        for entry in entries:
            run(entry, lines, Path(entry.name if entry.keep_output else os.devnull))
    for entry in entries:
        for values, unit in (entry.seconds, "s"), (entry.mebibytes, "MiB"):
            print("figure", entry.name, f"{min(values):.4g}", f"{max(values):.4g}", unit, sep="\t")


def compare(ours: str, count: int) -> None:
    lines = Path("lines")
    write_lines(lines, count)
    n = str(count // 2)
    create_ours = [ours, "create", "--force", "-n", n, "-e", "1%", "f"]
    create_theirs = ["bloom", "create", "-n", n, "-p", "0.01", "b"]
    race(
        [
            Entry("dedup", [ours, "dedup"]),
            Entry("dedup, no output", [ours, "dedup"], keep_output=False),
            Entry("dedup -f", [ours, "dedup", "-f", "seen"], ["rm", "-f", "seen"]),
            Entry("mawk", ["mawk", "!seen[$0]++"]),
            Entry("sort -u", ["sort", "-u"]),
            Entry("add", [ours, "add", "f"], create_ours),
            Entry("bloom insert", ["bloom", "insert", "b"], create_theirs),
            Entry("check", [ours, "check", "f"]),
            Entry("bloom check", ["bloom", "check", "b"]),
        ],
        lines,
    )
    for theirs, mine in ("mawk", "dedup"), ("mawk", "dedup -f"), ("bloom check", "check"):
        if Path(theirs).exists() and not filecmp.cmp(theirs, mine, shallow=False):
            sys.exit(f"{mine} and {theirs} printed different lines")
    write_lines(lines, 10 * count)
    race(
        [
            Entry("dedup, ten times the lines", [ours, "dedup"]),
            Entry("dedup, no output, ten times the lines", [ours, "dedup"], keep_output=False),
        ],
        lines,
    )


def main() -> None:
    ours = os.path.abspath(sys.argv[1])
    os.environ["LC_ALL"] = "C"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare(ours, int(float(sys.argv[2])) if len(sys.argv) > 2 else 10_000_000)


if __name__ == "__main__":
    main()
