"""Runs rmabench and groupbench on every MPI stack, with and without Oriel, side by side.

Each row is one window kind and one case, in nanoseconds, from the fastest round. "best" is the
fastest stock result of any host in any of its settings; "x best" is that time over Oriel's on its
slowest host, so above 1 Oriel is ahead. "limit" is bare instructions on shared memory (limit.c).
The last lines give the means against each host alone, as its user would compare, and against the
best peer. Each group of cases has its own mean. That of "basic" leaves out busy-fadd, where a stock
stack's time only says how long the target stayed away. A row that fails is not run again.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import jobs
import journal
import results
from jobs import HERE, BenchError, Stack
from journal import FAILED, Journal
from results import CASES, GROUPS, LIMIT, MEMORIES, ORIEL, PEERS, Ratios, Row, ratio_cell

LIMIT_CASES = re.findall(r'^    report\("([a-z0-9-]+)", ', (HERE / "limit.c").read_text(), re.M)
JOB_SECONDS = 120
BARREN_JOBS = 3  # after this many in a row that finish no case, the kind of window is given up


def memory_of(row: str) -> str:
    """Here a row is named "MEMORY CASE"."""
    return row.split()[0]


def run_job(command: list[str], rows: list[str]) -> dict[str, float]:
    words = []
    for memory, group in groupby(rows, memory_of):
        words += [memory, *(row.split()[1] for row in group)]
    job = subprocess.run(command + words, capture_output=True, text=True, errors="replace")
    lines = re.findall(r"^(\S+)\t(\S+)\t([\d.]+|WRONG)$", job.stdout, re.M)
    return {f"{m} {case}": FAILED if text == "WRONG" else float(text) for m, case, text in lines}


def measure(command: list[str], rows: list[str]) -> Iterator[dict[str, float]]:
    """Runs the rows in one job, and starts again after the row that a job dies in.

    A job may die of the windows that it made before, so each kind is tried first in a job before
    any of its rows is blamed.
    """
    barren = 0
    while rows:
        times = run_job(command, rows)
        first = memory_of(rows[0])
        rows = [row for row in rows if row not in times]
        barren = 0 if times else barren + 1
        lost = [row for row in rows[:1] if memory_of(row) == first]
        if barren == BARREN_JOBS:
            lost, barren = [row for row in rows if memory_of(row) == memory_of(rows[0])], 0
        rows = rows[len(lost) :]
        yield times | dict.fromkeys(lost, FAILED)


class Run:
    """The rounds of one comparison."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.journal = Journal(args.journal)
        self.stacks = choose_stacks(args)
        self.has_limit = args.limit or (args.nodes == 1 and not args.own)
        named = [case for word in args.cases for case in GROUPS.get(word, [word])]
        cases = [c for c in CASES if c in named and (c in LIMIT_CASES or not args.limit)]
        self.rows = [
            (memory, case)
            for memory in dict.fromkeys(args.memory)
            for case in cases
            if case != "attach-detach" or "dynamic" in memory
        ]
        if not self.rows:
            raise BenchError("none of these cases runs on these kinds of window")

    def stack_for(self, column: str, case: str) -> Stack:
        return replace(self.stacks[column], ranks=self.args.ranks if case in GROUPS["ranks"] else 2)

    def run_column(self, column: str, program: str, number: int) -> None:
        cases = [case for group in results.read_groups(program).values() for case in group]
        stack = self.stack_for(column, cases[0])
        rows = [f"{memory} {case}" for memory, case in self.rows if case in cases]
        if not (rows := [row for row in rows if self.journal.is_due(stack.label(), row, number)]):
            return
        patient = replace(stack, settings=[*stack.settings, f"BENCH_PATIENCE={self.args.patience}"])
        command = [*patient.command(JOB_SECONDS), jobs.build(program, stack.host, self.scratch)]
        for times in measure(command, rows):
            self.journal.add(stack.label(), times)

    def run_limit(self, number: int) -> None:
        if not self.journal.is_due(LIMIT, f"{LIMIT} {LIMIT_CASES[0]}", number):
            return
        program = self.scratch / "limit"
        if not program.exists():
            jobs.run(["gcc", "-O3", "-march=native", HERE / "limit.c", "-o", program])
        lock = f"{tempfile.gettempdir()}/mpihost.lock"
        self.journal.add(LIMIT, run_job(["flock", lock, "taskset", "-c", "0", str(program)], []))

    def run_round(self, number: int) -> None:
        start = time.monotonic()
        for program in ("rmabench", "groupbench"):
            for column in self.stacks:
                self.run_column(column, program, number)
        if self.has_limit and any(case in LIMIT_CASES for _, case in self.rows):
            self.run_limit(number)
        print(f"bench: round {number} took {time.monotonic() - start:.0f} s", file=sys.stderr)

    def result(self, memory: str, case: str) -> Row:
        times = {
            column: self.journal.fastest(self.stack_for(column, case).label(), f"{memory} {case}")
            for column in self.stacks
        }
        if self.has_limit and case in LIMIT_CASES:
            times[LIMIT] = self.journal.fastest(LIMIT, f"{LIMIT} {case}")
        return Row(memory, case, times)


def choose_peers(args: argparse.Namespace, hosts: list[str]) -> list[str]:
    if args.limit:
        return []
    unsuited = ["ompi4-pt2pt" if args.nodes == 1 else "ompi4", "mpich5-async"]
    suited = args.peers or [name for name in PEERS if name not in unsuited]
    if args.own:
        suited = [peer for host in hosts if (peer := results.own_peer(host, suited))]
    if args.peers:
        jobs.require_hosts([PEERS[name][0] for name in suited])
    installed = jobs.installed_hosts()
    if absent := [name for name in suited if PEERS[name][0] not in installed]:
        print(f"bench: not installed, so not compared: {' '.join(absent)}", file=sys.stderr)
    if len(absent) == len(suited):
        raise BenchError("there is no peer to compare with")
    return [name for name in suited if name not in absent]


def choose_stacks(args: argparse.Namespace) -> dict[str, Stack]:
    """The columns by their headings. Oriel follows each host, so that they run close in time."""
    launcher = [jobs.find_launcher(args.oriel)]
    known = list(dict.fromkeys(host for host, _ in PEERS.values()))
    hosts = args.on or [host for host in known if host in jobs.installed_hosts()]
    jobs.require_hosts(hosts)
    stacks = {name: Stack(*PEERS[name], nodes=args.nodes) for name in choose_peers(args, hosts)}
    stacks |= {ORIEL + host: Stack(host, args.set, launcher, args.nodes) for host in hosts}
    return dict(sorted(stacks.items(), key=lambda column: column[1].host))


def summarize(against: str, ratios: Ratios) -> tuple[float, float]:
    """Prints one line. Returns the mean of the first group that has one, and the worst ratio."""
    means = {
        group: mean for group in GROUPS if (mean := results.mean_of(ratios, group)) is not None
    }
    worst, row = min(ratios, key=lambda pair: pair[0])
    listed = ", ".join(f"{group} {ratio_cell(mean)}" for group, mean in means.items())
    print(
        f"against {against}: geometric means {listed or '-'}; "
        f"{sum(ratio < 0.9 for ratio, _ in ratios)} of {len(ratios)} rows under 0.9, "
        f"worst {ratio_cell(worst)} ({row.memory} {row.case})"
    )
    return next(iter(means.values()), worst), worst


def compare(args: argparse.Namespace, scratch: Path) -> int:
    run = Run(args, scratch)
    for number in range(1, args.repeat + 1):
        run.run_round(number)
    rows = [run.result(memory, case) for memory, case in run.rows]
    results.write_rows(rows)
    if all(row.best() == FAILED for row in rows):
        raise BenchError("no peer finished any of these cases")
    own = {host: results.ratios_of(rows, host) for host in rows[0].hosts()}
    judged = [summarize(host, ratios) for host, ratios in own.items() if ratios]
    if not args.own:
        judged = [summarize("the best peer", results.ratios_of(rows))]
    return int(any(low == 0 or mean < args.need or low < args.need_each for mean, low in judged))


def add_command(commands: jobs.Commands) -> None:
    parser = commands.add_parser(
        "compare", help="time each operation against the stock stacks", description=__doc__
    )
    parser.set_defaults(command=compare)
    jobs.add_common_options(parser, repeat=3)
    journal.add_option(parser)
    add = parser.add_argument
    add("--on", nargs="+", help="hosts to run Oriel on (all that are installed)")
    add("--set", nargs="+", default=[], metavar="NAME=VALUE", help="variables for Oriel's jobs")
    add("--peers", nargs="+", choices=PEERS, help="default: all installed that suit --nodes")
    add("--memory", nargs="+", default=MEMORIES, choices=MEMORIES)
    add("--cases", nargs="+", default=CASES, choices=[*GROUPS, *CASES], help="cases, or groups")
    add("--nodes", type=int, default=1, choices=[1, 2])
    add("--ranks", type=int, default=4, choices=range(2, 65), metavar="N", help="in 'ranks' (4)")
    add("--patience", type=jobs.positive, default=4, help="seconds before a case has hung (4)")
    add("--need", type=float, default=0, help="exit 1 if the first group's mean is lower")
    add("--need-each", type=float, default=0, help="exit 1 if any row's ratio is lower")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--own", action="store_true", help="each host's only peer is itself, also for --need")
    only("--limit", action="store_true", help="the only peer is the hardware limit")
