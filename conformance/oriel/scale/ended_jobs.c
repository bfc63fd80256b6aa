/* A parent spawns jobs one after another, and shares two windows with each, one after the other.
 * Once a job's windows are freed, the parent has no mapping of its memory and no endpoint to it.
 *
 *   ended_jobs JOBS */
#include "counters.h"
#include "long_window.h"
#include "process.h"

#include <stdlib.h>

enum { CHILDREN = 2, CELLS = 1 << 17 };

static void share_windows(MPI_Comm link, bool is_child)
{
    static long values[CELLS];
    int rank, size;
    MPI_Comm all;
    MPI_Intercomm_merge(link, is_child, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    for (int round = 1; round <= 2; round++) {
        long *cells;
        MPI_Win win = window_of_longs(all, CELLS, &cells);
        values[CELLS - 1] = round;
        MPI_Win_fence(0, win);
        for (int target = 1; rank == 0 && target < size; target++)
            MPI_Put(values, CELLS, MPI_LONG, target, 0, CELLS, MPI_LONG, win);
        MPI_Win_fence(0, win);
        REQUIRE(cells[CELLS - 1] == (rank == 0 ? 0 : round));
        MPI_Win_free(&win);
    }
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&link);
}

/* Each process's shared files have a name of their own. */
static int mapped_files(void)
{
    return mapped_files_named("memfd:oriel") + mapped_files_named("/dev/shm/oriel");
}

int main(int argc, char **argv)
{
    long *cell;
    MPI_Comm link;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&link);
    if (link != MPI_COMM_NULL) {
        share_windows(link, true);
        return MPI_Finalize();
    }
    REQUIRE(argc == 2);
    MPI_Win own = window_of_longs(MPI_COMM_SELF, CELLS, &cell);
    int files = mapped_files();
    REQUIRE(files > 0);
    for (int job = 0; job < strtol(argv[1], NULL, 10); job++) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link,
                       MPI_ERRCODES_IGNORE);
        share_windows(link, false);
        REQUIRE(mapped_files() == files);
        REQUIRE(oriel_count(own, "oriel_endpoints") == 0);
    }
    MPI_Win_free(&own);
    return MPI_Finalize();
}
