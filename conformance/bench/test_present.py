"""The tables and the chart say what the results say."""

import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import jobs

RESULTS = """memory\tcase\tmpich4\tompi4\toriel/mpich4\toriel/ompi4\tlimit\tbest\tx best
allocate\tput-8\t160\t80.0\t8.0\t10.0\t2.5\t80.0\t8.00
allocate\tcas\t10.0\tfails\t20.0\t15.0\t-\t10.0\t0.50
allocate\tbusy-fadd\t9000\t9000\t9.0\t9.0\t-\t9000\t1000
allocate\tcreate-free\tfails\tfails\t900\t800\t-\tfails\t-
allocate\tput-4k\t95.0\t400\t100\t100\t-\t95.0\t0.95
against the best peer: geometric means basic 2.00, sizes 0.95
"""


class Show(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.results = Path(directory.name) / "a<b&c.tsv"
        self.chart = Path(directory.name) / "chart.svg"

    def show(self, results: str) -> str:
        self.results.write_text(results)
        return jobs.run([jobs.HERE / "bench", "show", self.results, "--chart", self.chart])

    def test_tables_take_the_slowest_host_and_list_the_losses(self) -> None:
        tables = self.show(RESULTS)
        self.assertIn("| put-8 | 10.0 (8.00x) |", tables)
        self.assertIn("| create-free | 900 |", tables)
        self.assertIn("| **mean, basic** | **2.00** |", tables)
        self.assertIn("| **mean, sizes** | **0.95** |", tables)
        self.assertIn("| put-8 | 2.5 | 10.0 | 0.25 |", tables)
        self.assertIn("1 of 5 rows are under 0.9, and 1 more under 1", tables)
        self.assertIn("| cas | allocate | mpich4 0.50 | mpich4 0.50 |", tables)

    def test_each_host_is_compared_with_itself(self) -> None:
        tables = self.show(RESULTS)
        self.assertIn("| mpich4 | 3.16 | 0.95 | 0.50 (allocate cas) |", tables)
        self.assertIn("| ompi4 | 8.00 | 4.00 | 4.00 (allocate put-4k) |", tables)

    def test_a_failure_of_oriel_is_a_loss_even_if_every_peer_fails(self) -> None:
        tables = self.show(RESULTS.replace("\t900\t", "\tfails\t"))
        self.assertIn("| mpich4 | fails | 0.95 | fails (allocate create-free) |", tables)
        self.assertIn("| create-free | allocate | mpich4 fails |", tables)

    def test_chart_has_a_bar_for_each_ratio_and_keeps_names_as_text(self) -> None:
        self.show(RESULTS)
        chart = ElementTree.parse(self.chart).getroot()
        self.assertEqual(len([part for part in chart if "y" in part.attrib and not part.text]), 4)
        self.assertIn("a<b&c, mean 2.00x", [part.text for part in chart])

    def test_other_text_is_refused(self) -> None:
        with self.assertRaisesRegex(jobs.BenchError, "is not the output of bench compare"):
            self.show("one\ttwo\tthree\n1\t2\t3\n")
