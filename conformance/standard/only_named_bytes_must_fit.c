/* MPI-5.0 12.3.1, "Put": only the bytes that the target datatype names must lie in the window.
 * They may lie below the displacement, start at the first byte or end at the last. */
#include "window.h"

enum { CELLS = 16, PICKS = 3 };

/* All in cells. The lower bound is the first offset. */
typedef struct shape {
    const char *name;
    int disp, offsets[PICKS], extent, count;
} shape_t;

static const shape_t shapes[] = {
    {"reaches down to the first cell", 7, {-7, -4, -2}, 7, 1},
    {"its extent passes the end", 15, {-5, -1, 0}, 8, 1},
    {"the displacement is the end", 16, {-6, -3, -1}, 6, 1},
    {"a positive lower bound", 0, {10, 12, 15}, 6, 1},
    {"repeats from end to end", 1, {-1, 1, 2}, 4, 4},
    {"only the last gap is outside", 3, {-3, -1, 0}, 6, 3},
    {"a negative extent", 12, {0, 1, 3}, -4, 4},
};

static void use_shape(window_t *w, const shape_t *shape)
{
    int64_t source[CELLS], got[CELLS] = {0}, wanted[CELLS] = {0};
    int count = PICKS * shape->count;
    MPI_Aint at = cell_at(w, w->next, shape->disp);
    MPI_Datatype picks, type;
    MPI_Type_create_indexed_block(PICKS, 1, shape->offsets, MPI_INT64_T, &picks);
    MPI_Type_create_resized(picks, shape->offsets[0] * CELL, shape->extent * CELL, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < CELLS; i++) {
        w->cells[i] = 0;
        source[i] = i + 1;
    }
    epoch_open(w, w->next);
    MPI_Put(source, count, MPI_INT64_T, w->next, at, shape->count, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(source, count, MPI_INT64_T, w->next, at, shape->count, type, MPI_SUM, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, count, MPI_INT64_T, w->next, at, shape->count, type, w->win);
    epoch_close(w, w->next);
    for (int i = 0; i < count; i++) {
        wanted[shape->disp + i / PICKS * shape->extent + shape->offsets[i % PICKS]] = 2 * source[i];
        CHECK_EQ(got[i], 2 * source[i]);
    }
    CHECK_BYTES(w->cells, wanted, sizeof wanted);
    MPI_Type_free(&type);
    MPI_Type_free(&picks);
}

static void use_each_shape(window_t *w)
{
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        check_case("%s", shapes[i].name);
        use_shape(w, &shapes[i]);
    }
}

static void rule(void)
{
    on_every_window(CELLS * CELL, use_each_shape);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
