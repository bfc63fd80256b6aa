/* twins right|faulty [GROUP]... */
#include "twins.h"

#include <stdio.h>
#include <string.h>

MPI_Win win;
int *cells;
int rank;
bool is_right;
const int one = 1;

static const struct {
    const char *name;
    twin_fn *const *twins;
} groups[] = {
    {"conflict", conflict_twins}, {"buffer", buffer_twins},   {"epoch", epoch_twins},
    {"flag", flag_twins},         {"message", message_twins}, {"collective", collective_twins},
    {"pthread", pthread_twins},   {"openmp", openmp_twins},   {"assertion", assertion_twins}};

static void run(twin_fn *twin)
{
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                     &win);
    memset(cells, 0, CELLS * sizeof *cells);
    MPI_Win_lock_all(0, win);
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    twin();
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    int provided, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc < 2 || size != RANKS || provided != MPI_THREAD_MULTIPLE)
        MPI_Abort(MPI_COMM_WORLD, 2);
    is_right = strcmp(argv[1], "right") == 0;
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        bool is_chosen = argc == 2;
        for (int word = 2; word < argc; word++)
            is_chosen |= strcmp(argv[word], groups[i].name) == 0;
        for (twin_fn *const *twin = groups[i].twins; is_chosen && *twin != NULL; twin++)
            run(*twin);
    }
    MPI_Finalize();
    if (rank == 0)
        puts("twins: ran to the end");
    return 0;
}
