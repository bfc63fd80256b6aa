"""Turns saved output of `bench compare` into Markdown tables and one SVG chart."""

import argparse
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import compare
from jobs import BenchError, Commands

LABELS, PANEL, GAP, TOP, ROW = 96, 150, 14, 84, 19  # the chart's measures, in pixels
LEAST, MOST = 0.1, 100.0  # the ratios at the two ends of a panel
AHEAD, BEHIND = "#2a6fbb", "#c8551b"


@dataclass
class Row:
    peer: str  # the fastest stock stack
    best: str
    oriel: str  # its slowest host
    ratio: float | None


@dataclass
class Series:
    """The rows of one window kind in one file."""

    source: str
    memory: str
    rows: dict[str, Row] = field(default_factory=dict)

    def mean(self) -> str:
        ratios = {case: row.ratio for case, row in self.rows.items() if row.ratio is not None}
        return f"{compare.geometric_mean(compare.counted(ratios)):.2f}" if ratios else "-"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns hold words, and the rest numbers."""
    rule = ["---" if column < labels else "---:" for column in range(len(headings))]
    for row in [headings, rule, *rows]:
        print("|", " | ".join(cell.replace("|", "\\|") for cell in row), "|")
    print(flush=True)


def read_row(cells: dict[str, str]) -> Row:
    def time(text: str) -> float:
        return math.inf if text == "fails" else float(text)

    ours = [text for name, text in cells.items() if name.startswith("oriel/")]
    best, oriel = cells["best"], max(ours, key=time)
    if best == "fails":
        return Row("-", best, oriel, None)
    peers = (name for name, text in cells.items() if text == best and "oriel/" not in name)
    return Row(next(peers), best, oriel, time(best) / time(oriel))


def read_series(path: Path) -> list[Series]:
    lines = [line.split("\t") for line in path.read_text(errors="replace").splitlines()]
    lines = [line for line in lines if len(line) > 2]
    series: dict[str, Series] = {}
    try:
        for line in lines[1:]:
            cells = dict(zip(lines[0], line, strict=False))
            one = series.setdefault(cells["memory"], Series(path.stem, cells["memory"]))
            one.rows[cells["case"]] = read_row(cells)
    except (KeyError, ValueError, StopIteration, ZeroDivisionError):
        series = {}
    if not series:
        raise BenchError(f"{path} is not the output of bench compare")
    return list(series.values())


def ratio_cell(row: Row | None) -> str:
    if row is None or row.ratio is None:
        return "-"
    if row.ratio == 0:
        return "fails"
    return f"{row.ratio:.0f}" if row.ratio >= 100 else f"{row.ratio:.2f}"


def cases_of(series: list[Series]) -> list[str]:
    return [case for case in compare.CASES if any(case in one.rows for one in series)]


def print_summary(series: list[Series]) -> None:
    def cell(row: Row | None) -> str:
        return f"{row.oriel} ({ratio_cell(row)}x)".replace(" (-x)", "") if row else "-"

    print(f"{series[0].source}: Oriel's nanoseconds, and its speed over the best peer's\n")
    rows = [[case, *(cell(one.rows.get(case)) for one in series)] for case in cases_of(series)]
    rows.append(["geometric mean", *(f"{one.mean()}x" for one in series)])
    print_table(["case", *(one.memory for one in series)], rows)


def print_losses(series: list[Series]) -> None:
    losses = [
        [one.source, one.memory, case, row.peer, row.best, row.oriel, ratio_cell(row)]
        for one in series
        for case, row in one.rows.items()
        if row.ratio is not None and row.ratio < 1
    ]
    if losses:
        print("Where Oriel loses\n")
        headings = ["run", "memory", "case", "best peer", "its ns", "Oriel's ns", "x best"]
        print_table(headings, losses, labels=4)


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
        row, y = one.rows.get(case), TOP + ROW * index + 3
        if row is None or row.ratio is None:
            continue
        start, end = sorted([place(1), place(row.ratio)])
        ahead = row.ratio >= 1
        parts.append(
            f'<rect x="{start:.1f}" y="{y}" width="{max(end - start, 1):.1f}" '
            f'height="{ROW - 6}" fill="{AHEAD if ahead else BEHIND}"/>'
        )
        anchor = f'text-anchor="{"end" if ahead else "start"}"'
        parts.append(text(place(1) + (-4 if ahead else 4), y + 11, ratio_cell(row), anchor))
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
        text(8, 36, f"Logarithmic; bars stop at {MOST:.0f}x. Means leave out busy-fadd."),
    ]
    parts += [text(8, TOP + ROW * index + 14, case) for index, case in enumerate(cases)]
    for index, one in enumerate(series):
        parts += draw_panel(one, cases, LABELS + index * (PANEL + GAP))
    return "\n".join([*parts, "</svg>\n"])


def show(args: argparse.Namespace, _scratch: Path) -> None:
    files = [read_series(path) for path in args.results]
    everything = [one for series in files for one in series]
    for series in files:
        print_summary(series)
    print_losses(everything)
    if args.chart:
        args.chart.write_text(draw_chart(everything))


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "show", help="Markdown and a chart from compare's output", description=__doc__
    )
    parser.set_defaults(command=show)
    parser.add_argument("results", nargs="+", type=Path, help="each is labelled by its name")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="where to draw the chart")
