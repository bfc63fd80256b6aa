"""Oriel for Spack 1.0 or later. See docs/install.md."""

from pathlib import Path

from spack.package import depends_on, license, requires, variant, version  # type: ignore
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore

CHECKOUT = Path(__file__).resolve().parents[6]


class Oriel(CMakePackage):
    """One-sided MPI on UCX, for the MPI you have. Oriel replaces the one-sided routines of an
    installed MPI in unmodified programs: mpiexec -n 4 oriel ./app"""

    # There is no public repository, so the source is the checkout that holds this recipe.
    git = CHECKOUT.as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("pmix", default=False, description="Exchange addresses through the launcher's PMIx")

    depends_on("c", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("valgrind", type="build")  # for its headers
    depends_on("git", type="build")  # for the commit in oriel --version
    depends_on("mpi@3:")
    depends_on("ucx@1.13: +thread_multiple")
    depends_on("pmix@4:", when="+pmix")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:", policy="one_of")

    sanity_check_is_file = ["bin/oriel", "lib/liboriel.so", "lib/oriel/devices/ucx.so"]

    def cmake_args(self) -> list:
        return [
            self.define("ORIEL_MPICC", self.spec["mpi"].mpicc),
            self.define_from_variant("ORIEL_PMIX", "pmix"),
        ]
