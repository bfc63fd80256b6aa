/* What holds for host memory holds for a device's: atomicity, range checks, progress, completion.
 */
#include "promises.h"
#include "workers.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { CELLS = 40000, HOT = CELLS - 7, THREADS = 3, ROUNDS = 6, SHORT_PER_ROUND = 10 };
enum { LONG_BYTES = 1 << 20, GIVE_UP_SECONDS = 20 };

static _Atomic int64_t swaps_won;

/* Adds 1 to a cell that others are adding to, if nobody has since it was read. */
static void try_to_swap(const window_t *w, int64_t *buffer)
{
    int64_t seen = fetch_cell(w, MPI_NO_OP, 0, 0, HOT), pair[] = {seen + 1, seen};
    gpu_copy(buffer, pair, sizeof pair);
    MPI_Compare_and_swap(buffer, buffer + 1, buffer + 2, MPI_INT64_T, 0, cell_at(w, 0, HOT),
                         w->win);
    MPI_Win_flush(0, w->win);
    swaps_won += gpu_cell(buffer + 2) == seen;
}

/* Every rank, the owner among them, adds to rank 0's cells from two kinds of memory. */
static void add_to_all_and_to_one(const window_t *w, int thread)
{
    gpu_memory_t memory = thread == 0 ? GPU_HOST : GPU_DEVICE;
    int64_t *ones = allocate(CELLS * CELL), *sent = gpu_allocate(memory, CELLS * CELL);
    int64_t *buffer = gpu_allocate(memory, 3 * CELL);
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    gpu_copy(sent, ones, CELLS * CELL);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(sent, CELLS, MPI_INT64_T, 0, cell_at(w, 0, 0), CELLS, MPI_INT64_T, MPI_SUM,
                       w->win);
        for (int i = 0; i < SHORT_PER_ROUND; i++) {
            MPI_Fetch_and_op(sent, buffer, MPI_INT64_T, 0, cell_at(w, 0, HOT), MPI_SUM, w->win);
            MPI_Win_flush(0, w->win);
        }
        try_to_swap(w, buffer);
    }
    gpu_free(memory, buffer);
    gpu_free(memory, sent);
    free(ones);
}

static void accumulates_are_atomic(window_t *w)
{
    static int64_t cells[CELLS];
    int64_t each = w->rank == 0 ? ROUNDS * THREADS * w->size : 0, wrong = 0;
    swaps_won = 0;
    MPI_Win_lock_all(0, w->win);
    in_threads(THREADS, w, add_to_all_and_to_one);
    MPI_Win_unlock_all(w->win);
    int64_t swaps = sum_over(w->comm, swaps_won);
    gpu_copy(cells, w->cells, sizeof cells);
    for (int i = 0; i < CELLS; i++)
        wrong += i != HOT && cells[i] != each;
    CHECK_EQ(wrong, 0);
    CHECK_EQ(cells[HOT], w->rank == 0 ? each * (1 + SHORT_PER_ROUND) + swaps : 0);
}

/* The window ends inside its allocation, so the driver would copy beyond it without complaint. */
static void overrun_the_window(window_t *w)
{
    int64_t *sent = gpu_pattern(GPU_DEVICE, w->bytes, 1),
            *got = gpu_pattern(GPU_DEVICE, w->bytes, 2);
    int cells = (int)(w->bytes / CELL);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (int turn = 0; turn < 2 * ROUTINES; turn++) {
        routine_t routine = turn / 2;
        int rank = turn % 2 == 0 ? w->rank : w->next;
        operation_t call = operation_on_cell(w, rank, routine_has_counts(routine) ? 1 : cells, got);
        call.origin = call.compare = sent;
        call.count = call.result_count = call.target_count = cells;
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, w->win);
        int code = operation_start(routine, &call), closing = MPI_Win_unlock(rank, w->win);
        CHECK_CLASS(code != MPI_SUCCESS ? code : closing, MPI_ERR_RMA_RANGE);
    }
    CHECK(gpu_holds(got, w->bytes, 2));
    gpu_free(GPU_DEVICE, sent);
    gpu_free(GPU_DEVICE, got);
}

static void overruns_change_no_byte(window_kind_t kind)
{
    enum { EDGE = 64 };
    unsigned char *block = gpu_pattern(GPU_DEVICE, LONG_BYTES + 2 * EDGE, 3);
    on_memory(kind, block + EDGE, LONG_BYTES, overrun_the_window);
    CHECK(gpu_holds(block, LONG_BYTES + 2 * EDGE, 3));
    gpu_free(GPU_DEVICE, block);
}

/* The target stays outside MPI until it sees the last of these, so no time is measured. */
static void computing_target_is_served(window_t *w)
{
    int target = target_of(w);
    const MPI_Aint flag = LONG_BYTES / CELL;
    if (w->rank == target) {
        notify(w->comm, 0);
        for (time_t start = time(NULL);
             gpu_cell(w->cells + flag) != 3 && time(NULL) - start < GIVE_UP_SECONDS;)
            sched_yield();
        CHECK_EQ(gpu_cell(w->cells + flag), 3);
        CHECK(gpu_holds(w->base, LONG_BYTES, 4));
    } else if (w->rank == 0) {
        void *sent = gpu_pattern(GPU_DEVICE, LONG_BYTES, 4);
        await_notice(w->comm, target);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        MPI_Put(sent, LONG_BYTES, MPI_BYTE, target, byte_at(w, target, 0), LONG_BYTES, MPI_BYTE,
                w->win);
        CHECK_EQ(read_cell(w, target, flag), 0);
        CHECK_EQ(fetch_cell(w, MPI_SUM, 1, target, flag), 0);
        CHECK_EQ(fetch_cell(w, MPI_SUM, 2, target, flag), 1);
        MPI_Win_unlock(target, w->win);
        gpu_free(GPU_DEVICE, sent);
    }
    meet(w->comm);
}

/* The target makes no call on the window before it reads, on a stream of its own as a kernel would.
 */
static void flush_leaves_nothing_to_wait_for(window_t *w)
{
    int target = target_of(w);
    MPI_Win_lock_all(0, w->win);
    for (int turn = 0; turn < 4 * GPU_MEMORIES; turn++) {
        gpu_memory_t memory = turn / 4;
        int bytes = turn % 2 == 0 ? CELL : LONG_BYTES;
        void *sent = gpu_pattern(memory, bytes, 10 + turn);
        operation_t call = operation_on_cell(w, target, 0, NULL);
        call.origin = sent;
        call.count = call.target_count = bytes / CELL;
        call.op = MPI_REPLACE;
        if (w->rank == 0) {
            operation_start(turn / 2 % 2 == 0 ? PUT : ACCUMULATE, &call);
            MPI_Win_flush(target, w->win);
        }
        meet(w->comm);
        check_case("turn %d", turn);
        CHECK_EQ(mock.count(MOCK_PENDING_COPIES), 0);
        CHECK(w->rank != target || gpu_holds(w->base, bytes, 10 + turn));
        meet(w->comm);
        gpu_free(memory, sent);
    }
    MPI_Win_unlock_all(w->win);
}

/* cuMemcpy from pageable memory may return before its data is on the device. */
static void put_follows_a_synchronous_copy(window_t *w)
{
    int64_t *sent = gpu_allocate(GPU_DEVICE, CELL);
    CUcontext popped;
    for (int64_t value = 1; value <= 3; value++) {
        CU(cuCtxPushCurrent_v2(gpu_context()));
        CU(cuMemcpy(gpu_address(sent), gpu_address(&value), CELL));
        CU(cuCtxPopCurrent_v2(&popped));
        epoch_open(w, w->next);
        put_cell(w, sent, w->next, 0);
        epoch_close(w, w->next);
        CHECK_EQ(gpu_cell(w->cells), value);
        meet(w->comm);
    }
    gpu_free(GPU_DEVICE, sent);
}

void access_promises(void)
{
    on_device_windows(CELLS * CELL, accumulates_are_atomic);
    on_gpu_window(WINDOW_CREATE_MALLOC, GPU_MANAGED, CELLS * CELL, accumulates_are_atomic);
    on_window(WINDOW_ALLOCATE, CELLS * CELL, MPI_INFO_NULL, accumulates_are_atomic);
    overruns_change_no_byte(WINDOW_CREATE_MALLOC);
    overruns_change_no_byte(WINDOW_DYNAMIC_MALLOC);
    on_device_windows(LONG_BYTES + CELL, computing_target_is_served);
    on_device_windows(LONG_BYTES, flush_leaves_nothing_to_wait_for);
    on_device_windows(CELL, put_follows_a_synchronous_copy);
}
