/* MPI-5.0 12.3: an operation names the bytes that are at an address now. When new pages replace
 * the old at one address, a registration that was kept would reach the old ones. */
#include "window.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ORIGIN, TARGET };
enum { BYTES = 1 << 20, ROUNDS = 3 };

static unsigned char *buffer, wanted[BYTES];
static int seed;

/* Gives `buffer` new pages, which on the rank `source` hold the next pattern. */
static void remap(int source)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    if (buffer != NULL)
        munmap(buffer, BYTES);
    buffer = mmap(buffer, BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (!CHECK(buffer != MAP_FAILED))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    fill_pattern(wanted, BYTES, ++seed);
    fill_pattern(buffer, BYTES, world_rank == source ? seed : 0);
}

static void transfer(window_t *w, bool is_put)
{
    MPI_Aint at = byte_at(w, TARGET, 0);
    window_settle(w);
    if (w->rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        if (is_put)
            MPI_Put(buffer, BYTES, MPI_BYTE, TARGET, at, BYTES, MPI_BYTE, w->win);
        else
            MPI_Get(buffer, BYTES, MPI_BYTE, TARGET, at, BYTES, MPI_BYTE, w->win);
        MPI_Win_unlock(TARGET, w->win);
        CHECK_BYTES(buffer, wanted, BYTES);
    }
    window_settle(w);
    if (w->rank == TARGET)
        CHECK_BYTES(w->base, wanted, BYTES);
}

static void as_origin_buffer(window_t *w)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        bool is_put = round % 2 == 0;
        check_case("buffer of a %s", is_put ? "put" : "get");
        remap(is_put ? ORIGIN : TARGET);
        if (!is_put)
            fill_pattern(w->base, BYTES, seed);
        transfer(w, is_put);
    }
}

static void as_attached_region(window_t *w)
{
    window_t region = *w;
    region.starts = allocate(w->size * sizeof *region.starts);
    check_case("attached region");
    for (int round = 0; round < ROUNDS; round++) {
        remap(ORIGIN);
        region.base = buffer;
        MPI_Win_attach(w->win, buffer, BYTES);
        gather_addresses(w->comm, buffer, region.starts);
        transfer(&region, true);
        MPI_Win_detach(w->win, buffer);
    }
    free(region.starts);
}

static void as_window(void)
{
    remap(ORIGIN);
    window_t w = {.kind = WINDOW_CREATE_MALLOC, .base = buffer, .bytes = BYTES};
    CHECK_OK(window_make(&w, MPI_INFO_NULL));
    check_case("window memory");
    transfer(&w, true);
    MPI_Win_free(&w.win);
    free(w.starts);
}

static void as_message(void)
{
    MPI_Request request;
    check_case("buffer of the host's broadcast");
    remap(ORIGIN);
    MPI_Ibcast(buffer, BYTES, MPI_BYTE, ORIGIN, MPI_COMM_WORLD, &request);
    await(&request);
    CHECK_BYTES(buffer, wanted, BYTES);
}

static void rule(void)
{
    if (world_size < 2)
        return;
    for (int round = 0; round < ROUNDS; round++) {
        as_message();
        as_window();
    }
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, as_origin_buffer);
    on_window(WINDOW_DYNAMIC_MALLOC, CELL, MPI_INFO_NULL, as_attached_region);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
