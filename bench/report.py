#!/usr/bin/env python3
"""Turns the benchmarks' rows into Markdown tables and SVG charts.

Usage: report.py ROWS FOLDER. The tables are printed, and the charts go in FOLDER.
"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import chart

Rows = list[list[str]]


@dataclass
class Race:
    title: str
    columns: list[str]
    rows: dict[str, list[float]] = field(default_factory=dict)
    baseline: dict[str, list[float]] = field(default_factory=dict)


def print_table(head: list[str], rows: Rows) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(head, *rows)]
    for row in [head, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print()


def figure(value: float) -> str:
    """A figure that does not apply is 0."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value else ""


def print_race(race: Race) -> None:
    rows = []
    for name, values in race.rows.items():
        earlier = race.baseline.get(name, [])
        gains = [figure(round(old / new, 2)) for old, new in zip(earlier, values) if new]
        rows.append([name, *map(figure, values), *([" / ".join(gains)] if race.baseline else [])])
    print(f"### {race.title}\n")
    print_table(["", *race.columns, *(["baseline over this"] if race.baseline else [])], rows)


def speed_chart(races: list[Race], operation: str, call: str) -> str:
    shown = {"table 1%": "table", "chain 1%": "chain", "fixed 1%": "fixed"}
    shown |= {"Boost fixed": "Boost fixed", "libbloom chain": "libbloom chain"}
    curves: chart.Curves = defaultdict(list)
    for race in races:
        size = re.match(r"(\d+) keys, in ns", race.title)
        for name, label in shown.items():
            values = race.rows.get(f"{name}, {call}") or race.rows.get(f"{name}, single")
            if size and values:
                curves[label].append((int(size[1]), values[race.columns.index(operation)]))
    calls = "in batches" if call == "batch" else "one key a call"
    title = f"Nanoseconds a key to {operation}, {calls}, at a rate of 1%"
    return chart.lines(title, curves, [3, 10, 30, 100, 300, 1000], logarithmic=True)


def stage_chart(rows: Rows) -> str:
    stages = []
    for index, row in enumerate(rows):
        count, capacity, bits, target = (float(cell) for cell in row)
        label = f"stage {index}: {capacity:,.0f} keys"
        note = f"{bits / 8192:.1f} KiB, target {target:.3%}"
        stages.append(chart.Bar(label, bits, note, count / capacity))
    return chart.bars("A chain's stages after 100,000 keys (n 1000, epsilon 1%)", stages)


def curves_of(rows: Rows, least_keys: int, scale: float) -> chart.Curves:
    curves: chart.Curves = defaultdict(list)
    for name, keys, value in rows:
        if float(keys) >= least_keys:
            curves[name].append((float(keys), float(value) * scale))
    return curves


def draw_charts(races: list[Race], rows: dict[str, Rows]) -> dict[str, str]:
    charts = {}
    if sum({"table 1%, batch", "table 1%, single"} <= race.rows.keys() for race in races) > 1:
        charts["add"] = speed_chart(races, "add", "batch")
        charts["miss"] = speed_chart(races, "miss", "single")
    if rows["rate"]:
        title = "False positives in percent, as measured (n 1000, epsilon 1%)"
        charts["rate"] = chart.lines(title, curves_of(rows["rate"], 100, 100), [0, 0.5, 1, 1.5])
        title = "Bits a key at a rate of 1%; the fixed filters are told each size"
        charts["bits"] = chart.lines(title, curves_of(rows["bits"], 10000, 1), [0, 15, 30, 45])
        charts["stages"] = stage_chart(rows["stage"])
    return charts


def main() -> None:
    races: list[Race] = []
    rows: dict[str, Rows] = defaultdict(list)
    for line in Path(sys.argv[1]).read_text().splitlines():
        kind, *cells = line.split("\t")
        if kind == "race":
            races.append(Race(cells[0], cells[1:]))
        elif kind in ("row", "baseline"):
            values = [float(cell) for cell in cells[1:]][: len(races[-1].columns)]
            (races[-1].rows if kind == "row" else races[-1].baseline)[cells[0]] = values
        else:
            rows[kind].append(cells)
    for (kernel,) in rows["kernel"]:
        print(f"The default kernel is {kernel}.\n")
    for race in races:
        if race.rows:
            print_race(race)
    for name, picture in draw_charts(races, rows).items():
        Path(sys.argv[2], f"{name}.svg").write_text(picture)


if __name__ == "__main__":
    main()
