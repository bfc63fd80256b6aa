"""The times of a long run, kept as they arrive so that it can be stopped, resumed or extended."""

import argparse
import math
from collections import defaultdict
from pathlib import Path

from jobs import BenchError

FAILED = math.inf  # the time of a row that crashed, hung or gave wrong data


class Journal:
    """Each row's time in each round so far. A line of the file is a stack, a row and one time."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.times: dict[tuple[str, str], list[float]] = defaultdict(list)
        lines = path.read_text(errors="replace").splitlines() if path and path.exists() else []
        for number, line in enumerate(lines, start=1):
            try:
                stack, row, time = line.split("\t")
                self.times[stack, row].append(float(time))
            except ValueError:
                raise BenchError(f"{path}:{number} is not a line of a journal") from None

    def add(self, stack: str, times: dict[str, float]) -> None:
        for row, time in times.items():
            self.times[stack, row].append(time)
        if self.path:
            with self.path.open("a") as file:
                file.write("".join(f"{stack}\t{row}\t{time}\n" for row, time in times.items()))

    def is_due(self, stack: str, row: str, round_number: int) -> bool:
        """Whether the row lacks this round, counted from 1. One that has failed is not retried."""
        times = self.times[stack, row]
        return len(times) < round_number and FAILED not in times

    def fastest(self, stack: str, row: str) -> float:
        """The best round. One failed round fails the row."""
        times = self.times[stack, row]
        return FAILED if FAILED in times else min(times, default=FAILED)


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--journal",
        type=Path,
        metavar="FILE",
        help="add each time to this file, and run only the rounds that it lacks; "
        "start a new one after rebuilding Oriel",
    )
