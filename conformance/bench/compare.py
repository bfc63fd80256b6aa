"""Runs rmabench on every MPI stack, with and without Oriel, and prints them side by side.

Each row is one window kind and one case, in nanoseconds, from the fastest round. "best" is the
fastest stock result of any host in any of its settings; "x best" is that time over Oriel's, so
above 1 Oriel is ahead. With several --on hosts, Oriel's slowest one counts. The mean leaves out
busy-fadd, where a stock stack's time only says how long the target stayed away. --limit compares
Oriel with bare instructions on shared memory (limit.c) in place of the stock stacks.
"""

import argparse
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import jobs
from jobs import HERE, Stack

CASES = re.findall(r'^    \{"([a-z0-9-]+)", ', (HERE / "rmabench.c").read_text(), re.M)
LIMIT_CASES = re.findall(r'^    report\("([a-z0-9-]+)", ', (HERE / "limit.c").read_text(), re.M)
MEMORIES = ["allocate", "create-allocmem", "create-malloc", "dynamic-allocmem", "dynamic-malloc"]
UCX = [
    "OMPI_MCA_osc=ucx",
    "OMPI_MCA_opal_common_ucx_tls=any",
    "OMPI_MCA_opal_common_ucx_devices=any",
]
PEERS: dict[str, tuple[str, list[str]]] = {
    "mpich4": ("mpich4", []),
    "mpich5": ("mpich5", []),
    "mvapich": ("mvapich", []),
    "impi": ("impi", []),
    "ompi4": ("ompi4", []),
    "ompi4-pt2pt": ("ompi4", ["OMPI_MCA_osc=pt2pt"]),
    "ompi5": ("ompi5", []),
    "ompi5-ucx": ("ompi5", UCX),
    "mpich5-async": ("mpich5", ["MPIR_CVAR_ASYNC_PROGRESS=1"]),
}
JOB_SECONDS = 20
Times = dict[str, float | None]  # None: crashed, hung or gave wrong data


def measure(command: list[str], cases: list[str]) -> Times:
    """Runs the cases in one job, and starts again after the case that a job dies in."""
    times: Times = {}
    stillborn = 0
    while (left := [case for case in cases if case not in times]) and stillborn < 3:
        job = subprocess.run(command + left, capture_output=True, text=True, errors="replace")
        rows = re.findall(r"^\S+\t(\S+)\t([\d.]+|WRONG)$", job.stdout, re.M)
        times.update({case: None if value == "WRONG" else float(value) for case, value in rows})
        stillborn = 0 if rows else stillborn + 1
        if len(rows) < len(left):
            times[left[len(rows)]] = None
    return {case: times.get(case) for case in cases}


def fastest(rounds: list[Times]) -> Times:
    """Each case's best round. One failed round fails the case."""
    times = {case: [one[case] or 0 for one in rounds] for case in rounds[0]}
    return {case: min(values) or None for case, values in times.items()}


def cell(value: float | None) -> str:
    return "fails" if value is None else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def counted(ratios: dict[str, float]) -> list[float]:
    """The ratios that make up the mean."""
    return [ratio for row, ratio in ratios.items() if "busy" not in row] or list(ratios.values())


def geometric_mean(values: list[float]) -> float:
    return math.pow(math.prod(values), 1 / len(values))


def limit_command(scratch: Path) -> list[str]:
    program = str(scratch / "limit")
    jobs.run(["gcc", "-O3", "-march=native", HERE / "limit.c", "-o", program])
    return ["flock", f"{tempfile.gettempdir()}/mpihost.lock", "taskset", "-c", "0", program]


def rmabench_command(stack: Stack, scratch: Path) -> list[str]:
    return [*stack.command(JOB_SECONDS), jobs.build("rmabench", stack.host, scratch)]


def choose_peers(args: argparse.Namespace) -> list[str]:
    if args.peers:
        jobs.require_hosts([PEERS[name][0] for name in args.peers])
        return list(args.peers)
    unsuited = ["ompi4-pt2pt" if args.nodes == 1 else "ompi4", "mpich5-async"]
    suited = [name for name in PEERS if name not in unsuited]
    installed = jobs.installed_hosts()
    if absent := [name for name in suited if PEERS[name][0] not in installed]:
        print(f"bench: not installed, so not compared: {' '.join(absent)}", file=sys.stderr)
    return [name for name in suited if name not in absent]


def choose_columns(
    args: argparse.Namespace, scratch: Path
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The commands of the peers, and of Oriel, by their headings."""
    launcher = [jobs.find_launcher(args.oriel)]
    first = "mvapich" if "mvapich" in jobs.installed_hosts() else "mpich4"
    hosts = args.on or [first, "ompi4"]
    jobs.require_hosts(hosts)
    ours = {
        f"oriel/{host}": rmabench_command(Stack(host, args.set, launcher, args.nodes), scratch)
        for host in hosts
    }
    if args.limit:
        return {"limit": limit_command(scratch)}, ours
    stacks = {name: Stack(*PEERS[name], nodes=args.nodes) for name in choose_peers(args)}
    return {name: rmabench_command(stack, scratch) for name, stack in stacks.items()}, ours


def compare(args: argparse.Namespace, scratch: Path) -> int:
    peers, ours = choose_columns(args, scratch)
    columns = peers | ours
    wanted = [c for c in CASES if c in args.cases and (c in LIMIT_CASES or not args.limit)]
    ratios: dict[str, float] = {}
    print("memory", "case", *columns, "best", "x best", sep="\t")
    for memory in args.memory:
        cases = [case for case in wanted if case != "attach-detach" or "dynamic" in memory]
        rounds: dict[str, list[Times]] = {name: [] for name in columns}
        for name, command in list(columns.items()) * args.repeat:
            rounds[name].append(measure([*command, memory], cases))
        table = {name: fastest(rounds[name]) for name in columns}
        for case in cases:
            best = min((time for name in peers if (time := table[name][case])), default=None)
            row = [memory, case, *(cell(table[name][case]) for name in columns), cell(best)]
            if best:
                ratio = best / max(table[name][case] or math.inf for name in ours)
                ratios[f"{memory} {case}"] = ratio
                row.append(f"{ratio:.2f}")
            print(*row, sep="\t", flush=True)
    if not ratios:
        raise jobs.BenchError("no peer finished any of these cases")
    where = min(ratios, key=lambda name: ratios[name])
    worst, mean = ratios[where], geometric_mean(counted(ratios))
    print(
        f"geometric mean {mean:.2f}x the best peer over {len(counted(ratios))} rows; "
        f"worst {worst:.2f}x ({where})"
    )
    return int(worst == 0 or mean < args.need or worst < args.need_each)


def add_command(commands: jobs.Commands) -> None:
    parser = commands.add_parser(
        "compare", help="time each operation against the stock stacks", description=__doc__
    )
    parser.set_defaults(command=compare)
    jobs.add_common_options(parser, repeat=3)
    add = parser.add_argument
    add("--on", nargs="+", help="hosts to run Oriel on (mvapich or else mpich4, and ompi4)")
    add("--set", nargs="+", default=[], metavar="NAME=VALUE", help="variables for Oriel's jobs")
    add("--peers", nargs="+", choices=PEERS, help="default: all installed that suit --nodes")
    add("--memory", nargs="+", default=MEMORIES, choices=MEMORIES)
    add("--cases", nargs="+", default=CASES, choices=CASES)
    add("--nodes", type=int, default=1, choices=[1, 2])
    add("--need", type=float, default=0, help="exit 1 if the geometric mean of 'x best' is lower")
    add("--need-each", type=float, default=0, help="exit 1 if any row's 'x best' is lower")
    add("--limit", action="store_true", help="the only peer is the hardware limit")
