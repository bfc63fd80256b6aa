/* A neighbour that waits in MPI does half of a long copy to or from its private memory. Whoever
 * does each half, and wherever the run is cut, exactly its bytes move. */
#include "counters.h"
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 3 << 20, ORIGIN = 0, TARGET = 1, SECONDS = 20 };
static const int lengths[] = {32767, 32768, 32769, 100001, 1 << 20, (1 << 20) + 1, 2500003};

static void put_and_get(window_t *w, unsigned char *model, int at, int length, uint64_t seed)
{
    unsigned char *got = allocate(length + 2);
    check_case("%d bytes at %d", length, at);
    fill_pattern(model + at, length, seed);
    MPI_Put(model + at, length, MPI_BYTE, TARGET, byte_at(w, TARGET, at), length, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
    MPI_Get(got + 1, length, MPI_BYTE, TARGET, byte_at(w, TARGET, at), length, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
    CHECK_BYTES(got + 1, model + at, length);
    CHECK(got[0] == 0 && got[length + 1] == 0);
    free(got);
}

/* The target may be off its core at any one moment, so this goes on until it has helped. */
static void copy_until_helped(window_t *w, unsigned char *model)
{
    double deadline = MPI_Wtime() + SECONDS;
    int round = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
    do {
        for (int i = 0; i < COUNT_OF(lengths); i++)
            put_and_get(w, model, (round * 4099 + i) % (BYTES - lengths[i]), lengths[i], round + i);
    } while (++round < 8 ||
             (oriel_count(w->win, "oriel_helped_bytes") == 0 && MPI_Wtime() < deadline));
    MPI_Win_unlock(TARGET, w->win);
    CHECK(oriel_count(w->win, "oriel_helped_bytes") > 0);
    CHECK(oriel_count(w->win, "oriel_helped_bytes") <= oriel_count(w->win, "oriel_copy_bytes") / 2);
}

static void share(window_t *w)
{
    unsigned char *model = allocate(BYTES);
    if (w->rank == ORIGIN)
        copy_until_helped(w, model);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, w->win);
    MPI_Bcast(model, BYTES, MPI_BYTE, ORIGIN, w->comm);
    if (w->rank == TARGET)
        CHECK_BYTES(w->base, model, BYTES);
    free(model);
}

static void rule(void)
{
    on_counted_window(WINDOW_CREATE_MALLOC, BYTES, share);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, BYTES, share);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
