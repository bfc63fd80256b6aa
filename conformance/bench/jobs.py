"""Building and launching the benchmark programs."""

import argparse
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
MPIHOST = CHECKOUT / "ci" / "mpihost"

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class BenchError(Exception):
    """A benchmark could not be built or run, or gave a wrong result."""


def run(command: Sequence[str | Path], directory: Path | None = None) -> str:
    """The standard output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=directory)
    if done.returncode != 0:
        tail = "\n".join((done.stdout + done.stderr).splitlines()[-12:])
        raise BenchError(f"status {done.returncode} from {' '.join(map(str, command))}\n{tail}")
    return done.stdout


def installed_hosts() -> list[str]:
    return run([MPIHOST, "installed"]).split()


def require_hosts(hosts: Sequence[str]) -> None:
    installed = installed_hosts()
    if absent := sorted(set(hosts) - set(installed)):
        raise BenchError(
            f"not installed: {' '.join(absent)} (installed: {' '.join(installed)}); "
            "see ci/mpihost install"
        )


def build(program: str, host: str, scratch: Path) -> str:
    binary = scratch / f"{program}.{host}"
    if not binary.exists():
        source = HERE / f"{program}.c"
        run([MPIHOST, "cc", host, "-O2", "-D_GNU_SOURCE", "-pthread", source, "-o", binary])
    return str(binary)


def find_launcher(path: str) -> str:
    if not Path(path).is_file():
        raise BenchError(f"there is no launcher at {path}; run ci/build, or give --oriel")
    return str(Path(path).resolve())


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_common_options(parser: argparse.ArgumentParser, repeat: int) -> None:
    launcher = str(CHECKOUT / "build" / "bin" / "oriel")
    parser.add_argument("--oriel", metavar="LAUNCHER", default=launcher, help="the oriel program")
    parser.add_argument(
        "--repeat", type=positive, default=repeat, help="rounds over all columns (%(default)s)"
    )


@dataclass(frozen=True)
class Stack:
    """One way to run a program: a host, its settings, and the launcher's words if any."""

    host: str
    settings: Sequence[str] = ()
    launcher: Sequence[str] = ()
    nodes: int = 1
    ranks: int = 2

    def command(self, timeout: int) -> list[str]:
        settings = [word for setting in self.settings for word in ("-x", setting)]
        options = ["--nodes", str(self.nodes), "--timeout", str(timeout), *settings]
        return [str(MPIHOST), "run", self.host, *options, "-n", str(self.ranks), *self.launcher]

    def label(self) -> str:
        """Tells this stack from any other in a journal."""
        name = f"oriel/{self.host}" if self.launcher else self.host
        return " ".join([name, f"nodes={self.nodes}", f"ranks={self.ranks}", *self.settings])
