#include "window.h"

#include "placement.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Memory that the test provides has a guard on each side, which no operation may change. */
enum { GUARD = 64, GUARD_SEED = 77, FIXED_BYTES = WINDOW_MAX_FIXED_BYTES + 2 * GUARD };

typedef enum memory { FROM_WINDOW, FROM_MPI, FROM_MALLOC, FROM_STATIC, FROM_STACK, MIXED } memory_t;

static const struct {
    const char *name;
    memory_t memory;
} kinds[WINDOW_KINDS] = {
    {"allocate", FROM_WINDOW},       {"shared", FROM_WINDOW},
    {"create-allocmem", FROM_MPI},   {"create-malloc", FROM_MALLOC},
    {"create-static", FROM_STATIC},  {"create-stack", FROM_STACK},
    {"create-mixed", MIXED},         {"dynamic-allocmem", FROM_MPI},
    {"dynamic-malloc", FROM_MALLOC}, {"dynamic-static", FROM_STATIC},
    {"dynamic-stack", FROM_STACK},   {"dynamic-mixed", MIXED},
};

const char *window_kind_name(window_kind_t kind)
{
    return kinds[kind].name;
}

bool window_is_dynamic(const window_t *w)
{
    return w->kind >= WINDOW_DYNAMIC_ALLOC_MEM;
}

MPI_Comm node_comm(void)
{
    static bool made;
    static MPI_Comm node;
    if (!made)
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    made = true;
    return node;
}

int window_make(window_t *w, MPI_Info info)
{
    check_window(kinds[w->kind].name);
    w->comm = w->kind == WINDOW_SHARED ? node_comm() : MPI_COMM_WORLD;
    MPI_Comm_rank(w->comm, &w->rank);
    MPI_Comm_size(w->comm, &w->size);
    w->next = (w->rank + 1) % w->size;
    w->previous = (w->rank + w->size - 1) % w->size;
    w->starts = allocate(w->size * sizeof *w->starts);
    if (w->kind == WINDOW_ALLOCATE)
        return MPI_Win_allocate(w->bytes, 1, info, w->comm, &w->base, &w->win);
    if (w->kind == WINDOW_SHARED)
        return MPI_Win_allocate_shared(w->bytes, 1, info, w->comm, &w->base, &w->win);
    if (window_is_dynamic(w))
        return MPI_Win_create_dynamic(info, w->comm, &w->win);
    return MPI_Win_create(w->base, w->bytes, 1, info, w->comm, &w->win);
}

static void clear(window_t *w)
{
    memset(w->base, 0, w->bytes);
    window_settle(w);
}

static void use(window_t *w, MPI_Info info, window_fn *body)
{
    const char *granularity = info == MPI_INFO_NULL ? getenv("CONFORMANCE_GRANULARITY") : NULL;
    if (granularity != NULL)
        info = info_with("mpi_accumulate_granularity", granularity);
    int code = window_make(w, info);
    if (granularity != NULL)
        MPI_Info_free(&info);
    if (code != MPI_SUCCESS && !CHECK_OK(code))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    if (window_is_dynamic(w)) {
        MPI_Win_attach(w->win, w->base, w->bytes);
        gather_addresses(w->comm, w->base, w->starts);
    }
    clear(w);
    body(w);
    if (w->win != MPI_WIN_NULL)
        MPI_Win_free(&w->win);
    free(w->starts);
}

static void use_guarded(window_t *w, unsigned char *block, MPI_Info info, window_fn *body)
{
    unsigned char guard[GUARD], *before = block, *after = block + GUARD + w->bytes;
    fill_pattern(guard, GUARD, GUARD_SEED);
    memcpy(before, guard, GUARD);
    memcpy(after, guard, GUARD);
    w->base = block + GUARD;
    placement_begin(w->base, w->bytes, w->kind);
    use(w, info, body);
    placement_end(w->base);
    if (memcmp(before, guard, GUARD) != 0 || memcmp(after, guard, GUARD) != 0)
        CHECK(!"the bytes around the window are unchanged");
}

void on_window(window_kind_t kind, MPI_Aint bytes, MPI_Info info, window_fn *body)
{
    static alignas(GUARD) unsigned char static_block[FIXED_BYTES];
    alignas(GUARD) unsigned char stack_block[FIXED_BYTES];
    unsigned char *block;
    window_t w = {.kind = kind, .bytes = bytes};
    memory_t memory = kinds[kind].memory;
    if (memory == MIXED)
        memory = world_rank % 2 == 0 ? FROM_MPI : FROM_MALLOC;
    if (memory == FROM_WINDOW) {
        use(&w, info, body);
    } else if (memory == FROM_MPI) {
        MPI_Alloc_mem(bytes + 2 * GUARD, MPI_INFO_NULL, &block);
        use_guarded(&w, block, info, body);
        MPI_Free_mem(block);
    } else if (memory == FROM_MALLOC) {
        block = allocate(bytes + 2 * GUARD);
        use_guarded(&w, block, info, body);
        free(block);
    } else if (bytes <= WINDOW_MAX_FIXED_BYTES) {
        use_guarded(&w, memory == FROM_STATIC ? static_block : stack_block, info, body);
    }
    check_window(NULL);
}

void on_every_window(MPI_Aint bytes, window_fn *body)
{
    for (window_kind_t kind = 0; kind < WINDOW_KINDS; kind++)
        on_window(kind, bytes, MPI_INFO_NULL, body);
}

void on_main_windows(MPI_Aint bytes, window_fn *body)
{
    on_window(WINDOW_ALLOCATE, bytes, MPI_INFO_NULL, body);
    on_window(WINDOW_CREATE_MALLOC, bytes, MPI_INFO_NULL, body);
    on_window(WINDOW_DYNAMIC_MIXED, bytes, MPI_INFO_NULL, body);
}

static window_fn *body_for_epochs;

static void in_every_epoch(window_t *w)
{
    for (epoch_kind_t kind = 0; kind < EPOCH_KINDS; kind++) {
        if (kind > 0)
            clear(w);
        epoch_choose(w, kind);
        body_for_epochs(w);
    }
}

void on_every_window_and_epoch(MPI_Aint bytes, window_fn *body)
{
    body_for_epochs = body;
    on_every_window(bytes, in_every_epoch);
}

void window_settle(const window_t *w)
{
    meet(w->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->win);
    MPI_Win_unlock(w->rank, w->win);
    meet(w->comm);
}

void epoch_choose(window_t *w, epoch_kind_t kind)
{
    static const char *const names[EPOCH_KINDS] = {"fence", "post-start", "shared lock",
                                                   "exclusive lock", "lock-all"};
    w->epoch = kind;
    check_epoch(names[kind]);
}

bool epoch_is_passive(const window_t *w)
{
    return w->epoch >= EPOCH_LOCK_SHARED;
}

void epoch_open(const window_t *w, int target)
{
    if (epoch_is_passive(w))
        window_settle(w);
    if (w->epoch == EPOCH_FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    } else if (w->epoch == EPOCH_POST_START) {
        MPI_Group all;
        MPI_Comm_group(w->comm, &all);
        MPI_Win_post(all, 0, w->win);
        MPI_Win_start(all, 0, w->win);
        MPI_Group_free(&all);
    } else if (w->epoch == EPOCH_LOCK_ALL) {
        MPI_Win_lock_all(0, w->win);
    } else {
        int kind = w->epoch == EPOCH_LOCK_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE;
        MPI_Win_lock(kind, target, 0, w->win);
    }
}

void epoch_close_access(const window_t *w, int target)
{
    if (w->epoch == EPOCH_FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    } else if (w->epoch == EPOCH_POST_START) {
        MPI_Win_complete(w->win);
    } else if (w->epoch == EPOCH_LOCK_ALL) {
        MPI_Win_unlock_all(w->win);
    } else {
        MPI_Win_unlock(target, w->win);
    }
}

void epoch_close_exposure(const window_t *w)
{
    if (w->epoch == EPOCH_POST_START)
        MPI_Win_wait(w->win);
    else if (epoch_is_passive(w))
        window_settle(w);
}

void epoch_close(const window_t *w, int target)
{
    epoch_close_access(w, target);
    epoch_close_exposure(w);
}

MPI_Group group_of(const window_t *w, int count, const int *ranks)
{
    MPI_Group all, some;
    MPI_Comm_group(w->comm, &all);
    MPI_Group_incl(all, count, ranks, &some);
    MPI_Group_free(&all);
    return some;
}

int put_cell(const window_t *w, const int64_t *value, int rank, MPI_Aint cell)
{
    return MPI_Put(value, 1, MPI_INT64_T, rank, cell_at(w, rank, cell), 1, MPI_INT64_T, w->win);
}

int get_cell(const window_t *w, int64_t *value, int rank, MPI_Aint cell)
{
    return MPI_Get(value, 1, MPI_INT64_T, rank, cell_at(w, rank, cell), 1, MPI_INT64_T, w->win);
}

int add_to_cell(const window_t *w, const int64_t *value, int rank, MPI_Aint cell)
{
    return MPI_Accumulate(value, 1, MPI_INT64_T, rank, cell_at(w, rank, cell), 1, MPI_INT64_T,
                          MPI_SUM, w->win);
}

int64_t read_cell(const window_t *w, int rank, MPI_Aint cell)
{
    int64_t value = INT64_MIN;
    get_cell(w, &value, rank, cell);
    MPI_Win_flush(rank, w->win);
    return value;
}

int64_t fetch_cell(const window_t *w, MPI_Op op, int64_t value, int rank, MPI_Aint cell)
{
    int64_t old = INT64_MIN;
    MPI_Fetch_and_op(&value, &old, MPI_INT64_T, rank, cell_at(w, rank, cell), op, w->win);
    MPI_Win_flush(rank, w->win);
    return old;
}

void check_untouched_and_usable(window_t *w)
{
    unsigned char *zeros = allocate(w->bytes);
    int64_t sent = w->rank + 1;
    window_settle(w);
    CHECK_BYTES(w->base, zeros, w->bytes);
    free(zeros);
    epoch_open(w, w->next);
    CHECK_OK(put_cell(w, &sent, w->next, 0));
    epoch_close(w, w->next);
    CHECK_EQ(w->cells[0], w->previous + 1);
}

MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

const char *hint_of(MPI_Win win, const char *key)
{
    static char value[256];
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    MPI_Info_free(&info);
    return found ? value : "(unset)";
}
