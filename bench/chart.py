"""Bar and line charts as SVG."""

import math
from dataclasses import dataclass
from html import escape

WIDTH = 760
INK = "#222"
# Ours are solid and strong, and the peers dashed and grey.
STYLES = {
    "table": 'stroke="#c8501e"',
    "chain": 'stroke="#1f5fa8"',
    "fixed": 'stroke="#2e8b57"',
    "Boost": 'stroke="#555" stroke-dasharray="6 3"',
    "libbloom": 'stroke="#999" stroke-dasharray="2 3"',
}

Curves = dict[str, list[tuple[float, float]]]


@dataclass
class Bar:
    label: str
    length: float
    note: str
    filled: float


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, style: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="15" {style}/>'


def page(title: str, height: float, parts: list[str]) -> str:
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0f}"'
        f' width="{WIDTH}" font-family="sans-serif" font-size="12" fill="{INK}">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(16, 26, title, 'font-size="15" font-weight="bold"'),
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


def bars(title: str, rows: list[Bar]) -> str:
    left, longest, colour = 200, 380, "#1f5fa8"
    scale = longest / max(bar.length for bar in rows)
    parts, y = [], 44.0
    for bar in rows:
        width = bar.length * scale
        parts += [
            text(left - 8, y + 12, bar.label, 'text-anchor="end"'),
            box(left, y, width, f'fill="none" stroke="{colour}"'),
            box(left, y, width * bar.filled, f'fill="{colour}"'),
            text(left + width + 6, y + 12, bar.note),
        ]
        y += 20
    return page(title, y + 12, parts)


def lines(title: str, curves: Curves, marks: list[float], logarithmic: bool = False) -> str:
    """Values against keys. A curve ends where it leaves the marks, and is named at its end."""
    left, right, top, bottom = 56, WIDTH - 130, 48, 280
    powers = [math.log10(keys) for points in curves.values() for keys, _ in points]
    low, high = round(min(powers)), round(max(powers))

    def x_of(keys: float) -> float:
        return left + (math.log10(keys) - low) / (high - low) * (right - left)

    def y_of(value: float) -> float:
        at, first, last = (math.log(v) if logarithmic else v for v in (value, marks[0], marks[-1]))
        return bottom - min((at - first) / (last - first), 1) * (bottom - top)

    parts = [text((left + right) / 2, bottom + 40, "keys", 'text-anchor="middle"')]
    for power in range(low, high + 1):
        parts.append(text(x_of(10**power), bottom + 20, f"{10**power:,}", 'text-anchor="middle"'))
    for mark in marks:
        parts.append(f'<path d="M{left} {y_of(mark):.0f}H{right}" stroke="#ddd"/>')
        parts.append(text(left - 8, y_of(mark) + 4, f"{mark:g}", 'text-anchor="end"'))
    ends = []
    for name, points in curves.items():
        shown = points[: sum(value < marks[-1] for _, value in points) + 1]
        path = " ".join(f"{x_of(keys):.1f},{y_of(value):.1f}" for keys, value in shown)
        style = STYLES[name.split()[0]]
        parts.append(f'<polyline points="{path}" fill="none" {style} stroke-width="2"/>')
        ends.append((y_of(shown[-1][1]) + 4, x_of(shown[-1][0]) + 8, name))
    taken = 0.0
    for y, x, name in sorted(ends):
        taken = max(y, taken + 13)
        parts.append(text(x, taken, name))
    return page(title, bottom + 54, parts)
