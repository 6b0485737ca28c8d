#!/usr/bin/env python3
"""Turns the benchmarks' rows into Markdown tables and SVG charts.

Usage: report.py ROWS FOLDER. The tables are printed, and the charts go in FOLDER.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import chart

Rows = list[list[str]]
OPERATIONS = ("add", "miss", "hit")
BASELINE = ("libbloom chain", "single")


@dataclass
class Speed:
    best: list[float]
    worst: list[float]
    rate: float
    bits: float


Field = dict[tuple[str, str], Speed]


def print_table(head: list[str], rows: Rows) -> None:
    widths = [max(len(cell) for cell in column) for column in zip(head, *rows)]
    for row in [head, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print()


def spread(best: list[float], worst: list[float]) -> str:
    return f"{max(high / low - 1 for low, high in zip(best, worst)):.0%}"


def read_fields(rows: Rows) -> dict[tuple[int, int], Field]:
    fields: dict[tuple[int, int], Field] = defaultdict(dict)
    for keys, length, name, call, *cells in rows:
        values = [float(cell) for cell in cells]
        fields[int(keys), int(length)][name, call] = Speed(values[:3], values[3:6], *values[6:])
    return fields


def print_field(field: Field) -> None:
    rows = []
    for (name, call), speed in field.items():
        baseline = field[BASELINE].best if BASELINE in field else []
        gains = " / ".join(f"{theirs / ours:.1f}" for theirs, ours in zip(baseline, speed.best))
        times = [f"{time:.1f}" for time in speed.best]
        costs = [f"{speed.rate:.2%}" if speed.rate else "0", f"{speed.bits:.1f}"]
        rows.append([name, call, *times, spread(speed.best, speed.worst), *costs, gains])
    print_table(["filter", "call", *OPERATIONS, "spread", "rate", "bits", "times the chain"], rows)


def speed_chart(keys: int, field: Field, kernel: str) -> str:
    shown = [
        ((kernel, "batch"), "scalebloom, batch", chart.STRONG),
        ((kernel, "single"), "scalebloom, single", chart.MILD),
        (BASELINE, "libbloom chain", chart.PLAIN),
    ]
    groups = {
        operation: [
            chart.Bar(label, field[entry].best[i], f"{field[entry].best[i]:.0f} ns", colour)
            for entry, label, colour in shown
            if entry in field
        ]
        for i, operation in enumerate(OPERATIONS)
    }
    return chart.bars(f"Time a key, growing from 1,000 to {keys:,} keys ({kernel})", groups, 490)


def stage_chart(rows: Rows) -> str:
    stages = []
    for index, row in enumerate(rows):
        count, capacity, bits, target = (float(cell) for cell in row)
        label = f"stage {index}: {capacity:,.0f} keys"
        note = f"{bits / 8192:.1f} KiB, target {target:.3%}"
        stages.append(chart.Bar(label, bits, note, chart.STRONG, count / capacity))
    return chart.bars("The stages after 100,000 keys (n 1000, epsilon 1%)", {"": stages}, 380)


def rate_chart(rows: Rows) -> str:
    curves: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for name, keys, rate in rows:
        curves[name].append((float(keys), float(rate)))
    return chart.rate_curves("Measured false-positive rate (n 1000, epsilon 1%)", curves, 0.01)


def main() -> None:
    rows: dict[str, Rows] = defaultdict(list)
    for line in Path(sys.argv[1]).read_text().splitlines():
        kind, *cells = line.split("\t")
        rows[kind].append(cells)
    charts = {}
    for (kernel,) in rows["kernel"]:
        print(f"The default kernel is {kernel}. Times are nanoseconds a key.\n")
        for (keys, length), field in read_fields(rows["speed"]).items():
            print(f"### {keys:,} keys of {length} bytes\n")
            print_field(field)
            if keys <= 1_000_000 and length == 14:
                charts["speed"] = speed_chart(keys, field, kernel)
    if rows["figure"]:
        figures = [
            [name, f"{best} {unit}", spread([float(best)], [float(worst)])]
            for name, best, worst, unit in rows["figure"]
        ]
        print_table(["figure", "best", "spread"], figures)
    if rows["rate"]:
        charts.update(rate=rate_chart(rows["rate"]), stages=stage_chart(rows["stage"]))
    for name, picture in charts.items():
        Path(sys.argv[2], f"{name}.svg").write_text(picture)


if __name__ == "__main__":
    main()
