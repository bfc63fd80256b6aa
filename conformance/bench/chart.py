"""Draws Oriel's speed over the best stock stack as one SVG chart."""

import math
from dataclasses import dataclass
from html import escape

import results
from results import Row, ratio_cell

LABELS, PANEL, GAP, TOP, ROW = 96, 150, 14, 84, 19  # the chart's measures, in pixels
LEAST, MOST = 0.1, 100.0  # the ratios at the two ends of a panel
AHEAD, BEHIND = "#2a6fbb", "#c8551b"


@dataclass
class Series:
    """The rows of one window kind in one file, by case."""

    source: str
    memory: str
    rows: dict[str, Row]

    def mean(self, group: str = "basic", host: str | None = None) -> str:
        return ratio_cell(results.mean_of(results.ratios_of(self.rows.values(), host), group))


def cases_of(series: list[Series]) -> list[str]:
    return [case for case in results.CASES if any(case in one.rows for one in series)]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw_panel(one: Series, cases: list[str], left: int) -> list[str]:
    def place(ratio: float) -> float:
        return left + PANEL * math.log(min(max(ratio, LEAST), MOST) / LEAST, MOST / LEAST)

    bottom = TOP + ROW * len(cases)
    parts = [
        text(left, TOP - 26, one.memory, 'font-weight="bold"'),
        text(left, TOP - 11, f"{one.source}, mean {one.mean()}x", 'fill="#555"'),
    ]
    for tick in (1, 10):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{place(tick):.0f} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(text(place(tick), bottom + 14, f"{tick}x", 'text-anchor="middle"'))
    for index, case in enumerate(cases):
        ratio, y = one.rows[case].over_best() if case in one.rows else None, TOP + ROW * index + 3
        if ratio is None:
            continue
        start, end = sorted([place(1), place(ratio)])
        ahead = ratio >= 1
        parts.append(
            f'<rect x="{start:.1f}" y="{y}" width="{max(end - start, 1):.1f}" '
            f'height="{ROW - 6}" fill="{AHEAD if ahead else BEHIND}"/>'
        )
        anchor = f'text-anchor="{"end" if ahead else "start"}"'
        parts.append(text(place(1) + (-4 if ahead else 4), y + 11, ratio_cell(ratio), anchor))
    return parts


def draw_chart(series: list[Series]) -> str:
    cases = cases_of(series)
    width = max(LABELS + len(series) * (PANEL + GAP), 620)
    height = TOP + ROW * len(cases) + 24
    title = "Oriel's speed over the best stock MPI of each row"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="11" role="img">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(8, 20, title, 'font-size="15" font-weight="bold"'),
        text(8, 36, f"Logarithmic; bars stop at {MOST:.0f}x. Means are of the basic cases."),
    ]
    parts += [text(8, TOP + ROW * index + 14, case) for index, case in enumerate(cases)]
    for index, one in enumerate(series):
        parts += draw_panel(one, cases, LABELS + index * (PANEL + GAP))
    return "\n".join([*parts, "</svg>\n"])
