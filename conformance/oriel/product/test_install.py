"""Installs as a user would, outside the checkout, and then uses only what was installed."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import HERE, HOSTS, MPIHOST, SOURCE, TOP_LEVEL, VERSION, ScratchTest, app, job, run

WORK = tempfile.TemporaryDirectory()
PLACE = Path(WORK.name).resolve()
PREFIX, UNPACKED, PACKAGE = PLACE / "moved", PLACE / "un packed", PLACE / "oriel.deb"
ORIEL = PREFIX / "bin" / "oriel"
CONFIGURE_LOG = PLACE / "configure.log"


def fetch_source(clone: Path) -> None:
    """A clone holds what is committed. A release's archive has nothing to clone."""
    if (SOURCE / ".git").exists():
        run("git", "clone", "-q", SOURCE, clone)
    else:
        clone.mkdir()
        run("cp", "-R", *(SOURCE / name for name in TOP_LEVEL), clone)


def setUpModule() -> None:
    unittest.addModuleCleanup(WORK.cleanup)
    clone = PLACE / "clone"
    fetch_source(clone)
    absent = {"CXX": "no-compiler", "FC": "no-compiler"}  # only the tests may need these
    CONFIGURE_LOG.write_text(run("cmake", "-S", ".", "-B", "b", cwd=clone, env=absent))
    run("cmake", "--build", "b", "--parallel", str(len(os.sched_getaffinity(0))), cwd=clone)
    run("cmake", "--install", "b", "--prefix", PLACE / "first", cwd=clone)
    run("cpack", "-G", "DEB", cwd=clone / "b")
    (package,) = (clone / "b").glob(f"oriel_{VERSION}_*.deb")
    package.rename(PACKAGE)
    run("dpkg-deb", "--extract", PACKAGE, UNPACKED)
    (PLACE / "first").rename(PREFIX)
    shutil.rmtree(clone)


class Installation(ScratchTest):
    def assert_served_from(self, prefix: Path, output: str) -> None:
        self.assertIn("app: ok", output)
        self.assertEqual(
            output.count(f"loaded device {prefix}/lib/oriel/devices/ucx.so"), 2, output
        )

    def test_moved_prefix_and_unpacked_package_serve_each_host(self) -> None:
        for prefix in (PREFIX, UNPACKED / "usr"):
            for host in HOSTS:
                with self.subTest(prefix=prefix, host=host):
                    command = [prefix / "bin" / "oriel", app(host)]
                    output = job(host, *command, "ring", settings=["ORIEL_LOG=info"])
                    self.assert_served_from(prefix, output)

    def test_linking_ahead_of_mpi_needs_no_preload(self) -> None:
        flags = [f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-loriel"]
        for host in HOSTS:
            with self.subTest(host):
                run(MPIHOST, "cc", host, HERE / "app.c", "-o", self.scratch / host, *flags)
                output = job(host, self.scratch / host, "ring", settings=["ORIEL_LOG=info"])
                self.assert_served_from(PREFIX, output)

    def test_module_file_also_through_a_link(self) -> None:
        (self.scratch / "oriel").mkdir()
        (self.scratch / "oriel/site").symlink_to(PREFIX / "share/modulefiles/oriel" / VERSION)
        script = """source /usr/share/modules/init/bash; module use "$0"; module load oriel
                    command -v oriel; LD_PRELOAD=liboriel.so cat /proc/self/maps"""
        for directory in (PREFIX / "share" / "modulefiles", self.scratch):
            output = run("bash", "-c", script, directory)
            self.assertEqual(output.splitlines()[0], str(ORIEL))
            self.assertIn(f"{PREFIX}/lib/liboriel.so", output)

    def test_man_page_is_found_from_the_path(self) -> None:
        path = {"PATH": f"{ORIEL.parent}:{os.defpath}", "MANPATH": ""}
        page = Path(run("man", "--where", "oriel", env=path).strip())
        self.assertEqual(page, PREFIX / "share/man/man1/oriel.1")
        self.assertEqual(run("groff", "-man", "-ww", "-z", page), "")

    def test_configuring_says_which_mpis_it_found(self) -> None:
        self.assertRegex(CONFIGURE_LOG.read_text(), "Oriel: building bindings-mpich")
        self.assertRegex(CONFIGURE_LOG.read_text(), "Oriel: building bindings-ompi")

    def test_only_the_contract_is_installed_and_no_text_names_the_build(self) -> None:
        self.assertEqual([path.name for path in (PREFIX / "include").iterdir()], ["oriel"])
        run("grep", "-rIF", str(PLACE), PREFIX, status=1)

    def test_package_needs_ucx_and_suggests_pmix(self) -> None:
        depends = re.findall(r"lib[\w.+-]+", run("dpkg-deb", "--field", PACKAGE, "Depends"))
        self.assertLessEqual({"libc6", "libucx0"}, set(depends))
        self.assertIn("libpmix2", run("dpkg-deb", "--field", PACKAGE, "Suggests"))
        self.assertEqual([name for name in depends if "mpi" in name], [])


class OtherPeoplesDevices(ScratchTest):
    def build(self, name: str, *flags: str) -> Path:
        search = {"PKG_CONFIG_PATH": str(PREFIX / "lib" / "pkgconfig")}
        headers = run("pkg-config", "--cflags", "oriel", env=search).split()
        source = shutil.copy(SOURCE / "plugin" / "example" / "solo.c", self.scratch)
        device = self.scratch / f"{name}.so"
        run("cc", "-shared", "-fPIC", *headers, *flags, source, "-o", device)
        return device

    def select(self, name: str, *options: str, host: str = HOSTS[0], status: int | None = 0) -> str:
        settings = [f"ORIEL_DEVICE_PATH=/absent:{self.scratch}", "ORIEL_LOG=info"]
        command = [str(ORIEL), "--device", name, *options, str(app(host)), "alone"]
        return job(host, *command, settings=settings, status=status)

    def test_device_built_with_cmake_is_selected_by_name_on_each_host(self) -> None:
        source = shutil.copytree(SOURCE / "plugin" / "example", self.scratch / "source")
        run("cmake", "-S", source, "-B", self.scratch, f"-DCMAKE_PREFIX_PATH={PREFIX}")
        run("cmake", "--build", self.scratch)
        for host in HOSTS:
            output = self.select("solo", host=host)
            self.assertEqual(output.count("device: solo"), 2, output)
            self.assertIn("solo was finalized", output)
        info = run(ORIEL, "--device=solo", "--info", env={"ORIEL_DEVICE_PATH": str(self.scratch)})
        self.assertRegex(info, r"(?s)solo +\S+libsolo\.so.*this process only")

    def test_older_shorter_table_loads_and_can_be_profiled(self) -> None:
        self.build("older", "-DTABLE_SIZE=offsetof(oriel_device_v1_t, MPID_Alloc_mem)")
        output = self.select("older", "--report")
        self.assertIn("device: solo", output)
        self.assertRegex(output, r"MPI_Put +2 +16 B")
        self.assertNotIn("solo was finalized", output, "that entry lies beyond the table's size")

    def test_incompatible_device_is_refused_with_its_path_and_both_versions(self) -> None:
        for flag in ("-DTABLE_VERSION=2", "-Doriel_device_v1=oriel_device_v2"):
            path = re.escape(str(self.build("newer", flag)))
            self.assertRegex(self.select("newer", status=None), f"{path}.*version 2.*version 1")

    def test_ranks_with_different_devices_stop(self) -> None:
        choose = (
            '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || export ORIEL_DEVICE="$0"; exec "$@"'
        )
        for host in HOSTS:
            output = job(
                host, "sh", "-c", choose, self.build("solo"), ORIEL, app(host), "ring", status=None
            )
            self.assertRegex(output, "(?m)^oriel.*(solo.*ucx|ucx.*solo)")
