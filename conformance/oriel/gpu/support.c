#include "promises.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

mock_t mock;

void mock_load(void)
{
    gpu_load();
#define LOOK_UP(name) (mock.name = (__typeof__(mock.name))dlsym(cu.library, "mock_" #name))
    REQUIRE(LOOK_UP(count) && LOOK_UP(fail) && LOOK_UP(refuse_odd_pitches) &&
            LOOK_UP(deinitialize));
}

void on_memory(window_kind_t kind, void *base, MPI_Aint bytes, window_fn *body)
{
    window_t w = {.kind = kind, .base = base, .bytes = bytes};
    REQUIRE_CLASS(window_make(&w, MPI_INFO_NULL), MPI_SUCCESS);
    require_oriel(w.win);
    if (window_is_dynamic(&w)) {
        MPI_Win_attach(w.win, base, bytes);
        gather_addresses(w.comm, base, w.starts);
    }
    meet(w.comm);
    body(&w);
    MPI_Win_free(&w.win);
    free(w.starts);
}

void on_gpu_window(window_kind_t kind, gpu_memory_t memory, MPI_Aint bytes, window_fn *body)
{
    void *base = gpu_pattern(memory, bytes, 0);
    on_memory(kind, base, bytes, body);
    gpu_free(memory, base);
}

void on_device_windows(MPI_Aint bytes, window_fn *body)
{
    on_gpu_window(WINDOW_CREATE_MALLOC, GPU_DEVICE, bytes, body);
    on_gpu_window(WINDOW_DYNAMIC_MALLOC, GPU_DEVICE, bytes, body);
}

bool all_are_neighbours(void)
{
    int size;
    MPI_Comm_size(node_comm(), &size);
    return size == world_size;
}

static void *host_pattern(size_t bytes, uint64_t seed)
{
    void *pattern = allocate(bytes);
    if (seed != 0)
        fill_pattern(pattern, bytes, seed);
    return pattern;
}

void gpu_fill(void *memory, size_t bytes, uint64_t seed)
{
    void *pattern = host_pattern(bytes, seed);
    gpu_copy(memory, pattern, bytes);
    free(pattern);
}

void *gpu_pattern(gpu_memory_t memory, size_t bytes, uint64_t seed)
{
    void *block = gpu_allocate(memory, bytes);
    gpu_fill(block, bytes, seed);
    return block;
}

bool gpu_holds(const void *memory, size_t bytes, uint64_t seed)
{
    void *wanted = host_pattern(bytes, seed), *got = allocate(bytes);
    gpu_copy(got, memory, bytes);
    bool is_same = memcmp(got, wanted, bytes) == 0;
    free(got);
    free(wanted);
    return is_same;
}

int64_t gpu_cell(const int64_t *cell)
{
    int64_t value;
    gpu_copy(&value, cell, sizeof value);
    return value;
}

void check_round_trip(const window_t *w, gpu_memory_t memory, int bytes, uint64_t seed)
{
    int target = target_of(w);
    meet(w->comm);
    if (w->rank == 0) {
        void *sent = gpu_pattern(memory, bytes, seed), *got = gpu_pattern(memory, bytes, 0);
        MPI_Aint at = byte_at(w, target, 0);
        CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win));
        CHECK_OK(MPI_Put(sent, bytes, MPI_BYTE, target, at, bytes, MPI_BYTE, w->win));
        CHECK_OK(MPI_Win_flush(target, w->win));
        CHECK_OK(MPI_Get(got, bytes, MPI_BYTE, target, at, bytes, MPI_BYTE, w->win));
        CHECK_OK(MPI_Win_unlock(target, w->win));
        CHECK(gpu_holds(got, bytes, seed));
        gpu_free(memory, sent);
        gpu_free(memory, got);
    }
    meet(w->comm);
    if (w->rank == target)
        CHECK(gpu_holds(w->base, bytes, seed));
    meet(w->comm);
}
