/* The route that ORIEL_ROUTE forces really carries puts and gets, on every kind of window and after
 * memory is detached and other memory attached. Without it, neighbours need neither rkey nor
 * messages for mapped memory, and copy long runs of private memory through the kernel.
 *
 *   routes_carry_the_bytes rkey|message|neighbours */
#include "counters.h"
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 256 << 10, OVERHEAD = 4096 };
static const char *route;

static void move_and_count(window_t *w, int length, bool private)
{
    unsigned char *sent = allocate(length), *got = allocate(length);
    MPI_Aint at = byte_at(w, w->next, 0);
    fill_pattern(sent, length, length + private);
    check_case("%d bytes", length);
    epoch_open(w, w->next);
    counters_t before = counters_of(w);
    MPI_Put(sent, length, MPI_BYTE, w->next, at, length, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get(got, length, MPI_BYTE, w->next, at, length, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    counters_t used = counters_since(w, before);
    epoch_close(w, w->next);
    CHECK_BYTES(got, sent, length);
    CHECK_BYTES(w->base, sent, length);

    bool by_kernel = strcmp(route, "neighbours") == 0 && private && length == BYTES;
    CHECK_EQ(used.rkey_bytes, strcmp(route, "rkey") == 0 ? 2 * length : 0);
    CHECK_EQ(used.copy_bytes, by_kernel ? 2 * length : 0);
    if (strcmp(route, "message") == 0)
        CHECK(used.message_bytes >= length);
    else if (strcmp(route, "neighbours") == 0 && !private)
        CHECK_EQ(used.messages, 0);
    else
        CHECK(used.message_bytes < OVERHEAD);
    free(sent);
    free(got);
}

static void move_into_fresh_memory(window_t *w, bool private)
{
    unsigned char *first = w->base;
    if (private)
        w->base = allocate(BYTES);
    else
        MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &w->base);
    MPI_Win_attach(w->win, w->base, BYTES);
    gather_addresses(w->comm, w->base, w->starts);
    move_and_count(w, BYTES, private);
    MPI_Win_detach(w->win, w->base);
    if (private)
        free(w->base);
    else
        MPI_Free_mem(w->base);
    w->base = first;
}

static void count_bytes(window_t *w)
{
    bool private = w->kind == WINDOW_CREATE_MALLOC || w->kind == WINDOW_DYNAMIC_MALLOC;
    epoch_choose(w, EPOCH_LOCK_SHARED);
    move_and_count(w, CELL, private);
    move_and_count(w, BYTES, private);
    for (int round = 0; window_is_dynamic(w) && round < 4; round++)
        move_into_fresh_memory(w, round >= 2);
}

static void rule(void)
{
    const window_kind_t kinds[] = {WINDOW_ALLOCATE, WINDOW_CREATE_ALLOC_MEM, WINDOW_CREATE_MALLOC,
                                   WINDOW_DYNAMIC_ALLOC_MEM, WINDOW_DYNAMIC_MALLOC};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        on_counted_window(kinds[i], BYTES, count_bytes);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    route = argv[1];
    return check_run(argc, argv, rule);
}
