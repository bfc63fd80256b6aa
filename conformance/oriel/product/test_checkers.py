"""A program under AddressSanitizer or valgrind runs through Oriel, and is still checked."""

from pathlib import Path

from harness import HERE, HOSTS, LAUNCHER, MPIHOST, ScratchTest, Word, job, run

PROGRAM = HERE / "overflow.c"
LINE = PROGRAM.read_text().split("/* the overflow */")[0].count("\n") + 1
OWN_OPTIONS = "ASAN_OPTIONS=detect_leaks=0:exitcode=42"


class Checker(ScratchTest):
    def build(self, *flags: str, compiler: str = "gcc") -> Path:
        program = self.scratch / "overflow"
        choice = {"MPICH_CC": compiler, "OMPI_CC": compiler}
        run(MPIHOST, "cc", HOSTS[0], "-g", *flags, PROGRAM, "-o", program, env=choice)
        return program

    def check(self, *command: Word, status: int, ranks: int = 1) -> str:
        """The shell reports the status, because each mpiexec has its own way to pass one on."""
        shell = ["sh", "-c", '"$@"; echo "status $?"', "sh"]
        output = job(HOSTS[0], *shell, *command, settings=["ORIEL_LOG=info"], ranks=ranks)
        for line in ("loaded device", "received 7", f"status {status}\n"):
            self.assertEqual(output.count(line), ranks, output)
        return output


class AddressSanitizer(Checker):
    def test_each_compilers_runtime_finds_the_overflow_and_nothing_else(self) -> None:
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                program = self.build("-fsanitize=address", compiler=compiler)
                output = self.check("env", OWN_OPTIONS, LAUNCHER, program, status=0, ranks=2)
                self.assertNotIn("Sanitizer", output)
                output = self.check("env", OWN_OPTIONS, LAUNCHER, program, "past", status=42)
                self.assertRegex(output, r"heap-buffer-overflow.*\nWRITE of size 4")

    def test_wrapper_may_replace_the_options_beside_another_preload(self) -> None:
        wrapper = self.scratch / "wrapper"
        wrapper.write_text(f'#!/bin/sh\necho "$LD_PRELOAD"\nexport {OWN_OPTIONS}\nexec "$@"\n')
        wrapper.chmod(0o755)
        command: list[Word] = [LAUNCHER, wrapper, self.build("-fsanitize=address"), "past"]
        output = self.check("env", "LD_PRELOAD=libm.so.6", *command, status=42)
        self.assertIn("liboriel.so:libm.so.6", output)
        self.assertIn(f"overflow.c:{LINE}", output)

    def test_programs_own_defaults_hold(self) -> None:
        self.check(LAUNCHER, self.build("-fsanitize=address", "-DOWN_DEFAULTS"), "past", status=43)


class Valgrind(Checker):
    def test_on_either_side_of_the_launcher(self) -> None:
        valgrind = ["valgrind", "-q", "--error-exitcode=44", "--read-inline-info=no"]
        orders: list[list[Word]] = [
            [LAUNCHER, *valgrind],
            [*valgrind, "--trace-children=yes", LAUNCHER],
        ]
        program = self.build()
        for order in orders:
            with self.subTest(order):
                output = self.check(*order, program, "past", status=44)
                self.assertRegex(output, rf"Invalid write of size 4\n.*overflow\.c:{LINE}\)")
