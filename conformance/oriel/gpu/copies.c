/* How the bytes move: from device to device between neighbours, and in few calls of the driver. */
#include "promises.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL = 4096, LARGE = 3 << 20 };
enum { ROWS = 2000, WIDTH = 3, PITCH = 5, FEW_CALLS = ROWS / 20, FEW_COPIES = 8 };

/* The first trip may ask for the handle. The second needs no message, and no help from the host. */
static void neighbours_copy_directly(window_t *w)
{
    int target = target_of(w), bytes = (int)w->bytes;
    check_case("%d bytes", bytes);
    check_round_trip(w, GPU_DEVICE, bytes, 1);
    if (!all_are_neighbours())
        return;
    void *sent = gpu_pattern(GPU_DEVICE, bytes, 2), *got = gpu_pattern(GPU_DEVICE, bytes, 0);
    MPI_Win_lock_all(0, w->win);
    meet(w->comm);
    int64_t messages = counters_of(w).messages, opens = mock.count(MOCK_OPENS);
    int64_t direct = mock.count(MOCK_DEVICE_TO_DEVICE_BYTES), staged = mock.count(MOCK_HOST_BYTES);
    meet(w->comm);
    if (w->rank == 0) {
        MPI_Put(sent, bytes, MPI_BYTE, target, byte_at(w, target, 0), bytes, MPI_BYTE, w->win);
        MPI_Win_flush(target, w->win);
        MPI_Get(got, bytes, MPI_BYTE, target, byte_at(w, target, 0), bytes, MPI_BYTE, w->win);
        MPI_Win_flush(target, w->win);
    }
    meet(w->comm);
    CHECK_EQ(counters_of(w).messages, messages);
    CHECK_EQ(mock.count(MOCK_OPENS), opens);
    CHECK_EQ(mock.count(MOCK_HOST_BYTES), staged);
    CHECK_EQ(mock.count(MOCK_DEVICE_TO_DEVICE_BYTES) - direct, w->rank == 0 ? 2 * bytes : 0);
    meet(w->comm);
    MPI_Win_unlock_all(w->win);
    CHECK(gpu_holds(got, bytes, w->rank == 0 ? 2 : 0));
    CHECK(gpu_holds(w->base, bytes, w->rank == target ? 2 : 0));
    gpu_free(GPU_DEVICE, sent);
    gpu_free(GPU_DEVICE, got);
}

/* As under a caching allocator: the window is the middle of an allocation that is itself small. */
static void suballocations_copy_directly(window_kind_t kind)
{
    enum { EDGE = 1000 };
    void *first = gpu_pattern(GPU_DEVICE, SMALL, 3);
    unsigned char *block = gpu_pattern(GPU_DEVICE, SMALL + 2 * EDGE, 0);
    on_memory(kind, block + EDGE, SMALL, neighbours_copy_directly);
    CHECK(gpu_holds(first, SMALL, 3));
    CHECK(gpu_holds(block, EDGE, 0) && gpu_holds(block + EDGE + SMALL, EDGE, 0));
    gpu_free(GPU_DEVICE, block);
    gpu_free(GPU_DEVICE, first);
}

/* The origin has the old allocation mapped when the target frees it. */
static void replace_the_region(window_t *w)
{
    for (int round = 0; round < 3; round++) {
        void *old = w->base;
        neighbours_copy_directly(w);
        MPI_Win_detach(w->win, w->base);
        gpu_free(GPU_DEVICE, w->base);
        w->base = gpu_pattern(GPU_DEVICE, w->bytes, 0);
        REQUIRE(w->base == old);
        MPI_Win_attach(w->win, w->base, w->bytes);
    }
}

static void two_windows_share_an_allocation(window_t *w)
{
    check_round_trip(w, GPU_DEVICE, SMALL, 4);
    gpu_fill(w->base, SMALL, 0);
    on_memory(w->kind, w->base, SMALL, neighbours_copy_directly);
    check_round_trip(w, GPU_DEVICE, SMALL, 5);
}

static void works_without_a_mapping(window_t *w)
{
    for (gpu_memory_t memory = 0; memory < GPU_MEMORIES; memory++) {
        check_case("buffers in %s memory", gpu_memory_name(memory));
        check_round_trip(w, memory, (int)w->bytes, 6 + memory);
    }
    CHECK_EQ(mock.count(MOCK_MAPPINGS), 0);
}

/* Returns this rank's count of a counter while rank 0 makes the call and completes it. */
static int64_t count_during(const window_t *w, routine_t routine, const operation_t *call,
                            mock_counter_t counter)
{
    meet(w->comm);
    int64_t before = mock.count(counter);
    meet(w->comm);
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, call->rank, 0, w->win);
        CHECK_OK(operation_start(routine, call));
        MPI_Win_unlock(call->rank, w->win);
    }
    meet(w->comm);
    return mock.count(counter) - before;
}

/* Whether the cells in the vector hold their index times `factor`, and those between them 0. */
static bool rows_hold(const int64_t *memory, int factor)
{
    static int64_t cells[ROWS * PITCH];
    int wrong = 0;
    gpu_copy(cells, memory, sizeof cells);
    for (int i = 0; i < ROWS * PITCH; i++)
        wrong += cells[i] != (i % PITCH < WIDTH ? factor * i : 0);
    return wrong == 0;
}

static bool driver_takes_any_pitch = true;

static void move_rows(const window_t *w, gpu_memory_t memory)
{
    static int64_t cells[ROWS * PITCH];
    static const routine_t routines[] = {PUT, ACCUMULATE, GET_ACCUMULATE, GET};
    for (int i = 0; i < ROWS * PITCH; i++)
        cells[i] = i;
    int64_t *sent = gpu_allocate(memory, sizeof cells), *got = gpu_pattern(memory, sizeof cells, 0);
    gpu_copy(sent, cells, sizeof cells);
    operation_t call = operation_on_cell(w, target_of(w), 0, got);
    MPI_Type_vector(ROWS, WIDTH, PITCH, MPI_INT64_T, &call.type);
    MPI_Type_commit(&call.type);
    call.result_type = call.target_type = call.type;
    call.origin = sent;
    for (int i = 0; i < 2 * COUNT_OF(routines); i++) {
        mock_counter_t counter = i % 2 == 0 ? MOCK_CALLS : MOCK_COPIES;
        int64_t count = count_during(w, routines[i / 2], &call, counter);
        int64_t most = counter == MOCK_CALLS ? FEW_CALLS : 2 * FEW_COPIES;
        check_case("%s on %s memory takes %d %s", routine_name(routines[i / 2]),
                   gpu_memory_name(memory), (int)count, i % 2 == 0 ? "calls" : "copies");
        if (driver_takes_any_pitch)
            CHECK(count <= most);
    }
    /* One put's worth, two accumulates and two get-accumulates. */
    CHECK(rows_hold(got, w->rank == 0 ? 5 : 0));
    CHECK(rows_hold(w->cells, w->rank == target_of(w) ? 5 : 0));
    MPI_Type_free(&call.type);
    gpu_free(memory, sent);
    gpu_free(memory, got);
}

static void rows_take_few_calls(window_t *w)
{
    move_rows(w, GPU_DEVICE);
    move_rows(w, GPU_HOST);
}

/* Two cells, further apart than any pitch that the driver takes. */
static void rows_may_be_far_apart(window_t *w)
{
    const int64_t values[] = {11, 22}, far = w->bytes / CELL - 1;
    int64_t *sent = gpu_allocate(GPU_DEVICE, sizeof values);
    gpu_copy(sent, values, sizeof values);
    operation_t call = operation_on_cell(w, target_of(w), 0, NULL);
    MPI_Type_create_hvector(2, 1, far * CELL, MPI_INT64_T, &call.target_type);
    MPI_Type_commit(&call.target_type);
    call.origin = sent;
    call.count = 2;
    count_during(w, PUT, &call, MOCK_CALLS);
    count_during(w, ACCUMULATE, &call, MOCK_CALLS);
    if (w->rank == target_of(w))
        CHECK(gpu_cell(w->cells) == 22 && gpu_cell(w->cells + far) == 44);
    MPI_Type_free(&call.target_type);
    gpu_free(GPU_DEVICE, sent);
}

void copy_promises(void)
{
    const MPI_Aint huge = (MPI_Aint)MOCK_MAX_PITCH + 1 + SMALL;
    on_device_windows(CELL, neighbours_copy_directly);
    on_device_windows(LARGE, neighbours_copy_directly);
    suballocations_copy_directly(WINDOW_CREATE_MALLOC);
    suballocations_copy_directly(WINDOW_DYNAMIC_MALLOC);
    /* Once MPI_Win_free has returned, nobody has the memory mapped. */
    CHECK_EQ(mock.count(MOCK_FREED_WHILE_MAPPED), 0);
    on_gpu_window(WINDOW_DYNAMIC_MALLOC, GPU_DEVICE, SMALL, replace_the_region);
    on_device_windows(SMALL, two_windows_share_an_allocation);
    on_gpu_window(WINDOW_CREATE_MALLOC, GPU_POOLED, LARGE, works_without_a_mapping);
    on_gpu_window(WINDOW_DYNAMIC_MALLOC, GPU_MANAGED, SMALL, works_without_a_mapping);
    on_device_windows(ROWS * PITCH * CELL, rows_take_few_calls);
    on_gpu_window(WINDOW_CREATE_MALLOC, GPU_HOST, ROWS * PITCH * CELL, rows_take_few_calls);

    mock.refuse_odd_pitches(true);
    driver_takes_any_pitch = false;
    on_device_windows(ROWS * PITCH * CELL, rows_take_few_calls);
    mock.refuse_odd_pitches(false);

    void *base = gpu_allocate(GPU_DEVICE, huge);
    on_memory(WINDOW_CREATE_MALLOC, base, huge, rows_may_be_far_apart);
    gpu_free(GPU_DEVICE, base);
}
