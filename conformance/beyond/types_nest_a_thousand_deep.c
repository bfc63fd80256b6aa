/* Beyond the standard, which lets resources run out: a struct may be built by adding one field at
 * a time, at either end, a thousand times. */
#include "window.h"

#include <stdlib.h>

enum { LEVELS = 1000, FIELDS = LEVELS + 1, CELLS = 3 * FIELDS };

/* Sets `places` to the cell of each field, in the order of the type map. */
static MPI_Datatype nested_type(int *places)
{
    MPI_Datatype type;
    int first = LEVELS / 2, last = first;
    places[first] = 0;
    MPI_Type_dup(MPI_INT64_T, &type);
    for (int level = 1; level <= LEVELS; level++) {
        int field = level % 2, cell = 3 * level + level % 7 % 2;
        MPI_Datatype inner = type, members[] = {inner, inner};
        MPI_Aint offsets[] = {0, 0};
        members[field] = MPI_INT64_T;
        offsets[field] = cell * CELL;
        places[field == 0 ? --first : ++last] = cell;
        MPI_Type_create_struct(2, (const int[]){1, 1}, offsets, members, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

static void add_through_it(window_t *w)
{
    int places[FIELDS];
    MPI_Datatype type = nested_type(places);
    int64_t *source = allocate(FIELDS * CELL), *old = allocate(w->bytes),
            *once = allocate(w->bytes), *twice = allocate(w->bytes);
    MPI_Aint at = cell_at(w, w->next, 0);
    for (int i = 0; i < FIELDS; i++) {
        once[places[i]] = source[i] = i + 1;
        twice[places[i]] = 2 * source[i];
    }
    MPI_Win_fence(0, w->win);
    MPI_Put(source, FIELDS, MPI_INT64_T, w->next, at, 1, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(once, 1, type, old, 1, type, w->next, at, 1, type, MPI_SUM, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    CHECK_BYTES(old, once, w->bytes);
    CHECK_BYTES(w->cells, twice, w->bytes);
    MPI_Type_free(&type);
    free(source);
    free(old);
    free(once);
    free(twice);
}

static void rule(void)
{
    on_window(WINDOW_CREATE_MIXED, CELLS * CELL, MPI_INFO_NULL, add_through_it);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
