"""Turns saved output of `bench compare` into Markdown tables and one SVG chart.

The tables compare Oriel with each host alone, with the best stock stack, and with the hardware.
The last lists the rows in which Oriel is slower than a stock stack.
"""

import argparse
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import results
from chart import Series, cases_of, draw_chart
from jobs import Commands
from results import GROUPS, LIMIT, Row, ratio_cell, time_cell


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns hold words, and the rest numbers."""
    rule = ["---" if column < labels else "---:" for column in range(len(headings))]
    for row in [headings, rule, *rows]:
        print("|", " | ".join(cell.replace("|", "\\|") for cell in row), "|")
    print(flush=True)


def read_series(path: Path) -> list[Series]:
    series: dict[str, Series] = {}
    for row in results.read_rows(path):
        series.setdefault(row.memory, Series(path.stem, row.memory, {})).rows[row.case] = row
    return list(series.values())


def print_hosts(series: list[Series]) -> None:
    """The basic cases' mean for each window kind, then each other group's over all kinds."""
    rows = [row for one in series for row in one.rows.values()]
    groups = [g for g in GROUPS if g != "basic" and any(row.case in GROUPS[g] for row in rows)]
    table = []
    for host in rows[0].hosts():
        if ratios := results.ratios_of(rows, host):
            worst, where = min(ratios, key=lambda pair: pair[0])
            cells = [one.mean("basic", host) for one in series]
            cells += [ratio_cell(results.mean_of(ratios, group)) for group in groups]
            table.append([host, *cells, f"{ratio_cell(worst)} ({where.memory} {where.case})"])
    if table:
        print(f"{series[0].source}: Oriel's speed over the same host without it\n")
        print_table(["host", *(one.memory for one in series), *groups, "worst row"], table)


def print_best(series: list[Series]) -> None:
    def cell(row: Row | None) -> str:
        if row is None:
            return "-"
        ratio = row.over_best()
        return time_cell(row.oriel()) + (f" ({ratio_cell(ratio)}x)" if ratio else "")

    rows = []
    for group, members in GROUPS.items():
        cases = [case for case in cases_of(series) if case in members]
        rows += [[case, *(cell(one.rows.get(case)) for one in series)] for case in cases]
        if cases:
            rows.append([f"**mean, {group}**", *(f"**{one.mean(group)}**" for one in series)])
    print(f"{series[0].source}: Oriel's nanoseconds, and its speed over the best peer's\n")
    print_table(["case", *(one.memory for one in series)], rows)


def print_hardware(one: Series) -> None:
    rows = [
        [case, time_cell(limit), time_cell(row.oriel()), ratio_cell(limit / row.oriel())]
        for case, row in one.rows.items()
        if (limit := row.times.get(LIMIT))
    ]
    if rows:
        print(f"{one.source}: against the hardware, on an allocated window\n")
        print_table(["case", "hardware, ns", "Oriel, ns", "Oriel's share of that speed"], rows)


def worst_ratio(row: Row) -> float:
    """Against any host alone, or the best stock stack."""
    ratios = [row.over_own(host) for host in row.hosts()]
    ratios += [row.over_best()] if row.best_peer() != LIMIT else []
    return min((ratio for ratio in ratios if ratio is not None), default=math.inf)


def describe_losses(rows: list[Row], below: float) -> list[str]:
    """The worst of these rows for each host that is faster alone, and against the best peer."""
    own = {
        host: min((ratio for ratio, _ in results.ratios_of(rows, host)), default=below)
        for host in rows[0].hosts()
    }
    hosts = ", ".join(f"{host} {ratio_cell(ratio)}" for host, ratio in own.items() if ratio < below)
    ratio, row = min(results.ratios_of(rows), key=lambda pair: pair[0], default=(below, rows[0]))
    return [hosts or "-", f"{row.best_peer()} {ratio_cell(ratio)}" if ratio < below else "-"]


def print_losses(files: list[list[Series]], below: float) -> None:
    """One line for each case of each file, whatever the kinds of window."""
    table = []
    for series in files:
        for case in cases_of(series):
            rows = [one.rows[case] for one in series if case in one.rows]
            if slower := [row for row in rows if worst_ratio(row) < below]:
                kinds = ", ".join(row.memory for row in slower)
                kinds = "all" if len(slower) == len(rows) > 1 else kinds
                table.append([series[0].source, case, kinds, *describe_losses(slower, below)])
    worst = [worst_ratio(row) for series in files for one in series for row in one.rows.values()]
    print(
        f"Where Oriel is slower: {sum(ratio < below for ratio in worst)} of {len(worst)} rows are "
        f"under {below:g}, and {sum(below <= ratio < 1 for ratio in worst)} more under 1\n"
    )
    if table:
        headings = ["run", "case", "windows", "worst over the same host", "over the best peer"]
        print_table(headings, table, labels=len(headings))


def show(args: argparse.Namespace, _scratch: Path) -> None:
    files = [read_series(path) for path in args.results]
    everything = [one for series in files for one in series]
    for series in files:
        print_hosts(series)
    for series in files:
        print_best(series)
    for one in everything:
        if one.memory == "allocate":
            print_hardware(one)
    print_losses(files, args.below)
    if args.chart:
        args.chart.write_text(draw_chart(everything))


def add_command(commands: Commands) -> None:
    parser = commands.add_parser(
        "show", help="Markdown and a chart from compare's output", description=__doc__
    )
    parser.set_defaults(command=show)
    add = parser.add_argument
    add("results", nargs="+", type=Path, help="each is labelled by its name")
    add("--chart", type=Path, metavar="SVG", help="where to draw the chart")
    add("--below", type=float, default=0.9, help="list the rows under this ratio (%(default)s)")
