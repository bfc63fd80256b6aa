/* MPI-5.0 12.7.1, "Atomicity": every rank adds to a few counters one at a time, and now and then
 * to the whole array that holds them, or reads it. No update is lost, whatever their type. */
#include "window.h"

#include <string.h>

enum { ELEMENTS = 24, COUNTERS = 3, SPACING = 5, ROUNDS = 40, ADDS = 60 };

typedef union array {
    int32_t narrow[ELEMENTS];
    int64_t wide[ELEMENTS];
    double real[ELEMENTS];
} array_t;

static MPI_Datatype type;

static int64_t element_of(const array_t *array, int i)
{
    return type == MPI_INT32_T   ? array->narrow[i]
           : type == MPI_INT64_T ? array->wide[i]
                                 : (int64_t)array->real[i];
}

static void fill_with_ones(array_t *array)
{
    for (int i = 0; i < ELEMENTS; i++) {
        if (type == MPI_INT32_T)
            array->narrow[i] = 1;
        else if (type == MPI_INT64_T)
            array->wide[i] = 1;
        else
            array->real[i] = 1;
    }
}

static void count(window_t *w)
{
    static array_t ones, olds[ADDS], all;
    int size;
    MPI_Type_size(type, &size);
    fill_with_ones(&ones);
    MPI_Win_lock_all(0, w->win);
    meet(w->comm);
    for (int round = 0; round < ROUNDS; round++) {
        int counter = round * COUNTERS / ROUNDS * SPACING;
        for (int i = 0; i < ADDS; i++)
            MPI_Fetch_and_op(&ones, &olds[i], type, 0, byte_at(w, 0, (MPI_Aint)counter * size),
                             MPI_SUM, w->win);
        MPI_Get_accumulate(&ones, ELEMENTS, type, &all, ELEMENTS, type, 0, byte_at(w, 0, 0),
                           ELEMENTS, type, round % 2 == 0 ? MPI_SUM : MPI_NO_OP, w->win);
        MPI_Win_flush(0, w->win);
        int64_t seen = -1;
        for (int i = 0; i < ADDS; seen = element_of(&olds[i++], 0))
            CHECK(element_of(&olds[i], 0) > seen);
        CHECK(element_of(&all, counter) > seen);
    }
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    int64_t wanted[ELEMENTS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        wanted[round * COUNTERS / ROUNDS * SPACING] += ADDS;
    memcpy(&all, w->base, sizeof all);
    for (int i = 0; w->rank == 0 && i < ELEMENTS; i++)
        CHECK_EQ(element_of(&all, i), (wanted[i] + ROUNDS / 2) * w->size);
}

static void rule(void)
{
    const MPI_Datatype types[] = {MPI_INT32_T, MPI_INT64_T, MPI_DOUBLE};
    for (int i = 0; i < COUNT_OF(types); i++) {
        type = types[i];
        check_case("type %d", i);
        on_main_windows(sizeof(array_t), count);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
