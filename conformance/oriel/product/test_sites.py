"""The report names each window by the program's own call."""

import json
import os
from pathlib import Path
from typing import Any

from harness import HERE, HOSTS, LAUNCHER, MPIHOST, ScratchTest, Word, job, run

SCRIPT = """from mpi4py import MPI
def make():
    MPI.Win.Allocate(8).Free()
for _ in range(3):
    make()
MPI.Win.Create_dynamic().Free()
"""


def line_of(source: Path, mark: str) -> int:
    return source.read_text().split(mark)[0].count("\n") + 1


class Sites(ScratchTest):
    def build(self, *flags: Word, host: str = HOSTS[0], language: str = "cc") -> Path:
        program = self.scratch / "my $app"
        run(MPIHOST, language, host, "-O1", *flags, "-o", program, cwd=self.scratch)
        return program

    def report(self, *command: Word, host: str = HOSTS[0]) -> tuple[str, list[dict[str, Any]]]:
        text = job(host, LAUNCHER, "--report-json", "report.json", *command, cwd=self.scratch)
        windows = json.loads((self.scratch / "report.json").read_bytes())["windows"]
        rows = [row | row["site"] for row in windows]
        return text, sorted(rows, key=lambda row: (row["kind"], row["count"]))

    def assert_rows(self, rows: list[dict[str, Any]], fields: str, *expected: object) -> None:
        found = [tuple(row[field] for field in fields.split()) for row in rows]
        self.assertEqual(found, list(expected))

    def test_c_by_line_also_behind_a_tool(self) -> None:
        source = HERE / "sites.c"
        scratch, halo = line_of(source, "/* scratch"), line_of(source, "/* halo")
        tool, shared_tool = HERE.parent / "hosts/tool.c", self.scratch / "tool.so"
        self.build("-shared", "-fPIC", tool).rename(shared_tool)
        tools: list[list[Path]] = [[], [tool], [shared_tool]]
        for linked in tools:
            text, rows = self.report(self.build("-g", source, *linked))
            self.assert_rows(
                rows,
                "name count function file line",
                ("", 301, "make_scratch", str(source), scratch),
                ("halo", 1, "make_halo", str(source), halo),
            )
            self.assertRegex(text, rf"(?m)^301 allocated .*%  make_scratch \(sites.c:{scratch}\)$")
            self.assertIn(f'"halo" from make_halo (sites.c:{halo})', text)

    def test_without_lines_by_function(self) -> None:
        _, rows = self.report(self.build(HERE / "sites.c"))
        expected = [(1, "main", None), (300, "main", None), (1, "make_halo", None)]
        self.assert_rows(rows, "count function line", *expected)

    def test_program_that_the_dynamic_linker_starts(self) -> None:
        program = self.build("-g", HERE / "sites.c")
        loader = run("readelf", "-l", program).split("interpreter: ")[1].split("]")[0]
        _, rows = self.report(loader, program)
        self.assert_rows(rows, "function", ("make_scratch",), ("make_halo",))

    def test_stripped_by_an_offset_that_the_unstripped_file_explains(self) -> None:
        program, stripped = self.build("-g", "-rdynamic", HERE / "sites.c"), self.scratch / "bare"
        run("strip", "-o", stripped, program)
        text, rows = self.report(stripped)
        self.assert_rows(rows, "function line", ("main", None), ("main", None), (None, None))
        offset = hex(rows[2]["offset"])
        self.assertIn(f'"halo" from bare+{offset}\n', text)
        self.assertIn("make_halo", run("addr2line", "-fe", program, offset))

    def test_without_addr2line_by_offset(self) -> None:
        program = self.build("-g", HERE / "sites.c")
        _, rows = self.report("env", f"PATH={os.devnull}", program)
        self.assert_rows(rows, "object line", *[(str(program), None)] * 3)

    def test_fortran_through_the_hosts_own_layers(self) -> None:
        source = HERE / "sites.F90"
        for host in HOSTS:
            with self.subTest(host):
                _, rows = self.report(self.build("-g", source, host=host, language="fc"), host=host)
                places = [(str(source), line_of(source, mark)) for mark in ("! new", "! old")]
                self.assert_rows(rows, "file line", *places)

    def test_python_by_the_scripts_line(self) -> None:
        if "ompi4" not in HOSTS:
            self.skipTest("Debian's mpi4py is for Open MPI")
        script = self.scratch / "script.py"
        script.write_text(SCRIPT)
        _, rows = self.report(run(MPIHOST, "python", "ompi4").strip(), script, host="ompi4")
        expected = [(3, "make", str(script), 3), (1, "<module>", str(script), 6)]
        self.assert_rows(rows, "count function file line", *expected)
