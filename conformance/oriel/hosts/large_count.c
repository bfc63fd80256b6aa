/* MPI-5.0 19.2: the 12 one-sided routines with a large-count form. With the argument "long", more
 * than 2^31 elements are really moved. */
#include "counters.h"
#include "newer.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS = 6 };
static const MPI_Count beyond_int = (INT64_C(1) << 32) + 1; /* an int would keep only the 1 */
static int rank, peer;

static void require_cells(const long *cells, long first, long step)
{
    for (int i = 0; i < CELLS; i++)
        REQUIRE(cells[i] == first + i * step);
}

static void every_operation_moves_data(MPI_Win win)
{
    const long ramp[CELLS] = {1, 2, 3, 4, 5, 6};
    long seen[CELLS];
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    MPI_Put_c(ramp, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, win);
    MPI_Win_flush(peer, win);
    MPI_Accumulate_c(ramp, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, MPI_SUM, win);
    MPI_Get_accumulate_c(ramp, CELLS, MPI_LONG, seen, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG,
                         MPI_SUM, win);
    MPI_Win_flush(peer, win);
    require_cells(seen, 2, 2);
    MPI_Get_c(seen, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, win);
    MPI_Win_flush(peer, win);
    require_cells(seen, 3, 3);

    MPI_Rput_c(ramp, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(peer, win);
    MPI_Raccumulate_c(ramp, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, MPI_SUM, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rget_accumulate_c(ramp, CELLS, MPI_LONG, seen, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG,
                          MPI_SUM, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require_cells(seen, 2, 2);
    MPI_Win_flush(peer, win);
    MPI_Rget_c(seen, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require_cells(seen, 3, 3);
    MPI_Win_unlock(peer, win);
}

/* Each call would fit the window if its counts were cut to an int. */
static void no_count_is_truncated(MPI_Win win)
{
    const MPI_Count n = beyond_int;
    long in = 0, out = 0;
    MPI_Request request;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    const int codes[] = {
        MPI_Put_c(&in, n, MPI_LONG, peer, 0, n, MPI_LONG, win),
        MPI_Get_c(&out, n, MPI_LONG, peer, 0, n, MPI_LONG, win),
        MPI_Accumulate_c(&in, n, MPI_LONG, peer, 0, n, MPI_LONG, MPI_SUM, win),
        MPI_Get_accumulate_c(&in, n, MPI_LONG, &out, n, MPI_LONG, peer, 0, n, MPI_LONG, MPI_SUM,
                             win),
        MPI_Rput_c(&in, n, MPI_LONG, peer, 0, n, MPI_LONG, win, &request),
        MPI_Rget_c(&out, n, MPI_LONG, peer, 0, n, MPI_LONG, win, &request),
        MPI_Raccumulate_c(&in, n, MPI_LONG, peer, 0, n, MPI_LONG, MPI_SUM, win, &request),
        MPI_Rget_accumulate_c(&in, n, MPI_LONG, &out, n, MPI_LONG, peer, 0, n, MPI_LONG, MPI_SUM,
                              win, &request),
    };
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
        REQUIRE_CLASS(codes[i], MPI_ERR_RMA_RANGE);
    REQUIRE(MPI_Win_unlock(peer, win) == MPI_SUCCESS);
    MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
}

/* MPICH describes such types only through MPI_Type_get_envelope_c. */
static void large_count_types_are_read(MPI_Win win)
{
#if MPI_VERSION >= 4
    const long marks[3] = {-1, -2, -3};
    long seen[CELLS];
    MPI_Datatype every_other;
    MPI_Type_vector_c(3, 1, 2, MPI_LONG, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    MPI_Put_c(marks, 3, MPI_LONG, peer, 0, 1, every_other, win);
    MPI_Win_flush(peer, win);
    MPI_Get_c(seen, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, win);
    MPI_Win_unlock(peer, win);
    MPI_Type_free(&every_other);
    for (int i = 0; i < CELLS; i++)
        REQUIRE(seen[i] == (i % 2 == 0 ? marks[i / 2] : 3 * (i + 1)));
#else
    (void)win;
#endif
}

static void exercise_and_free(MPI_Win win)
{
    require_oriel(win);
    every_operation_moves_data(win);
    no_count_is_truncated(win);
    large_count_types_are_read(win);
    MPI_Win_free(&win);
}

static void a_unit_may_exceed_an_int(void)
{
    MPI_Comm node;
    MPI_Win win;
    MPI_Aint size, unit;
    long *mine, *queried;
    int place;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Win_allocate_shared_c(sizeof(long), beyond_int, MPI_INFO_NULL, node, &mine, &win);
    require_oriel(win);
    MPI_Win_shared_query_c(win, place, &size, &unit, &queried);
    REQUIRE(size == sizeof(long) && unit == beyond_int && queried == mine);
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
}

static void more_than_an_int_of_elements_arrive(void)
{
    const MPI_Count count = (INT64_C(1) << 31) + 4099, spacing = (1 << 26) + 1;
    unsigned char *exposed, *source = calloc(count, 1);
    MPI_Win win;
    REQUIRE(source != NULL);
    MPI_Win_allocate_c(rank == 1 ? count : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &win);
    require_oriel(win);
    for (MPI_Count at = count - 1; at >= 0; at -= spacing)
        source[at] = 1 + at % 251;
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put_c(source, count, MPI_BYTE, 1, 0, count, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    REQUIRE(rank != 1 || memcmp(exposed, source, count) == 0);
    MPI_Win_free(&win);
    free(source);
}

int main(int argc, char **argv)
{
    long created[CELLS], *allocated;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    MPI_Win_create_c(created, sizeof created, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    exercise_and_free(win);
    MPI_Win_allocate_c(sizeof created, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &allocated,
                       &win);
    exercise_and_free(win);
    a_unit_may_exceed_an_int();
    if (argc > 1 && strcmp(argv[1], "long") == 0)
        more_than_an_int_of_elements_arrive();
    return MPI_Finalize();
}
