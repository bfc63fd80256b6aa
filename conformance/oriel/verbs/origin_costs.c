/* Prints "ROW<tab>FIGURE" lines: what the origin does for a put or get that it repeats, and its
 * flush. The buffer is from malloc, the window is allocated, and the target waits inside MPI. */
#include "steps.h"
#include "window.h"

#include <stdio.h>
#include <stdlib.h>

enum { ORIGIN, TARGET };
enum { LONGEST = 1 << 20, WARM_UPS = 5, TRIES = 3 };

static void transfer(const window_t *w, bool is_put, void *buffer, int bytes)
{
    if (is_put)
        MPI_Put(buffer, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, w->win);
    else
        MPI_Get(buffer, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
}

/* The try with the fewest instructions is the one that polled least for the other side. */
static void measure_one(const window_t *w, bool is_put, void *buffer, int bytes)
{
    steps_t best = {.instructions = INT64_MAX};
    for (int i = 0; i < WARM_UPS; i++)
        transfer(w, is_put, buffer, bytes);
    for (int i = 0; i < TRIES; i++) {
        steps_begin(buffer, bytes);
        transfer(w, is_put, buffer, bytes);
        steps_t steps = steps_end();
        best = steps.instructions < best.instructions ? steps : best;
    }
    const struct {
        const char *name;
        double figure;
    } rows[] = {{"copies", (double)best.copied / bytes},
                {"registrations", (double)best.registrations},
                {"system calls", (double)best.system_calls},
                {"mallocs", (double)best.mallocs},
                {"instructions", (double)best.instructions}};
    for (int i = 0; i < COUNT_OF(rows); i++)
        printf("%s: %s of %d\t%g\n", rows[i].name, is_put ? "put" : "get", bytes, rows[i].figure);
    fflush(stdout);
}

static void measure(window_t *w)
{
    static const int sizes[] = {8, 4 << 10, 64 << 10, LONGEST};
    void *buffer = allocate(LONGEST);
    if (w->rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        for (int i = 0; i < 2 * COUNT_OF(sizes); i++)
            measure_one(w, i % 2 == 0, buffer, sizes[i / 2]);
        CHECK_OK(MPI_Win_unlock(TARGET, w->win));
    }
    meet(w->comm);
    free(buffer);
}

static void rule(void)
{
    if (world_size == 2)
        on_window(WINDOW_ALLOCATE, LONGEST, MPI_INFO_NULL, measure);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
