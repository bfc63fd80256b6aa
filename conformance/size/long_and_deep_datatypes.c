/* Beyond the standard, which lets resources run out: a datatype may list 200,000 irregular blocks,
 * or nest 30 levels deep. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 200000, CELLS = 4 * BLOCKS, LEVELS = 30 };

/* Adds 1, 2, 3... through `type` twice, and checks the cells at `places`. */
static void add_through(window_t *w, MPI_Datatype type, const int *places, int count)
{
    int64_t *source = allocate(count * CELL), *old = allocate(count * CELL),
            *wanted = allocate(w->bytes);
    MPI_Aint at = cell_at(w, w->next, 0);
    for (int i = 0; i < count; i++) {
        source[i] = i + 1;
        wanted[places[i]] = 2 * source[i];
    }
    memset(w->base, 0, w->bytes);
    MPI_Type_commit(&type);
    epoch_open(w, w->next);
    MPI_Put(source, count, MPI_INT64_T, w->next, at, 1, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(source, count, MPI_INT64_T, old, count, MPI_INT64_T, w->next, at, 1, type,
                       MPI_SUM, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(old, source, count * CELL);
    CHECK_BYTES(w->cells, wanted, w->bytes);
    MPI_Type_free(&type);
    free(source);
    free(old);
    free(wanted);
}

static void use_large_types(window_t *w)
{
    static int places[BLOCKS];
    MPI_Datatype type, inner;
    for (int i = 0; i < BLOCKS; i++)
        places[i] = 4 * (BLOCKS - 1 - i) + i % 7 % 4;
    MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT64_T, &type);
    add_through(w, type, places, BLOCKS);

    places[0] = 0;
    MPI_Type_dup(MPI_INT64_T, &type);
    for (int level = 1; level <= LEVELS; level++) {
        const int lengths[] = {1, 1};
        const MPI_Datatype members[] = {inner = type, MPI_INT64_T};
        const MPI_Aint offsets[] = {0, (places[level] = level * level + 1) * CELL};
        MPI_Type_create_struct(2, lengths, offsets, members, &type);
        MPI_Type_free(&inner);
    }
    add_through(w, type, places, LEVELS + 1);
}

static void rule(void)
{
    on_main_windows(CELLS * CELL, use_large_types);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
