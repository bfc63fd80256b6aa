"""oriel --report on a job whose traffic is known: see traffic() in app.c."""

import json
from typing import Any

from harness import HOSTS, LAUNCHER, ScratchTest, app, job

GRID = '"grid\\\n\033[2J%s\ufffd\xe9'
ORIGINS, ROUNDS, BLOCK = 2, 200, 4096


def by_name(rows: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {row["name"]: row for row in rows}


class Report(ScratchTest):
    def report(self, host: str, mode: str, ranks: int, *settings: str) -> tuple[str, Any]:
        command = [str(LAUNCHER), "--report-json", "my report.json", str(app(host)), mode]
        text = job(host, *command, settings=settings, ranks=ranks, cwd=self.scratch)
        self.assertEqual(text.count("Oriel report"), 1, text)
        return text, json.loads((self.scratch / "my report.json").read_bytes())

    def test_figures_of_the_whole_job(self) -> None:
        for host in HOSTS:
            with self.subTest(host):
                text, report = self.report(host, "traffic", ORIGINS + 1)
                self.check_json(report)
                self.assertRegex(text, rf"(?m)^MPI_Fetch_and_op +{ORIGINS * ROUNDS} +3.1 KiB")
                self.assertRegex(text, r'(?m)^1 created .*"counter" from \w+')
                self.assertNotIn("\033", text)

    def check_json(self, report: dict[str, Any]) -> None:
        fetches = ORIGINS * ROUNDS
        self.assertEqual([report[key] for key in ("format", "version")], ["oriel-report", 1])
        self.assertEqual(report["ranks"], ORIGINS + 1)
        self.assertTrue(0 < report["seconds"] < report["rank_seconds"])
        self.assertEqual(report["least_share"], {"rank": 0, "share": 0})

        routines = by_name(report["routines"])
        counts = {name: (row["calls"], row["bytes"]) for name, row in routines.items()}
        self.assertEqual(counts["MPI_Fetch_and_op"], (fetches, 8 * fetches))
        self.assertEqual(counts["MPI_Rput"], (ORIGINS, ORIGINS * BLOCK))
        self.assertEqual(counts["MPI_Win_flush"], (fetches, 0))
        self.assertNotIn("MPI_Put", counts)

        windows = by_name(report["windows"])
        self.assertEqual(
            {name: (row["kind"], row["count"], row["bytes"]) for name, row in windows.items()},
            {
                "counter": ("created", 1, 8 * fetches),
                GRID: ("allocated", 1, ORIGINS * BLOCK),
                "brief": ("allocated", 3, 0),
            },
        )
        routes = {row["name"]: row["operations"] for row in report["routes"]}
        self.assertEqual(routes, {"mapped": ROUNDS + ORIGINS, "private-message": ROUNDS})
        sizes = {row["up_to"]: row["operations"] for row in report["sizes"]}
        self.assertEqual(sizes, {8: fetches, BLOCK: ORIGINS})
        targets = {row["rank"]: row["operations"] for row in report["targets"]}
        self.assertEqual(targets, {ORIGINS: fetches + ORIGINS})
        self.assertEqual(report["self"]["other"]["operations"], ROUNDS + 1)
        traffic = {row["name"]: row["operations"] for row in report["traffic"]["routes"]}
        self.assertEqual(traffic, {"mapped": 1, "private-message": ROUNDS})
        self.assertEqual(report["traffic"]["targets"][0]["operations"], ROUNDS + 1)
        for advice in report["advice"]:
            self.assertGreaterEqual(advice["saving"], 0.1)

    def test_polling_of_oneself_is_no_traffic(self) -> None:
        text, report = self.report(HOSTS[0], "polling", 2)
        self.assertRegex(text, r"(?m)^private-message +2 +80 B +100.0% ")
        self.assertRegex(text, rf"(?m)^polling +{2 * ROUNDS} ")
        self.assertRegex(text, r"(?m)^rank 1 +1 +40 B +50.0%")
        self.assertNotRegex(text, r"(?m)^mapped ")
        for part in (report, report["windows"][0]):
            self.assertEqual(part["self"]["polling"]["operations"], 2 * ROUNDS)
            self.assertEqual(
                part["traffic"]["sizes"], [{"up_to": 64, "operations": 2, "bytes": 80}]
            )
            self.assertEqual(by_name(part["routes"])["mapped"]["operations"], 2 * ROUNDS)
        self.assertEqual([row["operations"] for row in report["targets"]], [ROUNDS + 1] * 2)

    def test_slow_paths_are_named(self) -> None:
        text, report = self.report(HOSTS[0], "polling", 2)
        paths = {row["id"]: (row["calls"], row["bytes"]) for row in report["slow_paths"]}
        # On each rank, the put and the unlock that completes it wait for private memory.
        expected = {"private-memory": (4, 80), "irregular-types": (2, 80), "first-window": (2, 0)}
        self.assertEqual(paths, expected)
        self.assertRegex(text, r"(?m)^irregular-types +2 +80 B .*block by block")

    def test_private_memory_that_takes_the_run_is_advised_against(self) -> None:
        text, report = self.report(HOSTS[0], "hammer", 2)
        self.assertRegex(text, r'window "counter" from .*run:\n.*--share-heap')
        self.assertIn("allocate it with MPI_Alloc_mem", " ".join(text.split()))
        (advice,) = (one for one in report["advice"] if one["id"] == "private-memory")
        self.assertEqual(advice["window"], {"name": "counter", "kind": "created"})
        self.assertEqual(advice["site"], report["windows"][0]["site"])

    def test_forced_messages_are_not_blamed_on_private_memory(self) -> None:
        text, report = self.report(HOSTS[0], "traffic", ORIGINS + 1, "ORIEL_ROUTE=message")
        self.assertEqual(by_name(report["routes"])["message"]["operations"], ROUNDS + 1)
        self.assertNotIn("MPI_Alloc_mem", text)

    def test_job_without_windows(self) -> None:
        text, report = self.report(HOSTS[0], "nothing", 2)
        self.assertIn("no one-sided call", text)
        self.assertEqual((report["calls"], report["windows"], report["advice"]), (0, [], []))
