"""Real programs, and the costs that a table of operations does not show.

Every study runs its variants in turn, round after round, and prints the medians as Markdown.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jobs
from jobs import BenchError, Stack
from present import print_table
from results import UCX

JOB_SECONDS = 300
ENERGIES = {  # of each input: its line in the output, and the value
    "water-tce.nw": ("CCSD total energy / hartree", -76.119628488),
    "water-dft.nw": ("Total DFT energy", -76.459839445),
}
NWCHEM = {"mpich4": "nwchem.mpich", "ompi4": "nwchem.openmpi"}
NWCHEM_STOCK = {  # what each stock host needs to run at all, or to run fastest, by node count
    ("mpich4", 1): ["ARMCI_USE_WIN_ALLOCATE=0"],
    ("ompi4", 1): ["OMPI_MCA_osc=sm"],
    ("ompi4", 2): UCX,
}
GROWTH = {"message": 1 << 20, "datatype": 10_000, "regions": 2_000, "windows": 100}

Figures = dict[str, float]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass
class Bench:
    host: str
    nodes: int
    launcher: str
    repeat: int
    scratch: Path

    def stock(self, *settings: str) -> Stack:
        return Stack(self.host, settings, [], self.nodes)

    def oriel(self, *settings: str, report: bool = False) -> Stack:
        return Stack(self.host, settings, [self.launcher, *["--report"] * report], self.nodes)

    def figures(self, stack: Stack, program: str, *arguments: str) -> Figures:
        """Runs a program that prints names, each followed by its number."""
        binary = jobs.build(program, self.host, self.scratch)
        output = jobs.run([*stack.command(JOB_SECONDS), binary, *arguments])
        pairs = re.findall(r"([A-Za-z][\w-]*)[\t ](-?\d[\d.e+-]*)(?=\s)", output)
        return {name: float(value) for name, value in pairs}

    def alternate(self, variants: dict[str, Callable[[], Figures]]) -> dict[str, Figures]:
        rounds = [{name: run() for name, run in variants.items()} for _ in range(self.repeat)]
        return {
            name: {key: statistics.median(one[name][key] for one in rounds) for key in first}
            for name, first in rounds[0].items()
        }

    def tabulate(self, variants: dict[str, Callable[[], Figures]]) -> dict[str, Figures]:
        results = self.alternate(variants)
        keys = sorted(next(iter(results.values())))
        rows = [[name, *(number(row[key]) for key in keys)] for name, row in results.items()]
        print_table([f"{self.host}, {self.nodes} node{'s' * (self.nodes > 1)}", *keys], rows)
        return results

    def costs(self, stack: Stack, *arguments: str) -> Callable[[], Figures]:
        return partial(self.figures, stack, "costs", *arguments)


def run_nwchem(bench: Bench, stack: Stack, deck: str = "water-tce.nw") -> Figures:
    """The time is the whole job's. It includes any wait for mpihost's lock."""
    command = [*stack.command(JOB_SECONDS), NWCHEM[bench.host], str(jobs.HERE / deck)]
    label, wanted = ENERGIES[deck]
    with tempfile.TemporaryDirectory(dir=bench.scratch) as directory:
        start = time.monotonic()
        output = jobs.run(command, Path(directory))
        seconds = time.monotonic() - start
    energy = re.search(rf"{label}\s*=\s*(\S+)", output)
    own = re.search(r"Total times\s+cpu:.*wall:\s*([\d.]+)s", output)
    if not energy or not own or abs(float(energy[1]) - wanted) > 1e-6:
        raise BenchError(f"NWChem did not find the energy {wanted}: {' '.join(command)}")
    return {"job-seconds": seconds, "nwchem-wall-seconds": float(own[1])}


def nwchem(bench: Bench) -> None:
    """NWChem's EOM-CCSD on the stock host, on Oriel, and on Oriel with --report"""
    if bench.host not in NWCHEM:
        raise BenchError(f"Debian builds NWChem for {' and '.join(NWCHEM)}, not {bench.host}")
    stacks = {
        "stock": bench.stock(*NWCHEM_STOCK.get((bench.host, bench.nodes), [])),
        "Oriel": bench.oriel(),
        "Oriel --report": bench.oriel(report=True),
    }
    results = bench.tabulate({name: partial(run_nwchem, bench, s) for name, s in stacks.items()})
    speed = results["stock"]["job-seconds"] / results["Oriel"]["job-seconds"]
    print(f"Oriel runs the job {speed:.2f}x as fast.\n")


def hashtable(bench: Bench) -> None:
    """a distributed hash table, on the stock host and on Oriel"""
    keys = "100000" if bench.nodes == 1 else "5000"
    for memory in ("allocate", "create-allocmem"):
        stacks = {f"{memory}, stock": bench.stock(), f"{memory}, Oriel": bench.oriel()}
        stock, ours = bench.tabulate(
            {n: partial(bench.figures, s, "hashtable", memory, keys) for n, s in stacks.items()}
        ).values()
        print(f"Oriel inserts {ours['inserts_per_s'] / stock['inserts_per_s']:.2f}x as fast.\n")


def pingpong(bench: Bench) -> None:
    """the host's own round trip, with no window and with one open"""
    stacks = {"stock": bench.stock(), "Oriel": bench.oriel()}
    bench.tabulate({name: bench.costs(stack, "pingpong") for name, stack in stacks.items()})


def threads(bench: Bench) -> None:
    """the cost of MPI_THREAD_MULTIPLE, and two threads on one window or on two"""
    levels = {"THREAD_SINGLE": "0", "THREAD_MULTIPLE": "1", "THREAD_MULTIPLE, two threads": "2"}
    bench.tabulate({n: bench.costs(bench.oriel(), "threads", count) for n, count in levels.items()})
    bursts = {"private memory, one thread": "1", "private memory, two threads and windows": "2"}
    bench.tabulate({n: bench.costs(bench.oriel(), "bursts", count) for n, count in bursts.items()})


def idle(bench: Bench) -> None:
    """the CPU time of an idle agent"""
    stacks = {"agent on": bench.oriel(), "agent off": bench.oriel("ORIEL_AGENT=off")}
    bench.tabulate({name: bench.costs(stack, "idle") for name, stack in stacks.items()})


def settings(bench: Bench) -> None:
    """the agent's and the pool's settings, with a rank on each of the first two cores"""
    agent = ["ORIEL_AGENT=on", "ORIEL_AGENT_CPU=0", "ORIEL_AGENT_CPU=1", "ORIEL_AGENT=off"]
    bench.tabulate({setting: bench.costs(bench.oriel(setting), "busy") for setting in agent})
    pool = ["ORIEL_POOL_KEEP=64M", "ORIEL_POOL_KEEP=0"]
    bench.tabulate({setting: bench.costs(bench.oriel(setting), "cycle") for setting in pool})


def growth(bench: Bench) -> None:
    """time and memory at 1, 10 and 100 times the size"""
    bench.tabulate(
        {
            f"{what} {size:,}": partial(bench.figures, bench.oriel(), "growth", what, str(size))
            for what, usual in GROWTH.items()
            for size in (usual, 10 * usual, 100 * usual)
        }
    )


def thresholds(bench: Bench) -> None:
    """puts and gets on private memory by each route, in nanoseconds, from 8 bytes to 1 MiB"""
    routes = {"messages": ["ORIEL_ROUTE=message"], "rkey": ["ORIEL_ROUTE=rkey"]}
    if bench.nodes == 1:
        routes = {
            "inbox": ["ORIEL_COPY_MIN=1G"],
            "UCX messages": ["ORIEL_COPY_MIN=1G", "ORIEL_RING=off"],
            "kernel copy": ["ORIEL_COPY_MIN=0"],
        }
    stacks = {name: bench.oriel(*settings) for name, settings in routes.items()}
    bench.tabulate({n: partial(bench.figures, s, "transfers", "sizes") for n, s in stacks.items()})


def alignments(bench: Bench) -> None:
    """a mapped put of 256 KiB over all relative alignments, in nanoseconds"""
    bench.tabulate({"Oriel": partial(bench.figures, bench.oriel(), "transfers", "alignments")})


def report(bench: Bench) -> None:
    """what --report adds to an operation and its flush, in nanoseconds"""
    words = ["rmabench", "allocate", "put-8", "fadd", "put-burst", "put-1m", "create-free"]
    stacks = {"Oriel": bench.oriel(), "Oriel --report": bench.oriel(report=True)}
    bench.tabulate({name: partial(bench.figures, stack, *words) for name, stack in stacks.items()})


def check(bench: Bench) -> None:
    """what --check costs NWChem's DFT, and a stencil whose whole grid is the window"""
    # NWChem has a race, which would make the job fail.
    forgiving = ["sh", "-c", '"$@" || test $? = 66', "sh", bench.launcher, "--check"]
    stacks = {"Oriel": bench.oriel(), "--check": Stack(bench.host, (), forgiving, bench.nodes)}
    runs: dict[str, Callable[[Stack], Figures]] = {
        "stencil 1000 x 1000": lambda stack: bench.figures(stack, "stencil", "1000", "1000"),
        "stencil 100 x 100": lambda stack: bench.figures(stack, "stencil", "100", "20000"),
    }
    if bench.host in NWCHEM:
        runs["NWChem"] = lambda stack: run_nwchem(bench, stack, "water-dft.nw")
    for name, run in runs.items():
        bench.tabulate({f"{name}, {how}": partial(run, stack) for how, stack in stacks.items()})


def instructions(bench: Bench) -> None:
    """callgrind's count of instructions per call on the mapped route, arguments included"""
    dumps = bench.scratch / f"callgrind.{bench.host}"
    dumps.mkdir()
    callgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={dumps}/out.%p"]
    callgrind += ["--toggle-collect=count_calls", "--dump-after=count_calls"]
    calls = bench.figures(Stack(bench.host, [], [bench.launcher, *callgrind]), "costs", "calls")
    counts = {}
    for index, name in enumerate(calls, start=1):
        (dump,) = dumps.glob(f"out.*.{index}")
        counts[name] = int(re.findall(r"^totals: (\d+)", dump.read_text(), re.M)[0]) / calls[name]
    loop = counts.pop("loop")
    rows = [[name, f"{count - loop:.0f}"] for name, count in counts.items()]
    print_table([bench.host, "instructions"], rows)


STUDIES: dict[Callable[[Bench], None], list[str]] = {
    nwchem: ["mpich4", "ompi4"],
    hashtable: ["ompi5"],
    pingpong: ["mpich4", "ompi4"],
    threads: ["ompi4"],
    idle: ["ompi4"],
    settings: ["ompi4"],
    growth: ["ompi4"],
    thresholds: ["ompi4"],
    alignments: ["ompi4"],
    report: ["ompi4"],
    check: ["mpich4", "ompi4"],
    instructions: ["mpich4", "ompi4"],
}


def run_study(study: Callable[[Bench], None], args: argparse.Namespace, scratch: Path) -> None:
    jobs.require_hosts(args.on)
    for host in dict.fromkeys(args.on):
        study(Bench(host, args.nodes, jobs.find_launcher(args.oriel), args.repeat, scratch))


def add_commands(commands: jobs.Commands) -> None:
    for study, hosts in STUDIES.items():
        parser = commands.add_parser(study.__name__, help=study.__doc__, description=study.__doc__)
        parser.set_defaults(command=partial(run_study, study), nodes=1)
        jobs.add_common_options(parser, repeat=5)
        parser.add_argument("--on", nargs="+", default=hosts, help=f"hosts ({' '.join(hosts)})")
        if study not in (threads, instructions):
            parser.add_argument("--nodes", type=int, choices=[1, 2], default=1)
