"""A run survives jobs that die, resumes from its journal, and reads the vendors' tables."""

import sys
import tempfile
import unittest
from pathlib import Path

import compare
import results
import vendors
from jobs import BenchError
from journal import FAILED, Journal

# Stands in for rmabench. It dies in the case "dies", and cannot open the window "create-none".
# The case "fresh" works only on a job's first window.
PROGRAM = """
import sys
for word in sys.argv[1:]:
    if word in ("dies", "create-none") or (word == "fresh" and memory != sys.argv[1]):
        sys.exit(1)
    if word in ("allocate", "create-malloc"):
        memory = word
    else:
        print(memory, word, "WRONG" if word == "wrong" else "5.0", sep="\\t")
"""

IMB = """
# Benchmarking Unidir_put
#    MODE: NON-AGGREGATE
       #bytes #repetitions      t[usec]   Mbytes/sec
            0            5         2.48         0.00
           64            5         2.50        25.60
# Benchmarking Fetch_and_op
#    MODE: AGGREGATE
       #bytes #repetitions      t[usec]   Mbytes/sec
            4            5         0.00       900.00
# Benchmarking Exchange_put
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
            8            5         2.00         3.00         2.50
"""


def measure(rows: list[str]) -> list[float]:
    jobs = compare.measure([sys.executable, "-c", PROGRAM], rows)
    times = {row: time for job in jobs for row, time in job.items()}
    return [times[row] for row in rows]


class Compare(unittest.TestCase):
    def test_the_basic_group_holds_the_nineteen_cases_of_the_targets(self) -> None:
        self.assertEqual(list(results.GROUPS), ["basic", "sizes", "types", "ranks"])
        self.assertEqual(len(results.GROUPS["basic"]), 19)

    def test_only_the_case_that_a_job_dies_in_is_lost(self) -> None:
        rows = ["allocate a", "allocate dies", "allocate wrong", "create-malloc a"]
        self.assertEqual(measure(rows), [5, FAILED, FAILED, 5])

    def test_a_row_is_not_blamed_for_earlier_windows(self) -> None:
        self.assertEqual(measure(["allocate a", "create-malloc fresh"]), [5, 5])

    def test_a_kind_of_window_that_never_opens_is_given_up_alone(self) -> None:
        rows = [*(f"create-none {case}" for case in "abcde"), "allocate a"]
        self.assertEqual(measure(rows), [*[FAILED] * 5, 5])


class Resuming(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.path = Path(directory.name) / "journal"

    def test_only_missing_rounds_are_due(self) -> None:
        Journal(self.path).add("host", {"a": 3, "b": 1})
        Journal(self.path).add("host", {"a": 2, "b": FAILED})
        log = Journal(self.path)
        self.assertEqual([log.is_due("host", "a", n) for n in (1, 2, 3)], [False, False, True])
        self.assertFalse(log.is_due("host", "b", 3))
        self.assertTrue(log.is_due("another host", "a", 1))
        self.assertEqual([log.fastest("host", row) for row in "ab"], [2, FAILED])

    def test_another_file_is_refused(self) -> None:
        self.path.write_text("some notes\n")
        with self.assertRaisesRegex(BenchError, ":1 is not a line of a journal"):
            Journal(self.path)


class Vendors(unittest.TestCase):
    def test_a_bandwidth_becomes_a_time(self) -> None:
        self.assertEqual(vendors.read_osu("x", "# Size Bandwidth (MB/s)\n64 32.00\n"), {"x 64": 2})
        self.assertEqual(vendors.read_osu("x", "# Size Latency (us)\n1 32.00\n"), {"x 8": 32})

    def test_intel_tables_give_the_slowest_rank_and_never_zero(self) -> None:
        expected = {"Unidir_put 64": 2.5, "Fetch_and_op, aggregate 8": 0.01, "Exchange_put 8": 3}
        self.assertEqual(vendors.read_imb(IMB), expected)
