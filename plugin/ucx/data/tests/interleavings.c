/* Runs accumulates of every length on the same cells under the seeded scheduler, while some of the
 * cells, or their halves, become lock-free words. Threads stand for ranks too.
 *
 * A cell has 8 bytes. Its low half counts updates of 4 bytes. Two bytes of its high half each count
 * all other updates, so a torn read shows, and each update fetches a ticket of its own. */
#include "data/apply.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, CELLS = 12, UPDATES = 12, TICKETS = THREADS * UPDATES };

#define STEP_UP (UINT64_C(0x0101) << 32)

static struct {
    oriel_acc_locks_t locks;
    _Alignas(16) char bytes[16 + 8 * CELLS];
    oriel_memory_t memory;
    int updates, updates_per_cell, narrow_share, finished;
    uint64_t wanted[CELLS];
    bool is_taken[CELLS][TICKETS];
    const char *fault;
} world;

static bool is_in_window(const void *address)
{
    return (uintptr_t)address - (uintptr_t)world.bytes < sizeof world.bytes;
}

void *sim_copy(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        if (is_in_window(to) || is_in_window(from))
            sim_step();
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

/* A kernel may load a whole run long before it stores it. */
#define DEFINE_KERNEL(name, type, op)                                                              \
    static void name(char *to, int64_t to_stride, const char *from, int64_t from_stride,           \
                     int64_t length, int64_t rows)                                                 \
    {                                                                                              \
        for (int64_t row = 0; row < rows; row++) {                                                 \
            char run[8 * CELLS];                                                                   \
            sim_copy(run, to + row * to_stride, (size_t)length);                                   \
            oriel_kernels_baseline.reduce[type][op](run, 0, from + row * from_stride, 0, length,   \
                                                    1);                                            \
            sim_copy(to + row * to_stride, run, (size_t)length);                                   \
        }                                                                                          \
    }

DEFINE_KERNEL(sum_of_cells, ORIEL_TYPE_UINT64, ORIEL_OP_SUM)
DEFINE_KERNEL(sum_of_pairs, ORIEL_TYPE_INT128, ORIEL_OP_SUM)
DEFINE_KERNEL(maximum_of_cells, ORIEL_TYPE_UINT64, ORIEL_OP_MAX)

const oriel_kernels_t oriel_kernels_avx2 = {0}; /* never selected */

static void slow_down_kernels(void)
{
    static oriel_kernels_t kernels;
    kernels = oriel_kernels_baseline;
    kernels.reduce[ORIEL_TYPE_UINT64][ORIEL_OP_SUM] = sum_of_cells;
    kernels.reduce[ORIEL_TYPE_INT128][ORIEL_OP_SUM] = sum_of_pairs;
    kernels.reduce[ORIEL_TYPE_UINT64][ORIEL_OP_MAX] = maximum_of_cells;
    oriel_kernels = &kernels;
}

static void note_read(uint64_t old)
{
    if ((uint8_t)(old >> 32) != (uint8_t)(old >> 40))
        world.fault = "a read was not atomic";
}

static void note_update(int cell, uint64_t old)
{
    note_read(old);
    bool *is_taken = &world.is_taken[cell][(uint8_t)(old >> 32) % TICKETS];
    if (*is_taken)
        world.fault = "two updates fetched one value, so one was not atomic";
    *is_taken = true;
    world.wanted[cell] += STEP_UP;
}

static void apply(oriel_action_t action, oriel_op_t op, oriel_type_t type, int cell, int64_t bytes,
                  const uint64_t *operands, uint64_t *result)
{
    oriel_access_t access = {.bytes = bytes,
                             .origin.address = (void *)operands,
                             .result.address = result,
                             .compare = operands + 1,
                             .type = type,
                             .op = op};
    oriel_apply(world.memory, INT64_C(8) * cell, action, &access);
}

/* The moment at which a word is listed matters most, so the next wait for it will do. */
static void favour(int cell, int64_t width)
{
    oriel_acc_lock_t *lock = oriel_acc_lock_of(&world.locks, 0);
    lock->candidate = oriel_acc_lock_key(INT64_C(8) * cell, width);
    lock->votes = ORIEL_ACC_LOCK_VOTES - 1;
}

static void add_to_cell(int cell)
{
    uint64_t step = STEP_UP, old;
    favour(cell, 8);
    apply(ORIEL_ACTION_FETCH, ORIEL_OP_SUM, ORIEL_TYPE_UINT64, cell, 8, &step, &old);
    note_update(cell, old);
}

static void add_to_low_half(int cell)
{
    uint64_t one = 1;
    favour(cell, 4);
    apply(ORIEL_ACTION_ACCUMULATE, ORIEL_OP_SUM, ORIEL_TYPE_UINT32, cell, 4, &one, NULL);
    world.wanted[cell]++;
}

static void try_to_swap(int cell)
{
    uint64_t operands[2] = {0}, old;
    apply(ORIEL_ACTION_FETCH, ORIEL_OP_NO_OP, ORIEL_TYPE_INT64, cell, 8, operands, &operands[1]);
    note_read(operands[1]);
    operands[0] = operands[1] + STEP_UP;
    apply(ORIEL_ACTION_SWAP, ORIEL_OP_REPLACE, ORIEL_TYPE_INT64, cell, 8, operands, &old);
    if (old == operands[1])
        note_update(cell, old);
}

/* To every cell or every other, as elements of one cell or of two. */
static void add_to_many(void)
{
    uint64_t steps[CELLS], old[CELLS];
    int64_t span = 1 + sim_pick(2), stride = span * (1 + sim_pick(2)), rows = CELLS / stride;
    oriel_vector_t target = {0, 8 * span, rows, 8 * stride};
    if (span == stride)
        target = (oriel_vector_t){0, INT64_C(8) * CELLS, 1, 0};
    oriel_vector_t origin = target, result = target;
    origin.start = oriel_address(steps);
    result.start = oriel_address(old);
    for (int cell = 0; cell < CELLS; cell++)
        steps[cell] = STEP_UP;
    oriel_apply_vector(world.memory, ORIEL_OP_SUM,
                       span == 1 ? ORIEL_TYPE_UINT64 : ORIEL_TYPE_INT128, &target, &origin,
                       &result);
    for (int cell = 0; cell < CELLS; cell++)
        if (cell % stride < span)
            note_update(cell, old[cell]);
}

/* A maximum with 0 changes nothing, unless it stores what it has loaded. */
static void read_all(void)
{
    uint64_t zeros[CELLS] = {0}, old[CELLS];
    apply(ORIEL_ACTION_FETCH, sim_pick(2) == 0 ? ORIEL_OP_NO_OP : ORIEL_OP_MAX, ORIEL_TYPE_UINT64,
          0, sizeof old, zeros, old);
    for (int cell = 0; cell < CELLS; cell++)
        note_read(old[cell]);
}

static void mix(void)
{
    for (int i = 0; i < UPDATES; i++) {
        int cell = world.updates++ / world.updates_per_cell % CELLS, kind = sim_pick(16);
        if (kind == 0)
            add_to_many();
        else if (kind == 1)
            read_all();
        else if (kind == 2)
            try_to_swap(cell);
        else if (sim_pick(8) < world.narrow_share)
            add_to_low_half(cell);
        else
            add_to_cell(cell);
    }
    world.finished++;
}

static bool all_have_finished(void)
{
    return world.finished == THREADS;
}

static const char *every_mix_is_atomic(void)
{
    for (int i = 0; i < THREADS; i++)
        sim_spawn(mix);
    if (!sim_run(all_have_finished))
        return "the threads did not finish";
    bool is_right =
        memcmp(oriel_pointer(world.memory.base), world.wanted, sizeof world.wanted) == 0;
    return is_right ? world.fault : "an update was lost, so some were not atomic";
}

static int counted[THREADS], next_counter;

/* The first thread holds the lock most of the time. */
static void count_for_ever(void)
{
    uint64_t ones[CELLS] = {1, 1};
    for (int self = next_counter++;; counted[self]++) {
        apply(ORIEL_ACTION_ACCUMULATE, ORIEL_OP_SUM, ORIEL_TYPE_UINT64, 0,
              self == 0 ? sizeof ones : 8, ones, NULL);
        sim_yield();
    }
}

static bool first_has_started(void)
{
    return next_counter > 0;
}

static bool others_have_counted(void)
{
    for (int i = 1; i < THREADS; i++)
        if (counted[i] < 8 * ORIEL_ACC_LOCK_VOTES)
            return false;
    return true;
}

static const char *a_stopped_thread_holds_up_no_counter(void)
{
    world.memory.base = oriel_address(world.bytes);
    next_counter = 0;
    memset(counted, 0, sizeof counted);
    int first = sim_spawn(count_for_ever);
    sim_run(first_has_started);
    for (int i = 1; i < THREADS; i++)
        sim_spawn(count_for_ever);
    sim_run(others_have_counted);
    sim_suspend(first);
    memset(counted, 0, sizeof counted);
    return sim_run(others_have_counted) ? NULL : "a stopped thread held up a shared counter";
}

int main(int argc, char **argv)
{
    uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 2000;
    int listed = 0;
    slow_down_kernels();
    for (uint64_t seed = 0; seed < seeds; seed++) {
        memset(&world, 0, sizeof world);
        sim_start(seed);
        int skew = sim_pick(8) == 0 ? 4 : 0;
        world.memory = (oriel_memory_t){oriel_address(world.bytes) + skew, &world.locks};
        world.updates_per_cell = 2 + sim_pick(8);
        world.narrow_share = sim_pick(2) == 0 ? 1 : 7;
        const char *fault =
            seed % 64 == 63 ? a_stopped_thread_holds_up_no_counter() : every_mix_is_atomic();
        if (fault != NULL) {
            printf("seed %" PRIu64 ": %s\n", seed, fault);
            return EXIT_FAILURE;
        }
        listed += oriel_acc_lock_has_words(oriel_acc_lock_of(&world.locks, 0));
    }
    printf("%" PRIu64 " interleavings hold, %d of them with lock-free words\n", seeds, listed);
    return EXIT_SUCCESS;
}
