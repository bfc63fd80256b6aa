/* MPI-5.0 12.3, "Communication Calls": the origin, the target and the result may each have any
 * datatype, and entries correspond in the order of the type maps. These types have thousands of
 * blocks, so a stack that works in parts must cut each at the others' boundaries. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { ENTRIES = 6000, CELLS = 3 * ENTRIES };
enum { ADJACENT, SCATTERED, UNEVEN, STRUCTS, PICKED_STRUCTS, KINDS };

typedef struct side {
    MPI_Datatype type;
    int count, places[ENTRIES];
} side_t;

/* Cells 3, 0 and 1 of every five. */
static MPI_Datatype make_struct(void)
{
    MPI_Datatype members, type;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){(MPI_Aint)3 * CELL, 0},
                           (MPI_Datatype[]){MPI_INT64_T, MPI_INT64_T}, &members);
    MPI_Type_create_resized(members, 0, (MPI_Aint)5 * CELL, &type);
    MPI_Type_free(&members);
    return type;
}

static void make_side(int kind, side_t *side)
{
    static int starts[ENTRIES], lengths[ENTRIES];
    int blocks = 0;
    side->count = 1;
    if (kind == STRUCTS || kind == PICKED_STRUCTS) {
        MPI_Datatype one = side->type = make_struct();
        for (int i = 0; i < ENTRIES; i++) {
            starts[i / 3] = kind == STRUCTS ? i / 3 : i / 3 * 7 % (ENTRIES / 3);
            side->places[i] = 5 * starts[i / 3] + (i % 3 == 0 ? 3 : i % 3 - 1);
        }
        if (kind == STRUCTS) {
            side->count = ENTRIES / 3;
        } else {
            MPI_Type_create_indexed_block(ENTRIES / 3, 1, starts, one, &side->type);
            MPI_Type_free(&one);
        }
    } else {
        for (int i = 0; i < ENTRIES; blocks++) {
            int length = kind == ADJACENT ? ENTRIES : kind == UNEVEN ? 1 + blocks * 5 % 11 : 1;
            lengths[blocks] = length < ENTRIES - i ? length : ENTRIES - i;
            starts[blocks] = kind == SCATTERED ? 3 * (i * 1201 % ENTRIES) + i % 2 : 2 * i;
            for (int j = 0; j < lengths[blocks]; j++)
                side->places[i++] = starts[blocks] + j;
        }
        MPI_Type_indexed(blocks, lengths, starts, MPI_INT64_T, &side->type);
    }
    MPI_Type_commit(&side->type);
}

static void exchange(window_t *w, const side_t *origin, const side_t *target, const side_t *result)
{
    int64_t *source = allocate(w->bytes), *old = allocate(w->bytes), *got = allocate(w->bytes);
    int64_t *wanted = allocate(w->bytes), *wanted_old = allocate(w->bytes),
            *wanted_got = allocate(w->bytes);
    for (int i = 0; i < ENTRIES; i++) {
        source[origin->places[i]] = i + 1;
        wanted_old[result->places[i]] = 2 * source[origin->places[i]];
        wanted[target->places[i]] = wanted_got[origin->places[i]] = 3 * source[origin->places[i]];
    }
    MPI_Aint at = cell_at(w, w->next, 0);
    memset(w->base, 0, w->bytes);
    epoch_open(w, w->next);
    MPI_Put(source, origin->count, origin->type, w->next, at, target->count, target->type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(source, origin->count, origin->type, w->next, at, target->count, target->type,
                   MPI_SUM, w->win);
    MPI_Get_accumulate(source, origin->count, origin->type, old, result->count, result->type,
                       w->next, at, target->count, target->type, MPI_SUM, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, origin->count, origin->type, w->next, at, target->count, target->type, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(w->cells, wanted, w->bytes);
    CHECK_BYTES(old, wanted_old, w->bytes);
    CHECK_BYTES(got, wanted_got, w->bytes);
    free(source), free(old), free(got), free(wanted), free(wanted_old), free(wanted_got);
}

static void try_each_kind_on_each_side(window_t *w)
{
    static side_t sides[KINDS];
    for (int kind = 0; kind < KINDS; kind++)
        make_side(kind, &sides[kind]);
    for (int kind = 0; kind < KINDS; kind++)
        for (int step = 0; step < 2; step++)
            exchange(w, &sides[(kind + step) % KINDS], &sides[kind],
                     &sides[(kind + 2 * step) % KINDS]);
    for (int kind = 0; kind < KINDS; kind++)
        MPI_Type_free(&sides[kind].type);
}

static void rule(void)
{
    on_main_windows((MPI_Aint)CELLS * CELL, try_each_kind_on_each_side);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
