/* Runs many conformance programs in one job, which spares a launch for each. The build renames
 * each program's main, and lists them in programs.def.
 *
 *   sweep [--threads] [PREFIX]...     only the programs whose names start with a PREFIX */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM(name, entry) int entry(int argc, char **argv);
#include "programs.def"
#undef PROGRAM

static const struct {
    const char *name;
    int (*entry)(int argc, char **argv);
} programs[] = {
#define PROGRAM(name, entry) {name, entry},
#include "programs.def"
#undef PROGRAM
};

static bool is_chosen(const char *name, int count, char **prefixes)
{
    for (int i = 0; i < count; i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return count == 0;
}

int main(int argc, char **argv)
{
    bool threads = argc > 1 && strcmp(argv[1], "--threads") == 0;
    int provided, rank, passed = 0, failed = 0;
    /* The programs in errors/ expect every misuse to fail, even one that the host would run. */
    setenv("ORIEL_RULES", "strict", 1);
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double started = MPI_Wtime();
    for (int i = 0; i < COUNT_OF(programs); i++) {
        if (!is_chosen(programs[i].name, argc - 1 - threads, argv + 1 + threads))
            continue;
        if (rank == 0)
            printf("%6.2f s %s: ", MPI_Wtime() - started, programs[i].name);
        fflush(stdout);
        int status = programs[i].entry(1, argv);
        passed += status == EXIT_SUCCESS;
        failed += status == EXIT_FAILURE;
    }
    if (rank == 0)
        printf("%d passed, %d failed\n", passed, failed);
    MPI_Finalize();
    return failed == 0 && passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
