"""Notified access against the other ways to tell a consumer that its data has come."""

import argparse
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from jobs import (
    BenchError,
    Commands,
    Stack,
    add_common_options,
    build,
    find_launcher,
    installed_hosts,
)
from results import PEERS

SECONDS_PER_ROW = "0.08"
ROWS = {
    "ping-pong-8B": "ping-pong, 8 B",
    "ping-pong-4KiB": "ping-pong, 4 KiB",
    "ping-pong-1MiB": "ping-pong, 1 MiB",
    "stencil": "stencil, a row",
}
RIVALS = {"send": "Send and receive", "flag": "Put, flush and flag", "intel": "Intel's calls"}

# Microseconds of each round, by nodes, method and row, and then by host.
Times = dict[tuple[int, str, str], dict[str, list[float]]]


def run_job(name: str, stack: Stack, methods: list[str], scratch: Path, times: Times) -> None:
    """A stock stack keeps the rows that it finished before it failed, unless its data was wrong."""
    binary = build("notifybench", stack.host, scratch)
    command = [*stack.command(timeout=8), binary, SECONDS_PER_ROW, *methods]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        problem = f"status {done.returncode} on {name} with {stack.nodes} node(s)"
        if stack.launcher:
            raise BenchError(f"{problem}\n{done.stderr}")
        print(f"bench: stock: {problem}", file=sys.stderr)
    if "wrong data" in done.stderr:
        return
    for words in map(str.split, done.stdout.splitlines()):
        if len(words) == 3 and words[0] in methods and words[1] in ROWS:
            times[stack.nodes, words[0], words[1]][name].append(float(words[2]))


def best(by_host: dict[str, list[float]]) -> tuple[float, str]:
    return min((min(rounds), host) for host, rounds in by_host.items())


def figure(microseconds: float) -> str:
    return f"{microseconds:.0f}" if microseconds >= 100 else f"{microseconds:#.3g}"


def print_table(times: Times) -> None:
    print("| Nodes | Step | Oriel | " + " | ".join(RIVALS.values()) + " |")
    print("|---" * (3 + len(RIVALS)) + "|")
    for nodes in (1, 2):
        for row, title in ROWS.items():
            own, _ = best(times[nodes, "notify", row])
            cells = [str(nodes), title, figure(own)]
            for method in RIVALS:
                if by_host := times[nodes, method, row]:
                    time, host = best(by_host)
                    cells.append(f"{figure(time)} `{host}`, {time / own:.2f}x")
                else:
                    cells.append("did not run")
            print("| " + " | ".join(cells) + " |")


def notified(args: argparse.Namespace, scratch: Path) -> None:
    launcher = [find_launcher(args.oriel)]
    hosts = installed_hosts()
    if not hosts:
        raise BenchError("no MPI is installed; see ci/mpihost install")
    times: Times = defaultdict(lambda: defaultdict(list))
    for _ in range(args.repeat):
        for nodes in (1, 2):
            own = Stack(args.host, (), launcher, nodes)
            for turn, (name, (host, settings)) in enumerate(PEERS.items()):
                # Between the rivals, so that a busy moment of the machine's does not decide.
                if turn % 3 == 0:
                    run_job("oriel", own, ["notify"], scratch, times)
                # A progress thread only takes a core from two ranks that both poll.
                if host not in hosts or name.endswith("-async"):
                    continue
                methods = ["send", "intel", "flag"] if host == "impi" else ["send", "flag"]
                run_job(name, Stack(host, settings, nodes=nodes), methods, scratch, times)
    print_table(times)


def add_command(commands: Commands) -> None:
    parser = commands.add_parser("notified", help=__doc__)
    add_common_options(parser, repeat=2)
    parser.add_argument("--host", default="ompi4", help="the host beneath Oriel (%(default)s)")
    parser.set_defaults(command=notified)
