#include "small_counts.h"

#include "stop.h"
#include <internal/words.h>

#include <stdbool.h>
#include <string.h>

static bool fits(word_t count)
{
    return (intptr_t)count == (int)count;
}

/* The host will store an int, which on a little-endian machine is the low half of the word. */
static bool clear(word_t address)
{
    if (address != 0)
        *(word_t *)address = 0;
    return true;
}

/* Applies `X` to each routine, and to whether its arguments suit the form with small counts. */
#define EACH_ROUTINE(X)                                                                            \
    X(MPI_Win_create, fits(c))                                                                     \
    X(MPI_Win_allocate, fits(b))                                                                   \
    X(MPI_Win_allocate_shared, fits(b))                                                            \
    X(MPI_Win_shared_query, clear(d))                                                              \
    X(MPI_Put, fits(b) && fits(f))                                                                 \
    X(MPI_Rput, fits(b) && fits(f))                                                                \
    X(MPI_Get, fits(b) && fits(f))                                                                 \
    X(MPI_Rget, fits(b) && fits(f))                                                                \
    X(MPI_Accumulate, fits(b) && fits(f))                                                          \
    X(MPI_Raccumulate, fits(b) && fits(f))                                                         \
    X(MPI_Get_accumulate, fits(b) && fits(e) && fits(i))                                           \
    X(MPI_Rget_accumulate, fits(b) && fits(e) && fits(i))

#define DEFINE_STAND_IN(name, suits)                                                               \
    extern routine_fn name;                                                                        \
    __attribute__((no_sanitize_address)) static word_t name##_stand_in(PARAMETERS)                 \
    {                                                                                              \
        if (!(suits))                                                                              \
            oriel_symbol_stop(#name "_c", "this MPI has no routine for a count that large");       \
        word_t result = name(ARGUMENTS);                                                           \
        FORBID_TAIL_CALL();                                                                        \
        return result;                                                                             \
    }

EACH_ROUTINE(DEFINE_STAND_IN)

void *oriel_small_counts_find(const char *name)
{
#define ROW(name, suits) {#name "_c", name##_stand_in},
    static const struct {
        const char *name;
        routine_fn *stand_in;
    } rows[] = {EACH_ROUTINE(ROW)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(name + (*name == 'P'), rows[i].name) == 0)
            return (void *)rows[i].stand_in;
    }
    return NULL;
}
