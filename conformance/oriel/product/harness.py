"""What the tests of the installation share. CTest names the build in the environment."""

import os
import subprocess
import tempfile
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[2]
MPIHOST = SOURCE / "ci" / "mpihost"
BUILD = Path(os.environ["TEST_BUILD"])
HOSTS = os.environ["TEST_HOSTS"].split()
VERSION = os.environ["TEST_VERSION"]
LAUNCHER = BUILD / "bin" / "oriel"
TOP_LEVEL = ["CMakeLists.txt", "LICENSE", "ci", "docs", "include", "plugin", "shim"]

Word = str | Path


def environment(**variables: str) -> dict[str, str]:
    """This process's, without the settings of whoever runs the tests."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ORIEL_")}
    return kept | variables


def run(
    *command: Word, status: int | None = 0, cwd: Path | None = None, env: Mapping[str, str] = {}
) -> str:
    """Both outputs of a command that must end with `status`, or for None fail of itself."""
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env=environment(**env),
        check=False,
    )
    output = done.stdout.decode(errors="replace")
    if done.returncode in (0, 124) if status is None else done.returncode != status:
        raise AssertionError(f"status {done.returncode} from {command}:\n{output}")
    return output


def job(
    host: str,
    *command: Word,
    settings: Sequence[str] = (),
    ranks: int = 2,
    status: int | None = 0,
    cwd: Path | None = None,
) -> str:
    options = [word for setting in settings for word in ("-x", setting)]
    options += ["--timeout", "60", "-n", str(ranks)]
    return run(MPIHOST, "run", host, *options, *command, status=status, cwd=cwd)


def app(host: str) -> Path:
    return BUILD / "conformance" / "bin" / host / "app"


class ScratchTest(unittest.TestCase):
    """A test with a directory of its own, outside the checkout."""

    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
