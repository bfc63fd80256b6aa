/* Beyond MPI-5.0 12.2.7: a hint is read in any letter case and with spaces round it. A value that
 * makes no sense is ignored, and never fails the call. */
#include "window.h"

static const struct {
    const char *key, *typed, *reported_key, *reported;
} hints[] = {
    {"no_locks", " TRUE ", "no_locks", "true"},
    {"No_Locks", "True", "no_locks", "true"},
    {"no_locks", "perhaps", "no_locks", "false"},
    {"accumulate_ordering", "WAW, rar", "accumulate_ordering", "rar,waw"},
    {"accumulate_ordering", " None", "accumulate_ordering", "none"},
    {"accumulate_ordering", "raw,%s%n", "accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "Same_Op", "accumulate_ops", "same_op"},
    {"accumulate_ops", " ", "accumulate_ops", "same_op_no_op"},
    {"mpi_accumulate_granularity", " 16", "mpi_accumulate_granularity", "16"},
    {"mpi_accumulate_granularity", "-4", "mpi_accumulate_granularity", "0"},
};

static void rule(void)
{
    for (int i = 0; i < COUNT_OF(hints); i++) {
        void *base;
        MPI_Info info = info_with(hints[i].key, hints[i].typed);
        MPI_Win win;
        check_case("%s=\"%s\"", hints[i].key, hints[i].typed);
        MPI_Win_allocate(64, 1, info, MPI_COMM_WORLD, &base, &win);
        MPI_Info_free(&info);
        CHECK_TEXT(hint_of(win, hints[i].reported_key), hints[i].reported);
        MPI_Win_free(&win);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
