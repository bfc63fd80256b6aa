/* MPI-5.0 6.9.4, "MINLOC and MAXLOC": the six pair types accumulate element by element at any
 * count, though their extent may exceed their size. A tie keeps the lower index, and neither the
 * padding nor a later element changes. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { PAIRS = 1500, MAX_EXTENT = 32, BYTES = PAIRS * MAX_EXTENT, PADDING = 0xee };

typedef struct pair_type {
    const char *name;
    MPI_Datatype handle;
    size_t extent, value_size, index_at;
    void (*store)(void *pair, int value);
    bool (*equals)(const void *pair, int value);
} pair_type_t;

#define DEFINE_PAIR(name, value_type)                                                              \
    typedef struct {                                                                               \
        value_type value;                                                                          \
        int index;                                                                                 \
    } name##_pair_t;                                                                               \
    static void name##_store(void *pair, int value)                                                \
    {                                                                                              \
        ((name##_pair_t *)pair)->value = value;                                                    \
    }                                                                                              \
    static bool name##_equals(const void *pair, int value)                                         \
    {                                                                                              \
        return ((const name##_pair_t *)pair)->value == value;                                      \
    }
#define PAIR(handle, name)                                                                         \
    {                                                                                              \
#handle, handle, sizeof(name##_pair_t), sizeof((name##_pair_t){0}.value),                  \
            offsetof(name##_pair_t, index), name##_store, name##_equals                            \
    }

DEFINE_PAIR(short, short)
DEFINE_PAIR(int, int)
DEFINE_PAIR(long, long)
DEFINE_PAIR(float, float)
DEFINE_PAIR(double, double)
DEFINE_PAIR(long_double, long double)

/* What `who` offers for pair i. The window's size stands for the target's old contents. */
static int value_of(int who, int i)
{
    return (i * (who + 2) + who) % 5 - 2;
}

static int index_of(const window_t *w, int who, int i)
{
    return 70001 * ((who + i) % (w->size + 1)) - i;
}

static void fill(const window_t *w, const pair_type_t *type, unsigned char *pairs, int who,
                 int padding)
{
    memset(pairs, padding, BYTES);
    for (int i = 0; i < PAIRS; i++, pairs += type->extent) {
        type->store(pairs, value_of(who, i));
        *(int *)(pairs + type->index_at) = index_of(w, who, i);
    }
}

static int winner(const window_t *w, MPI_Op op, int i)
{
    if (op == MPI_REPLACE)
        return w->previous;
    int best = w->size;
    for (int who = 0; who < w->size; who++) {
        int lead = (value_of(who, i) - value_of(best, i)) * (op == MPI_MAXLOC ? 1 : -1);
        if (lead > 0 || (lead == 0 && index_of(w, who, i) < index_of(w, best, i)))
            best = who;
    }
    return best;
}

static void check_pair(const window_t *w, const pair_type_t *type, const unsigned char *pairs,
                       int i, int who)
{
    const unsigned char *pair = pairs + i * type->extent;
    CHECK(type->equals(pair, value_of(who, i)));
    CHECK_EQ(*(const int *)(pair + type->index_at), index_of(w, who, i));
    for (size_t at = type->value_size; at < type->extent; at++) {
        if (at < type->index_at || at >= type->index_at + sizeof(int))
            CHECK_EQ(pair[at], PADDING);
    }
}

/* A replacement goes to the next rank alone, and fetches; a reduction goes to every rank. */
static void reduce_pairs(window_t *w, const pair_type_t *type, MPI_Op op, int count)
{
    unsigned char *source = allocate(BYTES), *old = allocate(BYTES);
    MPI_Datatype handle = type->handle;
    fill(w, type, source, w->rank, 0);
    fill(w, type, w->base, w->size, PADDING);
    memset(old, PADDING, BYTES);
    epoch_open(w, w->next);
    if (op == MPI_REPLACE && count == 1)
        MPI_Fetch_and_op(source, old, handle, w->next, byte_at(w, w->next, 0), op, w->win);
    else if (op == MPI_REPLACE)
        MPI_Get_accumulate(source, count, handle, old, count, handle, w->next,
                           byte_at(w, w->next, 0), count, handle, op, w->win);
    for (int target = 0; op != MPI_REPLACE && target < w->size; target++)
        MPI_Accumulate(source, count, handle, target, byte_at(w, target, 0), count, handle, op,
                       w->win);
    epoch_close(w, w->next);
    for (int i = 0; i <= count; i++)
        check_pair(w, type, w->base, i, i < count ? winner(w, op, i) : w->size);
    for (int i = 0; op == MPI_REPLACE && i < count; i++)
        check_pair(w, type, old, i, w->size);
    free(source);
    free(old);
}

static void reduce_each_pair(window_t *w)
{
    const pair_type_t types[] = {
        PAIR(MPI_SHORT_INT, short),   PAIR(MPI_2INT, int),
        PAIR(MPI_LONG_INT, long),     PAIR(MPI_FLOAT_INT, float),
        PAIR(MPI_DOUBLE_INT, double), PAIR(MPI_LONG_DOUBLE_INT, long_double)};
    const MPI_Op ops[] = {MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE};
    const int counts[] = {1, 7, PAIRS - 1};
    for (int t = 0; t < COUNT_OF(types); t++) {
        for (int round = 0; round < 9; round++) {
            check_case("%d of %s, operation %d", counts[round / 3], types[t].name, round % 3);
            reduce_pairs(w, &types[t], ops[round % 3], counts[round / 3]);
        }
    }
}

static void rule(void)
{
    on_main_windows(BYTES, reduce_each_pair);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
