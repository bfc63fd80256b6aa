"""The oriel program, outside any MPI job."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import BUILD, LAUNCHER, SOURCE, VERSION, ScratchTest, environment, run

LIBRARY = (BUILD / "lib" / "liboriel.so").resolve()
SETTINGS = re.findall(r'\{"(ORIEL_\w+)"', (SOURCE / "include/internal/settings.h").read_text())


def value(name: str, *options: str, **variables: str) -> str:
    """What the command finds in one variable."""
    return run(LAUNCHER, *options, "printenv", name, env=variables).removesuffix("\n")


class Command(ScratchTest):
    def test_arguments_arrive_untouched(self) -> None:
        words = ["--help", "", "a b", "$HOME", "*", "--device"]
        self.assertEqual(run(LAUNCHER, "printf", "[%s]", *words), f"[{']['.join(words)}]")
        self.assertEqual(run(LAUNCHER, "--", "sh", "-c", "echo hello"), "hello\n")

    def test_exit_status_is_the_commands(self) -> None:
        run(LAUNCHER, "sh", "-c", "exit 42", status=42)

    def test_command_is_the_same_process_and_gets_its_signals(self) -> None:
        command = [str(LAUNCHER), "sh", "-c", "echo $$; exec sleep 60"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process:
            assert process.stdout is not None
            pid = int(process.stdout.readline())
            process.terminate()
        self.assertEqual((pid, process.returncode), (process.pid, -signal.SIGTERM))

    def test_missing_and_unrunnable_commands_are_named(self) -> None:
        self.assertIn("no\\x0asuch: No such file", run(LAUNCHER, "no\nsuch", status=127))
        self.assertIn(str(self.scratch), run(LAUNCHER, self.scratch, status=126))

    def test_existing_preload_is_kept(self) -> None:
        self.assertEqual(value("LD_PRELOAD", LD_PRELOAD="libm.so.6"), f"{LIBRARY}:libm.so.6")
        self.assertEqual(value("LD_PRELOAD", str(LAUNCHER), LD_PRELOAD=""), str(LIBRARY))

    def test_existing_sanitizer_options_are_kept_and_win(self) -> None:
        options = value("ASAN_OPTIONS", str(LAUNCHER), ASAN_OPTIONS="exitcode=7 verbosity=0")
        self.assertEqual(options, "verify_asan_link_order=0:exitcode=7 verbosity=0")


class Options(ScratchTest):
    def test_version(self) -> None:
        shown = run(LAUNCHER, "--version")
        self.assertRegex(shown, rf"\Aoriel {re.escape(VERSION)} \(commit \w+(, modified)?\)\n\Z")
        self.assertIn(shown.removeprefix("oriel"), run(LAUNCHER, "--info"))

    def test_every_setting_is_in_the_help_the_info_and_the_manuals(self) -> None:
        texts = [run(LAUNCHER, "--help"), run(LAUNCHER, "--info")]
        texts += [(SOURCE / "docs" / page).read_text() for page in ("oriel.1", "settings.md")]
        self.assertIn("ORIEL_DEVICE", SETTINGS)
        for text in texts:
            self.assertEqual([name for name in SETTINGS if name not in text], [])

    def test_bad_usage(self) -> None:
        self.assertRegex(run(LAUNCHER, "--devise", "true", status=2), "--devise.*--device NAME")
        self.assertIn("no command", run(LAUNCHER, "--report", status=2))
        for words in (["--device"], ["--device", " ", "true"], ["--report-json", "--info"]):
            self.assertIn("needs a value", run(LAUNCHER, *words, status=2))

    def test_device_option_wins_and_report_layers_it_once(self) -> None:
        self.assertEqual(value("ORIEL_DEVICE", "--device=host", ORIEL_DEVICE="other"), "host")
        self.assertEqual(value("ORIEL_DEVICE", "--report", ORIEL_DEVICE=" "), "profile:ucx")
        self.assertRegex(value("ORIEL_DEVICE", "--report", "--device=ucx"), "^profile:/.*/ucx.so$")
        self.assertEqual(value("ORIEL_DEVICE", "--report", "--device=Profile:UCX"), "Profile:UCX")
        self.assertIn("host", run(LAUNCHER, "--report", "--device", "host", "true", status=125))

    def test_report_file_is_checked_before_the_job(self) -> None:
        for path in (self.scratch, self.scratch / "absent" / "report.json"):
            self.assertIn(str(path), run(LAUNCHER, "--report-json", path, "true", status=125))


class Settings(ScratchTest):
    def test_values_are_read_as_people_type_them(self) -> None:
        typed = {"ORIEL_ROUTE": " Message ", "ORIEL_POOL_KEEP": "1.5 GiB", "ORIEL_LOG": ""}
        self.assertEqual(run(LAUNCHER, "true", env=typed), "")

    def test_misspellings_are_reported_with_the_choices(self) -> None:
        for words in (["true"], ["--info"]):
            output = run(LAUNCHER, *words, env={"ORIEL_ROUTE": "mesage"}, status=125)
            self.assertRegex(output, "ORIEL_ROUTE=mesage.*auto, rkey, message")
            output = run(LAUNCHER, *words, env={"ORIEL_ROUT": "message"})
            self.assertRegex(output, "ORIEL_ROUT is not.*ORIEL_ROUTE")
            self.assertRegex(run(LAUNCHER, "--device=uxc", *words, status=125), '"uxc".*ucx')

    def test_info_tells_of_the_build_the_machine_and_the_settings(self) -> None:
        output = run(LAUNCHER, "--info", env={"ORIEL_ROUTE": "rkey"})
        for line in (r"ucx +/.*ucx\.so", "mpich ", "ompi ", r"ORIEL_ROUTE +rkey$", r"UCX.* 1\.\d+"):
            self.assertRegex(output, f"(?m)^  {line}")
        self.assertRegex(output, r"(?i)transports.*self")

    def test_info_gives_the_thresholds_in_effect(self) -> None:
        output = run(LAUNCHER, "--info", env={"ORIEL_COPY_MIN": "3k", "ORIEL_RKEY_MIN": "1M"})
        for line in ("copy +3072 ", "rdma +1048576 ", "notified +1048576 ", "rdma_short +4 "):
            self.assertRegex(output, f"(?m)^  threshold {line}")

    def test_info_names_what_forces_a_slower_route(self) -> None:
        self.assertRegex(run(LAUNCHER, "--info"), "mapped route +available")
        cramped = run("prlimit", "--fsize=4096", LAUNCHER, "--info", env={"UCX_TLS": "tcp"})
        self.assertRegex(cramped, "mapped route +refused.*ulimit -f")

    def test_info_says_when_too_little_may_be_pinned(self) -> None:
        output = run("prlimit", "--memlock=65536", LAUNCHER, "--info")
        self.assertRegex(output, "RLIMIT_MEMLOCK +64 KiB.*too low")


class Place(ScratchTest):
    def copy_to(self, name: str) -> Path:
        prefix = self.scratch / name
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, prefix / part)
        return prefix

    def test_link_to_the_launcher_works_but_a_lone_copy_says_why_not(self) -> None:
        (self.scratch / "link").symlink_to(LAUNCHER)
        self.assertIn(str(LIBRARY), run(self.scratch / "link", "cat", "/proc/self/maps"))
        copy = shutil.copy(LAUNCHER, self.scratch)
        self.assertIn("liboriel.so", run(copy, "true", status=125))

    def test_prefix_with_a_space_works(self) -> None:
        prefix = self.copy_to("my tools")
        maps = run(prefix / "bin" / "oriel", "cat", "/proc/self/maps")
        self.assertIn(f"{prefix}/lib/liboriel.so", maps)

    def test_prefix_with_a_colon_says_why_not(self) -> None:
        self.assertIn("colon", run(self.copy_to("a:b") / "bin" / "oriel", "true", status=125))
