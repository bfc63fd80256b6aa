/* MPI-5.0 12.3.5, 12.5.2 and 12.5.4: the buffer of a long put or accumulate may be overwritten as
 * soon as a local flush, its request or MPI_Win_complete has completed it. That holds too while the
 * target is fetching from the origin, so that the origin's sends wait among its replies. */
#include "operation.h"

#include <stdlib.h>

enum { ORIGIN, TARGET };
enum { SLOTS = 4, SLOT_CELLS = 50000, SLOT_BYTES = SLOT_CELLS * CELL, GETS = 6 };

typedef enum completion {
    BY_FLUSH,
    BY_FLUSH_ALL,
    BY_REQUEST,
    BY_COMPLETE,
    COMPLETIONS
} completion_t;

static const window_t *fetched_from;

/* The lengths differ, so that the last message of each transfer does. */
static int cells_in(int slot)
{
    return SLOT_CELLS - slot * 9001;
}

static void send_slot(const window_t *w, routine_t routine, completion_t completion, int slot,
                      void *buffer)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Group target = group_of(w, 1, (int[]){TARGET});
    operation_t call = operation_on_cell(w, TARGET, slot * SLOT_CELLS, NULL);
    call.origin = buffer;
    call.count = call.target_count = cells_in(slot);
    call.op = MPI_REPLACE;
    if (completion == BY_COMPLETE)
        MPI_Win_start(target, 0, w->win);
    operation_call(completion == BY_REQUEST ? routine + RPUT : routine, &call, &request);
    if (completion == BY_FLUSH)
        MPI_Win_flush_local(TARGET, w->win);
    else if (completion == BY_FLUSH_ALL)
        MPI_Win_flush_local_all(w->win);
    else if (completion == BY_REQUEST)
        await(&request);
    else
        MPI_Win_complete(w->win);
    overwrite(buffer, cells_in(slot) * CELL);
    MPI_Group_free(&target);
}

static void fetch_meanwhile(const window_t *w, completion_t completion)
{
    enum { BYTES = SLOT_BYTES / GETS };
    unsigned char *buffer = allocate(SLOT_BYTES);
    MPI_Group origin = group_of(w, 1, (int[]){ORIGIN});
    if (completion == BY_COMPLETE)
        MPI_Win_post(origin, 0, w->win);
    for (int i = 0; i < GETS; i++) {
        MPI_Get(buffer + i * BYTES, BYTES, MPI_BYTE, ORIGIN, byte_at(fetched_from, ORIGIN, 0),
                BYTES, MPI_BYTE, fetched_from->win);
    }
    MPI_Win_flush(ORIGIN, fetched_from->win);
    if (completion == BY_COMPLETE)
        MPI_Win_wait(w->win);
    MPI_Group_free(&origin);
    free(buffer);
}

static void send_and_check(const window_t *w, routine_t routine, completion_t completion)
{
    static const char *const names[COMPLETIONS] = {"MPI_Win_flush_local", "MPI_Win_flush_local_all",
                                                   "its request", "MPI_Win_complete"};
    bool locks = w->rank == ORIGIN && completion != BY_COMPLETE;
    int seed = (routine * COMPLETIONS + completion) * SLOTS;
    void *buffer = allocate(SLOT_BYTES);
    check_case("%s, completed by %s", routine_name(routine), names[completion]);
    window_settle(w);
    if (locks)
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
    for (int slot = 0; slot < SLOTS; slot++) {
        fill_pattern(buffer, cells_in(slot) * CELL, seed + slot);
        meet(w->comm);
        if (w->rank == ORIGIN)
            send_slot(w, routine, completion, slot, buffer);
        else if (w->rank == TARGET)
            fetch_meanwhile(w, completion);
    }
    if (locks)
        MPI_Win_unlock(TARGET, w->win);
    window_settle(w);
    for (int slot = 0; w->rank == TARGET && slot < SLOTS; slot++) {
        fill_pattern(buffer, cells_in(slot) * CELL, seed + slot);
        CHECK_BYTES(w->base + slot * SLOT_BYTES, buffer, cells_in(slot) * CELL);
    }
    free(buffer);
}

static void send_every_way(window_t *w)
{
    for (completion_t completion = 0; completion < COMPLETIONS; completion++) {
        send_and_check(w, PUT, completion);
        send_and_check(w, ACCUMULATE, completion);
    }
}

static void with_a_second(window_t *w)
{
    fetched_from = w;
    MPI_Win_lock_all(0, w->win);
    on_window(w->kind, SLOTS * SLOT_BYTES, MPI_INFO_NULL, send_every_way);
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    if (world_size > 1)
        on_main_windows(SLOT_BYTES, with_a_second);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
