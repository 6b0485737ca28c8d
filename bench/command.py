#!/usr/bin/env python3
"""Times the command beside its peers, on URL-like lines, CSV and JSON Lines.

It prints rows as bench does, for report.py. A peer that is not installed is left out.
"""

import argparse
import filecmp
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS, EXTRA_ROUNDS, CLOSE_ENOUGH = 3, 5, 1.1


@dataclass
class Entry:
    name: str
    command: str  # "ours" in it stands for the command that is timed
    prepare: str = ""  # run by the shell before each round, untimed
    output: str = os.devnull
    in_baseline: bool = False
    one_core: bool = False
    kind: str = "row"
    seconds: list[float] = field(default_factory=list)
    mebibytes: float = 0

    def is_steady(self) -> bool:
        """Noise only adds time, so the best round counts. More are run until one is close to it."""
        best, second = sorted(self.seconds)[:2]
        return second <= best * CLOSE_ENOUGH


@dataclass
class Programs:
    ours: str
    baseline: str | None


def urls(count: int) -> Iterator[tuple[int, str]]:
    """Half of them are new, and each of the others repeats a random earlier one."""
    chance = random.Random(1)
    distinct = 0
    for index in range(count):
        if index == 0 or chance.random() < 0.5:
            number, distinct = distinct, distinct + 1
        else:
            number = int(chance.random() * distinct)
        page = number * 0x9E3779B97F4A7C15 % 2**48
        yield number, f"https://host{page % 997}.example/items/{page:x}?ref={number}"


def write(name: str, head: str, line: Callable[[int, str], str], count: int) -> None:
    with open(name, "w") as file:
        file.write(head)
        file.writelines(line(number, url) + "\n" for number, url in urls(count))


def cut(source: str, count: int, name: str) -> None:
    subprocess.run(f"head -n {count} {source} >{name}", shell=True, check=True)


def run(entry: Entry, program: str) -> None:
    subprocess.run(entry.prepare.replace("ours", shlex.quote(program)), shell=True, check=True,
                   stdin=subprocess.DEVNULL)
    words = [program if word == "ours" else word for word in shlex.split(entry.command)]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)] if entry.one_core else cores)
    with open(entry.output, "w") as sink:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
        entry.seconds.append(time.perf_counter() - start)
    os.sched_setaffinity(0, cores)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{entry.name} failed")
    entry.mebibytes = usage.ru_maxrss / 1024


def race(title: str, entries: list[Entry], programs: Programs, rounds: int = ROUNDS) -> None:
    runs = []
    for entry in entries:
        first = entry.command.split()[0]
        if first == "ours" or shutil.which(first):
            runs.append((entry, programs.ours))
        if entry.in_baseline and programs.baseline:
            output = entry.output if entry.output == os.devnull else f"{entry.output}.baseline"
            twin = Entry(entry.name, entry.command, entry.prepare, output, kind="baseline",
                         one_core=entry.one_core)
            runs.append((twin, programs.baseline))
    os.sync()
    for number in range(rounds + EXTRA_ROUNDS):
        for entry, program in random.sample(runs, len(runs)):
            if number < rounds or not entry.is_steady():
                run(entry, program)
    print("race", title, "ms", "MiB", sep="\t")
    for entry, _ in runs:
        best = min(entry.seconds)
        print(entry.kind, entry.name, f"{best * 1e3:.4g}", f"{entry.mebibytes:.4g}", sep="\t",
              flush=True)


def require_same(ours: str, *others: str) -> None:
    for other in others:
        if Path(other).exists() and not filecmp.cmp(ours, other, shallow=False):
            sys.exit(f"{ours} and {other} differ")


def race_lines(programs: Programs, count: int) -> None:
    write("long", "", lambda _, url: url, 2 * count)
    cut("long", count, "urls")
    empty, full = "ours create --force f", "ours create --force f urls"
    race(f"The command on {count:,} URLs, half of them repeats", [
        Entry("dedup", "ours dedup urls", in_baseline=True),
        Entry("dedup into a file", "ours dedup urls", output="distinct", in_baseline=True),
        Entry("dedup, one core", "ours dedup urls", in_baseline=True, one_core=True),
        Entry("dedup -f", "ours dedup -f seen urls", "rm -f seen", in_baseline=True),
        Entry("dedup --window", "ours dedup --window 1h urls"),
        Entry("dedup -i", "ours dedup -i urls"),
        Entry("add", "ours add f urls", empty, in_baseline=True),
        Entry("add, one core", "ours add f urls", empty, in_baseline=True, one_core=True),
        Entry("check", "ours check f urls", full, in_baseline=True),
        Entry("check, one core", "ours check f urls", full, in_baseline=True, one_core=True),
        Entry("runiq", "runiq urls"),
    ], programs)
    race("Its slower peers on those URLs", [
        Entry("mawk into a file", "mawk '!seen[$0]++' urls", output="awk"),
        Entry("sort -u", "sort -u urls"),
    ], programs, rounds=2)
    require_same("distinct", "awk", "distinct.baseline")
    sizes = [count * fifths // 5 for fifths in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)]
    race("dedup by the number of URLs", [
        Entry(f"{size:,}", "ours dedup part", f"head -n {size} long >part", in_baseline=True)
        for size in sizes
    ], programs, rounds=2)
    cut("urls", 10, "part")
    race("Starting up, on ten lines", [
        Entry("dedup", "ours dedup part", in_baseline=True),
        Entry("dedup -f", "ours dedup -f seen part", "rm -f seen", in_baseline=True),
        Entry("check", "ours check f part", "ours create --force f part", in_baseline=True),
    ], programs, rounds=30)


def race_fields(programs: Programs, count: int) -> None:
    def name(number: int) -> str:
        return f'"Name, {number % 977}"' if number % 4 == 0 else f"Name {number % 977}"

    write("csv", "id,name,url,day,size\n",
          lambda n, url: f"{n},{name(n)},{url},2026-01-{n % 28 + 1:02},{n % 9973}", count)
    write("tsv", "", lambda n, url: f"{n}\tName {n % 977}\t{url}\t{n % 9973}", count)
    write("json", "", lambda n, url: f'{{"time":{n},"user":{{"id":"u{n}","admin":false}},'
          f'"url":"{url}"}}', count)
    modes = {"tsv": "-k 3", "csv": "--csv -k url", "json": "--json-key user.id"}
    duckdb = "duckdb -c \"COPY (SELECT DISTINCT ON ({}) * FROM {}) TO '/dev/null' (FORMAT {})\""
    entries = [
        Entry("csv, Miller", "mlr --csv head -n 1 -g url csv"),
        Entry("csv, qsv", "qsv dedup --quiet -s url csv"),
        Entry("csv, DuckDB", duckdb.format("url", "read_csv('csv')", "csv")),
        Entry("json, DuckDB", duckdb.format("j.user.id", "read_json('json') j", "json")),
    ]
    for file, options in modes.items():
        cut(file, count // 10, f"{file}.tenth")
        command = f"ours dedup {options} {file}"
        entries += [
            Entry(f"{file}, {options}", command, in_baseline=True),
            Entry(f"{file}, {options}, one core", command, in_baseline=True, one_core=True),
            Entry(f"{file}, {options}, a tenth", f"{command}.tenth"),
        ]
    race(f"Keys from the fields of {count:,} rows", entries, programs, rounds=2)


def race_packed(programs: Programs) -> None:
    entries = []
    for packer, reader in (("gzip", "zcat"), ("zstd", "zstdcat")):
        subprocess.run(f"{packer} <tsv >{packer}", shell=True, check=True)
        piped = f"{reader} <{packer} | {shlex.quote(programs.ours)} dedup"
        entries += [Entry(packer, f"ours dedup {packer}"),
                    Entry(f"{packer}, through {reader}", f"sh -c {shlex.quote(piped)}")]
    race("dedup of those rows, compressed", entries, programs)


def absolute(path: str) -> str:
    return os.path.abspath(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scalebloom", type=absolute)
    parser.add_argument("lines", nargs="?", type=float, default=1e7)
    parser.add_argument("-b", "--baseline", type=absolute, help="an earlier command")
    arguments = parser.parse_args()
    programs = Programs(arguments.scalebloom, arguments.baseline)
    os.environ.update(LC_ALL="C", QSV_SKIP_FORMAT_CHECK="1")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        race_lines(programs, int(arguments.lines))
        race_fields(programs, int(arguments.lines) // 5)
        race_packed(programs)


if __name__ == "__main__":
    main()
