"""The launcher's side of --check, and its JSON."""

import json
import unittest

from harness import BUILD, HOSTS, LAUNCHER, ScratchTest, app, job, run

NAME = 'a "b"\n%s'


class Check(ScratchTest):
    def test_layer_and_library_are_added_once(self) -> None:
        twice = (LAUNCHER, "--check", "--report", LAUNCHER, "--check", "printenv")
        self.assertEqual(run(*twice, "ORIEL_DEVICE"), "profile:check:ucx\n")
        self.assertRegex(run(*twice, "LD_PRELOAD"), r"^[^:]*/liboriel-check.so:[^:]*/liboriel.so")

    def test_nothing_of_it_is_loaded_without_the_option(self) -> None:
        self.assertNotIn("check.so", run(LAUNCHER, "cat", "/proc/self/maps"))

    def test_bad_usage_is_refused_before_the_job(self) -> None:
        self.assertIn("host", run(LAUNCHER, "--check", "--device", "host", "true", status=125))
        absent = self.scratch / "absent" / "races.json"
        self.assertIn(str(absent), run(LAUNCHER, "--check-json", absent, "true", status=125))
        output = run(LAUNCHER, "--check", "true", env={"ORIEL_CHECK_WATCH": "most"}, status=125)
        self.assertIn("off, sample, all", output)

    def test_json_of_a_right_program_has_no_finding(self) -> None:
        job(HOSTS[0], LAUNCHER, "--check-json", "r.json", app(HOSTS[0]), "ring", cwd=self.scratch)
        found = json.loads((self.scratch / "r.json").read_text())
        self.assertEqual((found["format"], found["version"]), ("oriel-check", 1))
        self.assertEqual((found["ranks"], found["races"], found["findings"]), (2, 0, []))

    def test_race_is_in_the_json_and_a_failing_status_stays(self) -> None:
        path = self.scratch / "races %s.json"
        endings = BUILD / "conformance" / "bin" / HOSTS[0] / "endings"
        output = job(HOSTS[0], LAUNCHER, "--check-json", path, endings, "named", status=3)
        self.assertIn(r'of window "a \"b\"\u000a%s", at rank 0', output)
        (race,) = json.loads(path.read_text())["findings"]
        self.assertEqual((race["kind"], race["rank"], race["window"]["name"]), ("race", 0, NAME))
        self.assertEqual(race["bytes"], {"first": 8, "count": 4, "are_addresses": False})
        self.assertEqual(sorted(access["rank"] for access in race["accesses"]), [0, 1])
        for access in race["accesses"]:
            self.assertEqual((access["routine"], access["function"]), ("MPI_Put", "race_by_name"))
            with open(access["file"]) as source:
                self.assertIn("MPI_Put(", source.readlines()[access["line"] - 1])


if __name__ == "__main__":
    unittest.main()
