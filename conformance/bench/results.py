"""The cases and stacks that `bench compare` knows, and the ratios that follow from its table."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jobs import HERE, BenchError
from journal import FAILED

MEMORIES = ["allocate", "create-allocmem", "create-malloc", "dynamic-allocmem", "dynamic-malloc"]
UCX = [
    "OMPI_MCA_osc=ucx",
    "OMPI_MCA_opal_common_ucx_tls=any",
    "OMPI_MCA_opal_common_ucx_devices=any",
]
PEERS: dict[str, tuple[str, list[str]]] = {  # each host's default setting comes first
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
ORIEL = "oriel/"  # with a host's name, the heading of Oriel's column on that host
LIMIT = "limit"  # the heading of the hardware's column


def read_groups(program: str) -> dict[str, list[str]]:
    """The cases in a program's table, by the comments that divide it."""
    parts = re.split(r"^    /\* (\w+) \*/$", (HERE / f"{program}.c").read_text(), flags=re.M)
    return {
        group: re.findall(r'^    \{"([a-z0-9-]+)", ', text, re.M)
        for group, text in zip(parts[1::2], parts[2::2], strict=True)
    }


GROUPS = read_groups("rmabench") | read_groups("groupbench")
CASES = [case for cases in GROUPS.values() for case in cases]


def own_peer(host: str, peers: Iterable[str]) -> str | None:
    """Of these peers, the one that a user of the host would run."""
    present = set(peers)
    return next((name for name in PEERS if name in present and PEERS[name][0] == host), None)


def speed(other: float, oriel: float) -> float | None:
    """Oriel's speed over another's: 0 if Oriel failed, and None if only the other did."""
    if oriel == FAILED:
        return 0
    return None if other == FAILED else other / oriel


def geometric_mean(values: list[float]) -> float:
    return 0 if 0 in values else math.exp(sum(map(math.log, values)) / len(values))


@dataclass
class Row:
    """One case on one kind of window, in nanoseconds by column."""

    memory: str
    case: str
    times: dict[str, float]

    def hosts(self) -> list[str]:
        return [name.removeprefix(ORIEL) for name in self.times if name.startswith(ORIEL)]

    def best_peer(self) -> str:
        """The fastest stock stack. The hardware counts only where there is none."""
        peers = [name for name in self.times if name in PEERS] or [LIMIT]
        return min(peers, key=lambda name: self.times[name])

    def best(self) -> float:
        return self.times[self.best_peer()]

    def oriel(self) -> float:
        """Oriel's time on its slowest host."""
        return max(self.times[ORIEL + host] for host in self.hosts())

    def over_best(self) -> float | None:
        return speed(self.best(), self.oriel())

    def over_own(self, host: str) -> float | None:
        peer = own_peer(host, self.times)
        return speed(self.times[peer], self.times[ORIEL + host]) if peer else None


Ratios = list[tuple[float, Row]]


def ratios_of(rows: Iterable[Row], host: str | None = None) -> Ratios:
    """Oriel's speed over that host alone, or else over the best peer, in the rows that have one."""
    pairs = ((row.over_own(host) if host else row.over_best(), row) for row in rows)
    return [(ratio, row) for ratio, row in pairs if ratio is not None]


def mean_of(ratios: Ratios, group: str) -> float | None:
    """Leaves out busy-fadd, where a stock stack's time says how long the target stayed away."""
    cases = set(GROUPS[group]) - {"busy-fadd"}
    counted = [ratio for ratio, row in ratios if row.case in cases]
    return geometric_mean(counted) if counted else None


def time_cell(time: float) -> str:
    return "fails" if time == FAILED else f"{time:.1f}" if time < 100 else f"{time:.0f}"


def ratio_cell(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    if ratio < 0.01:
        return f"{ratio:.4f}" if ratio else "fails"
    return f"{ratio:.0f}" if ratio >= 100 else f"{ratio:.2f}"


def write_rows(rows: list[Row]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row.times))
    print("memory", "case", *columns, "best", "x best", sep="\t")
    for row in rows:
        cells = [time_cell(row.times[name]) if name in row.times else "-" for name in columns]
        cells += [time_cell(row.best()), ratio_cell(row.over_best())]
        print(row.memory, row.case, *cells, sep="\t")


def read_row(cells: dict[str, str]) -> Row:
    times = {
        name: FAILED if text == "fails" else float(text)
        for name, text in cells.items()
        if text != "-" and (name in PEERS or name == LIMIT or name.startswith(ORIEL))
    }
    row = Row(cells["memory"], cells["case"], times)
    row.over_best()  # raises unless the row has both a peer and Oriel
    return row


def read_rows(path: Path) -> list[Row]:
    """Reads what write_rows printed."""
    lines = [line.split("\t") for line in path.read_text(errors="replace").splitlines()]
    lines = [line for line in lines if len(line) > 2]
    try:
        rows = [read_row(dict(zip(lines[0], line, strict=False))) for line in lines[1:]]
    except (KeyError, ValueError, ZeroDivisionError):
        rows = []
    if not rows:
        raise BenchError(f"{path} is not the output of bench compare")
    return rows
