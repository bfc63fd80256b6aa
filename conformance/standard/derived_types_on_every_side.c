/* MPI-5.0 12.3.1, "Put", to 12.3.4: the origin, the result and the target may each have any
 * derived datatype, and data moves as if it were sent and received. MPI_Pack gives the order. */
#include "window.h"

#include <string.h>

enum { INTS = 256, MIDDLE = 64, PICKED = 12, COPIES = 2, MOVED = PICKED * COPIES, TYPES = 14 };

/* Each type names PICKED ints. */
static void make_types(MPI_Datatype *types)
{
    const MPI_Aint unit = sizeof(int), offsets[] = {20 * unit, -8 * unit, 3 * unit};
    const int lengths[] = {5, 0, 7}, places[] = {11, 30, 1}, blocks[] = {9, 0, 4};
    const int sizes[] = {3, 4, 5}, part[] = {2, 2, 3}, corner[] = {1, 1, 2};
    const int grid[] = {6, 8}, ways[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
    const int widths[] = {1, MPI_DISTRIBUTE_DFLT_DARG}, owners[] = {2, 2};
    MPI_Datatype pair, spaced;
    MPI_Type_vector(2, 1, 3, MPI_INT, &pair);
    MPI_Type_create_resized(MPI_INT, -unit, 3 * unit, &spaced);
    const MPI_Datatype members[] = {pair, MPI_INT, MPI_INT};
    const int member_counts[] = {2, 5, 3};
    MPI_Type_contiguous(PICKED, MPI_INT, types++);
    MPI_Type_vector(4, 3, 5, MPI_INT, types++);
    MPI_Type_vector(6, 2, -3, MPI_INT, types++);
    MPI_Type_create_hvector(3, 2, 11 * unit, pair, types++);
    MPI_Type_indexed(3, lengths, places, MPI_INT, types++);
    MPI_Type_create_hindexed(3, lengths, offsets, MPI_INT, types++);
    MPI_Type_create_indexed_block(3, 4, blocks, MPI_INT, types++);
    MPI_Type_create_hindexed_block(3, 2, offsets, pair, types++);
    MPI_Type_create_struct(3, member_counts, offsets, members, types++);
    MPI_Type_create_subarray(3, sizes, part, corner, MPI_ORDER_C, MPI_INT, types++);
    MPI_Type_create_subarray(3, sizes, part, corner, MPI_ORDER_FORTRAN, MPI_INT, types++);
    MPI_Type_create_darray(4, 3, 2, grid, ways, widths, owners, MPI_ORDER_C, MPI_INT, types++);
    MPI_Type_contiguous(PICKED, spaced, types++);
    MPI_Type_dup(types[-5], types);
    MPI_Type_free(&pair);
    MPI_Type_free(&spaced);
}

/* Sets places[i] to the index of the i-th int that COPIES of `type` name from the middle on. */
static void find_places(MPI_Datatype type, int *places)
{
    int indices[INTS], packed_bytes = 0, unpacked_bytes = 0;
    char packed[INTS * sizeof(int)];
    for (int i = 0; i < INTS; i++)
        indices[i] = i;
    MPI_Pack(indices + MIDDLE, COPIES, type, packed, sizeof packed, &packed_bytes, MPI_COMM_SELF);
    MPI_Unpack(packed, packed_bytes, &unpacked_bytes, places, MOVED, MPI_INT, MPI_COMM_SELF);
}

static void move_through(window_t *w, MPI_Datatype origin, MPI_Datatype target, MPI_Datatype result)
{
    int from[MOVED], to[MOVED], back[MOVED], source[INTS], got[INTS] = {0}, old[INTS] = {0};
    int wanted[INTS] = {0}, wanted_got[INTS] = {0}, wanted_old[INTS] = {0};
    MPI_Aint at = byte_at(w, w->next, MIDDLE * sizeof(int));
    find_places(origin, from);
    find_places(target, to);
    find_places(result, back);
    for (int i = 0; i < INTS; i++)
        source[i] = i + 1;
    for (int i = 0; i < MOVED; i++) {
        wanted_old[back[i]] = 2 * source[from[i]];
        wanted[to[i]] = wanted_got[back[i]] = 3 * source[from[i]];
    }
    memset(w->base, 0, w->bytes);
    epoch_open(w, w->next);
    MPI_Put(source + MIDDLE, COPIES, origin, w->next, at, COPIES, target, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(source + MIDDLE, COPIES, origin, w->next, at, COPIES, target, MPI_SUM, w->win);
    MPI_Get_accumulate(source + MIDDLE, COPIES, origin, old + MIDDLE, COPIES, result, w->next, at,
                       COPIES, target, MPI_SUM, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got + MIDDLE, COPIES, result, w->next, at, COPIES, target, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(w->base, wanted, sizeof wanted);
    CHECK_BYTES(old, wanted_old, sizeof old);
    CHECK_BYTES(got, wanted_got, sizeof got);
}

static void move_through_each_type(window_t *w)
{
    MPI_Datatype types[TYPES];
    make_types(types);
    for (int i = 0; i < TYPES; i++)
        MPI_Type_commit(&types[i]);
    for (int i = 0; i < 2 * TYPES; i++) {
        int target = i % TYPES, origin = (i + i / TYPES * 5) % TYPES, result = (i + 3) % TYPES;
        check_case("origin type %d, target type %d, result type %d", origin, target, result);
        move_through(w, types[origin], types[target], types[result]);
    }
    for (int i = 0; i < TYPES; i++)
        MPI_Type_free(&types[i]);
}

static void rule(void)
{
    on_main_windows(INTS * sizeof(int), move_through_each_type);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
