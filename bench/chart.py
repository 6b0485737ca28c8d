"""Bar and line charts as SVG."""

import math
from dataclasses import dataclass
from html import escape

WIDTH = 760
STRONG, MILD, PLAIN, INK = "#1f5fa8", "#8fb8e3", "#b4b4b4", "#222"


@dataclass
class Bar:
    label: str
    length: float
    note: str
    colour: str
    filled: float = 1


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


def bars(title: str, groups: dict[str, list[Bar]], room: float) -> str:
    """The longest bar takes `room` pixels, and the notes follow the bars."""
    left = 200
    scale = room / max(bar.length for group in groups.values() for bar in group)
    parts, y = [], 44.0
    for name, group in groups.items():
        parts.append(text(16, y + 12, name, 'font-weight="bold"'))
        for bar in group:
            width = bar.length * scale
            parts += [
                text(left - 8, y + 12, bar.label, 'text-anchor="end"'),
                box(left, y, width, f'fill="none" stroke="{bar.colour}"'),
                box(left, y, width * bar.filled, f'fill="{bar.colour}"'),
                text(left + width + 6, y + 12, bar.note),
            ]
            y += 20
        y += 12
    return page(title, y, parts)


def rate_curves(title: str, curves: dict[str, list[tuple[float, float]]], epsilon: float) -> str:
    """Rate against keys, from 100 to 10 million keys and up to one and a half times epsilon."""
    left, right, top, bottom = 64, WIDTH - 40, 48, 280

    def x_of(keys: float) -> float:
        return left + (math.log10(keys) - 2) / 5 * (right - left)

    def y_of(rate: float) -> float:
        return bottom - min(rate / epsilon / 1.5, 1) * (bottom - top)

    parts = [text((left + right) / 2, bottom + 40, "keys added", 'text-anchor="middle"')]
    for power in range(2, 8):
        parts.append(text(x_of(10**power), bottom + 20, f"{10**power:,}", 'text-anchor="middle"'))
    for half in range(4):
        rate = epsilon * half / 2
        style = f'stroke="{INK}" stroke-dasharray="5"' if half == 2 else 'stroke="#ddd"'
        parts.append(f'<path d="M{left} {y_of(rate):.0f}H{right}" {style}/>')
        parts.append(text(left - 8, y_of(rate) + 4, f"{rate:.1%}", 'text-anchor="end"'))
    parts.append(text(right, y_of(epsilon) - 6, "epsilon", 'text-anchor="end"'))
    for (name, points), colour in zip(curves.items(), (STRONG, PLAIN)):
        shown = points[: sum(rate < 1.5 * epsilon for _, rate in points) + 1]
        path = " ".join(f"{x_of(keys):.1f},{y_of(rate):.1f}" for keys, rate in shown)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        keys, rate = shown[-1]
        parts.append(text(x_of(keys) - 8, y_of(rate) + 22, name, 'text-anchor="end"'))
    return page(title, bottom + 54, parts)
