"""Fails if a host exports a routine that takes a window and Oriel neither serves nor refuses it.

usage: exports.py MPIHOST HOST LIBORIEL

Such a routine would be handed one of Oriel's handles, which it cannot read. The routines come from
the prototypes in the host's headers and, because Intel MPI's runtime has none, from the names that
its library exports. The tool interface takes a window as an untyped `obj_handle`, and keyvals and
handlers name theirs in a callback's type.
"""

import re
import subprocess
import sys

MPI_3_ROUTINES_WITH_A_WINDOW = 40
C_ROUTINE = re.compile(r"P?(?:MPIX?|OMPIX?)_[A-Z][a-z0-9_]*")
PROTOTYPE = re.compile(r"(\w+)[\s*]+(\w+)\s*\(([^;{}]*)\)\s*;")
ONE_SIDED_NAME = re.compile(
    r"_(?:Win_\w+|(?:Put|Get|Rput|Rget|Accumulate|Raccumulate|Get_accumulate|Rget_accumulate"
    r"|Fetch_and_op|Compare_and_swap)(?:_notify)?(?:_c)?)$"
)
WINDOW_OR_ITS_KIN = re.compile(r"\bMPIX?_Win(?:_\w+)?\b|\bwin_keyval\b|\bobj_handle\b")
HEADERS = """
#include <mpi.h>
#if __has_include(<mpi-ext.h>) && defined OPEN_MPI
#include <mpi-ext.h>
#endif
"""


def output_of(*command: str, given: str = "") -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def routines_exported_by(library: str) -> set[str]:
    symbols = output_of("nm", "--dynamic", "--defined-only", library)
    names = (line.split()[-1].split("@")[0] for line in symbols.splitlines())
    return {name for name in names if C_ROUTINE.fullmatch(name)}


def declared_with_a_window(mpihost: str, host: str) -> set[str]:
    text = output_of(mpihost, "cc", host, "-E", "-P", "-x", "c", "-", given=HEADERS)
    text = re.sub(r'"[^"]*"', "", text)
    text = re.sub(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    return {
        name
        for result, name, parameters in PROTOTYPE.findall(text)
        if WINDOW_OR_ITS_KIN.search(f"{result} {parameters}")
    }


def main(mpihost: str, host: str, liboriel: str) -> int:
    exported = routines_exported_by(output_of(mpihost, "library", host).strip())
    declared = declared_with_a_window(mpihost, host) & exported
    if len({name for name in declared if name.startswith("MPI_")}) < MPI_3_ROUTINES_WITH_A_WINDOW:
        print(f"found too few prototypes to trust the search: {sorted(declared)}")
        return 1
    if "MPI_T_pvar_handle_alloc" not in declared:
        print("the search misses the tool interface")
        return 1
    needed = declared | {name for name in exported if ONE_SIDED_NAME.search(name)}
    missing = sorted(needed - routines_exported_by(liboriel))
    print("takes a window or its kin:", *sorted(name for name in needed if name[0] != "P"))
    for name in missing:
        print(f"{host} exports {name}, which Oriel neither serves nor refuses")
    print(f"Oriel covers {len(needed) - len(missing)} of {len(needed)} one-sided symbols of {host}")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
