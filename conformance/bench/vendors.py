"""Runs the RMA benchmarks that come with two hosts, in turn without and with Oriel.

MVAPICH brings the OSU micro-benchmarks, and Intel MPI brings IMB-RMA. Each keeps its default
window and synchronization, and is given only sizes and fewer iterations. A cell is Oriel's speed
over the same host without it, from the fastest round of each. The programs print latencies in
steps of 0.01 microseconds, so a ratio is coarse where Oriel takes only a few of those.
"""

import argparse
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jobs
import journal
from jobs import BenchError, Stack
from journal import FAILED, Journal
from present import print_table
from results import geometric_mean, ratio_cell, speed

SIZES = [8, 64, 512, 4 << 10, 32 << 10, 256 << 10, 1 << 20]
WORD = 8  # the column of the atomics, which take no size and move at most this many bytes
RESOLUTION = 0.01  # microseconds
JOB_SECONDS = 90
OSU_ATOMICS = ["fop_latency", "cas_latency"]
OSU_LATENCIES = ["put_latency", "get_latency", "acc_latency", "get_acc_latency"]
OSU_BANDWIDTHS = ["put_bw", "get_bw", "put_bibw"]
# All but Truly_passive_put, in which the target computes for a second at every size.
IMB = [
    *("Unidir_put", "Bidir_put", "Unidir_get", "Bidir_get", "Put_local", "Put_all_local"),
    *("One_put_all", "All_put_all", "One_get_all", "All_get_all", "Exchange_put", "Exchange_get"),
    *("Accumulate", "Get_accumulate", "Fetch_and_op", "Compare_and_swap"),
]

Times = dict[str, float]  # microseconds by "BENCHMARK BYTES"


@dataclass
class Program:
    name: str
    host: str
    words: list[str]
    read: Callable[[str], Times]


def read_osu(name: str, output: str) -> Times:
    times = {}
    for size, figure in re.findall(r"^(\d+) +([\d.]+)\s*$", output, re.M):
        value = max(float(figure), RESOLUTION)
        is_rate = "Bandwidth" in output  # in MB/s, which is bytes in a microsecond
        times[f"{name} {max(int(size), WORD)}"] = int(size) / value if is_rate else value
    return times


def read_imb(output: str) -> Times:
    """Where a table has a time for each of several ranks, the longest counts."""
    times = {}
    for table in output.split("# Benchmarking ")[1:]:
        name = table.split()[0] + (", aggregate" if "MODE: AGGREGATE" in table else "")
        column = 3 if "t_max" in table else 2
        for line in re.findall(r"^ +[1-9]\d*(?: +[\d.]+){3,}", table, re.M):
            cells = line.split()
            times[f"{name} {max(int(cells[0]), WORD)}"] = max(float(cells[column]), RESOLUTION)
    return times


def prefix_of(host: str) -> Path:
    return Path(jobs.run([jobs.MPIHOST, "library", host]).strip()).parent.parent


def osu_programs(nodes: int, sizes: list[int]) -> list[Program]:
    folder = prefix_of("mvapich") / "libexec/osu-micro-benchmarks/mpi/one-sided"
    span = ["-m", f"{min(sizes)}:{max(sizes)}"]
    # Iterations up to 8 KiB, and beyond. One iteration of a bandwidth test is 64 transfers.
    latency = ["-i", f"8192:{5000 if nodes == 1 else 300}:30", "-x", "8192:100:5"]
    bandwidth = ["-i", f"8192:{100 if nodes == 1 else 20}:4", "-x", "8192:5:1"]
    options = dict.fromkeys(OSU_LATENCIES, span + latency)
    options |= dict.fromkeys(OSU_BANDWIDTHS, span + bandwidth) | dict.fromkeys(OSU_ATOMICS, latency)
    return [
        Program(name, "mvapich", [str(folder / name), *words], partial(read_osu, name))
        for name, words in ((f"osu_{test}", words) for test, words in options.items())
    ]


def imb_program(nodes: int, sizes: list[int], scratch: Path) -> Program:
    lengths = scratch / "lengths"
    lengths.write_text("".join(f"{size}\n" for size in sizes))
    # At most this many transfers and MiB for a size, and 100 transfers if each is completed alone.
    limits = f"{1000 if nodes == 1 else 300},16,100"
    words = [str(prefix_of("impi") / "bin/IMB-RMA"), "-msglen", str(lengths), "-iter", limits]
    return Program("IMB-RMA", "impi", words + IMB, read_imb)


def run_program(program: Program, stack: Stack, log: Journal) -> None:
    """Besides the rows, the journal gets the program's name, to say that this round has run."""
    command = [*stack.command(JOB_SECONDS), *program.words]
    job = subprocess.run(command, capture_output=True, text=True, errors="replace")
    times = program.read(job.stdout)
    log.add(stack.label(), times | {program.name: 0 if times and not job.returncode else FAILED})


def size_name(size: int) -> str:
    unit, name = next((u, n) for u, n in [(1 << 20, "MiB"), (1024, "KiB"), (1, "B")] if size >= u)
    return f"{size // unit} {name}"


def collect(log: Journal, stacks: list[tuple[Stack, Stack]]) -> dict[tuple[str, int], float]:
    """Oriel's speed by benchmark and size, in every row that the stock host finished."""
    ratios = {}
    for stock, oriel in stacks:
        for row in [row for label, row in log.times if label == stock.label()]:
            name, _, size = row.rpartition(" ")
            if not size.isdigit():  # a whole program's verdict, or another command's row
                continue
            ratio = speed(log.fastest(stock.label(), row), log.fastest(oriel.label(), row))
            ratios[name, int(size)] = ratio or 0
    return ratios


def print_ratios(ratios: dict[tuple[str, int], float], sizes: list[int], below: float) -> None:
    names = dict.fromkeys(name for name, _ in ratios)
    rows = [[name, *(ratio_cell(ratios.get((name, size))) for size in sizes)] for name in names]
    print_table(["Oriel's speed over the host's", *map(size_name, sizes)], rows)
    suites = {
        "OSU on mvapich": [row for row in ratios if row[0].startswith("osu_")],
        "IMB on impi": [row for row in ratios if not row[0].startswith("osu_")],
        "both": list(ratios),
    }
    rows = []
    for suite, keys in suites.items():
        if keys:
            worst = min(keys, key=lambda key: ratios[key])
            mean = ratio_cell(geometric_mean([ratios[key] for key in keys]))
            slower = sum(ratios[key] < below for key in keys)
            where = f"{ratio_cell(ratios[worst])} ({worst[0]}, {size_name(worst[1])})"
            rows.append([suite, str(len(keys)), mean, str(slower), where])
    print_table(["suite", "rows", "geometric mean", f"under {below}", "worst"], rows)


def print_losses(log: Journal, stacks: list[tuple[Stack, Stack]], slower: list[str]) -> None:
    rows = [
        [row, *(f"{log.fastest(stack.label(), row):.2f}".replace("inf", "fails") for stack in pair)]
        for pair in stacks
        for row in slower
        if log.times.get((pair[0].label(), row))
    ]
    if rows:
        print_table(["slower, and its bytes", "the host's µs", "Oriel's µs"], rows)


def vendors(args: argparse.Namespace, scratch: Path) -> int:
    jobs.require_hosts(args.on)
    log, launcher = Journal(args.journal), [jobs.find_launcher(args.oriel)]
    sizes = sorted(set(args.sizes))
    stacks = {
        host: (Stack(host, nodes=args.nodes), Stack(host, args.set, launcher, args.nodes))
        for host in args.on
    }
    programs = osu_programs(args.nodes, sizes) if "mvapich" in stacks else []
    programs += [imb_program(args.nodes, sizes, scratch)] if "impi" in stacks else []
    runs = [(program, stack) for program in programs for stack in stacks[program.host]]
    for number in range(1, args.repeat + 1):
        for program, stack in runs:
            if log.is_due(stack.label(), program.name, number):
                run_program(program, stack, log)

    pairs = list(stacks.values())
    ratios = {key: ratio for key, ratio in collect(log, pairs).items() if key[1] in sizes}
    if not ratios:
        raise BenchError("no stock host finished any benchmark")
    print_ratios(ratios, sizes, args.below)
    slower = sorted((key for key in ratios if ratios[key] < args.below), key=lambda k: ratios[k])
    print_losses(log, pairs, [f"{name} {size}" for name, size in slower])
    failed = [(p, stack) for p, stack in runs if log.fastest(stack.label(), p.name) == FAILED]
    for program, stack in failed:
        print(f"{program.name} failed on {stack.label()}")
    return int(any(stack.launcher for _, stack in failed))


def add_command(commands: jobs.Commands) -> None:
    parser = commands.add_parser(
        "vendors", help="OSU's and Intel's benchmarks, without and with Oriel", description=__doc__
    )
    parser.set_defaults(command=vendors)
    jobs.add_common_options(parser, repeat=3)
    journal.add_option(parser)
    add = parser.add_argument
    hosts, powers = ["mvapich", "impi"], [1 << power for power in range(3, 23)]
    add("--on", nargs="+", default=hosts, choices=hosts)
    add("--set", nargs="+", default=[], metavar="NAME=VALUE", help="variables for Oriel's jobs")
    add("--nodes", type=int, default=1, choices=[1, 2])
    add("--sizes", nargs="+", type=int, default=SIZES, choices=powers, metavar="BYTES")
    add("--below", type=float, default=0.9, help="list the rows under this ratio (%(default)s)")
