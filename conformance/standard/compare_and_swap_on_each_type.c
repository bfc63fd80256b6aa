/* MPI-5.0 12.3.4, "Accumulate Functions": compare-and-swap takes the integer, logical,
 * multi-language and byte types. It compares and replaces one whole element, and no more. */
#include "window.h"

#include <string.h>

static void swap_twice(window_t *w, MPI_Datatype type, int size)
{
    unsigned char wanted[4 * CELL], near_miss[CELL], fresh[CELL] = {0}, old[2][CELL] = {{0}};
    const unsigned char *first = wanted + 2 * CELL;
    memset(wanted, 1, sizeof wanted);
    memset(w->base, 1, sizeof wanted);
    memset(near_miss, 1, sizeof near_miss);
    near_miss[size - 1] = 0;
    epoch_open(w, w->next);
    MPI_Compare_and_swap(fresh, near_miss, old[0], type, w->next, cell_at(w, w->next, 0), w->win);
    MPI_Compare_and_swap(fresh, first, old[1], type, w->next, cell_at(w, w->next, 1), w->win);
    epoch_close(w, w->next);
    memset(wanted + CELL, 0, size);
    CHECK_BYTES(w->base, wanted, sizeof wanted);
    for (int i = 0; i < 2; i++) {
        CHECK_BYTES(old[i], first, size);
        CHECK_BYTES(old[i] + size, fresh, CELL - size);
    }
}

static void swap_each_type(window_t *w)
{
    const MPI_Datatype types[] = {MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR,
                                  MPI_SHORT,       MPI_UNSIGNED_SHORT,
                                  MPI_INT,         MPI_UNSIGNED,
                                  MPI_LONG,        MPI_UNSIGNED_LONG,
                                  MPI_LONG_LONG,   MPI_UNSIGNED_LONG_LONG,
                                  MPI_INT8_T,      MPI_INT16_T,
                                  MPI_INT32_T,     MPI_INT64_T,
                                  MPI_UINT8_T,     MPI_UINT16_T,
                                  MPI_UINT32_T,    MPI_UINT64_T,
                                  MPI_C_BOOL,      MPI_BYTE,
                                  MPI_AINT,        MPI_OFFSET,
                                  MPI_COUNT};
    for (int i = 0; i < COUNT_OF(types); i++) {
        int size;
        MPI_Type_size(types[i], &size);
        check_case("type %d, of %d bytes", i, size);
        swap_twice(w, types[i], size);
    }
}

static void rule(void)
{
    on_main_windows(4 * CELL, swap_each_type);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
