/* MPI-5.0 15.2, "Profiling Interface": a tool sees each MPI_ call once, and no PMPI_ call. Oriel
 * serves both, and its own use of the host stays out of the tool's sight. */
#include "counters.h"
#include "tool.h"

enum { PUTS = 3 };

int main(int argc, char **argv)
{
    const long values[PUTS + 1] = {11, 22, 33, 44};
    long *cells;
    int rank, key;
    MPI_Win win;
    REQUIRE(tool_counts != NULL);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Alloc_mem(sizeof values, MPI_INFO_NULL, &cells);
    MPI_Win_create(cells, sizeof values, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    require_oriel(win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < PUTS; i++)
        MPI_Put(&values[i], 1, MPI_LONG, 1 - rank, i, 1, MPI_LONG, win);
    PMPI_Put(&values[PUTS], 1, MPI_LONG, 1 - rank, PUTS, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i <= PUTS; i++)
        REQUIRE(cells[i] == values[i]);
    MPI_Win_free(&win);
    MPI_Free_mem(cells);

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &key);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
    MPI_Finalize();

    const tool_counts_t *seen = tool_counts();
    REQUIRE(seen->allocations == 1 && seen->windows == 1 && seen->frees == 1);
    REQUIRE(seen->puts == PUTS && seen->fences == 2);
    REQUIRE(seen->attribute_deletions == 1 && seen->finalizations == 1);
    REQUIRE(seen->never_made == 0);
    return 0;
}
