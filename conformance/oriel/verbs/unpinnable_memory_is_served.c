/* MPI-5.0 12.2 and 12.3 put no condition on memory that a network card would: what cannot be
 * registered still serves as a window and as an origin's buffer.
 *
 *   unpinnable_memory_is_served window      windows are larger than the process may still lock
 *   unpinnable_memory_is_served origin      so are the buffers of a put and a get
 *   unpinnable_memory_is_served read-only   the buffer of a put cannot be written
 *   unpinnable_memory_is_served cached      Oriel's cache holds the room that a window needs */
#include "counters.h"
#include "process.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ORIGIN, TARGET };
enum { SMALL = 1 << 20, SPARE = 16 << 20, LARGE = 24 << 20 };

/* Root may lock any amount. Threads inherit the loss, so it comes before MPI starts any. */
static bool obey_the_lock_limit(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) != 0)
        return false;
    sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    return syscall(SYS_capset, &header, sets) == 0;
}

static void allow_little_more(void)
{
    rlim_t bytes = process_figure("VmPin") * 1024 + SPARE;
    struct rlimit old = {0};
    CHECK_EQ(getrlimit(RLIMIT_MEMLOCK, &old), 0);
    if (bytes < old.rlim_cur)
        CHECK_EQ(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}), 0);
}

static void put_and_get(window_t *w, int bytes, int protection)
{
    static int seed;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *sent = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0), *got = allocate(bytes);
    MPI_Aint at = byte_at(w, TARGET, 0);
    check_case("%d bytes", bytes);
    fill_pattern(sent, bytes, ++seed);
    CHECK_EQ(mprotect(sent, bytes, protection), 0);
    if (w->rank == ORIGIN) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        CHECK_OK(MPI_Put(sent, bytes, MPI_BYTE, TARGET, at, bytes, MPI_BYTE, w->win));
        CHECK_OK(MPI_Win_flush(TARGET, w->win));
        CHECK_OK(MPI_Get(got, bytes, MPI_BYTE, TARGET, at, bytes, MPI_BYTE, w->win));
        CHECK_OK(MPI_Win_unlock(TARGET, w->win));
        CHECK_BYTES(got, sent, bytes);
    }
    window_settle(w);
    if (w->rank == TARGET)
        CHECK_BYTES(w->base, sent, bytes);
    window_settle(w);
    munmap(sent, bytes);
    free(got);
}

static void from_ordinary_buffers(window_t *w)
{
    put_and_get(w, CELL, PROT_READ | PROT_WRITE);
    put_and_get(w, SMALL, PROT_READ | PROT_WRITE);
}

static void from_read_only_buffers(window_t *w)
{
    put_and_get(w, CELL, PROT_READ);
    put_and_get(w, SMALL, PROT_READ);
}

static void from_large_buffers(window_t *w)
{
    from_ordinary_buffers(w); /* connects, and registers the window */
    if (w->rank == ORIGIN)
        allow_little_more();
    put_and_get(w, LARGE, PROT_READ | PROT_WRITE);
}

static void check_goes_by_rkey(window_t *w)
{
    put_and_get(w, SMALL, PROT_READ | PROT_WRITE);
    if (w->rank == ORIGIN)
        CHECK_EQ(counters_of(w).rkey_bytes, 2 * SMALL);
}

/* The window stays open, since the cache is emptied with the last one. */
static void fill_cache_before_a_window(window_t *w)
{
    char *cached = allocate(LARGE);
    from_ordinary_buffers(w);
    if (w->rank == TARGET) {
        int64_t before = process_figure("VmPin");
        MPI_Win_lock(MPI_LOCK_SHARED, ORIGIN, 0, w->win);
        MPI_Get(cached, LARGE, MPI_BYTE, ORIGIN, 0, LARGE, MPI_BYTE, w->win);
        MPI_Win_unlock(ORIGIN, w->win);
        CHECK(process_figure("VmPin") - before >= LARGE / 1024);
        allow_little_more();
    }
    on_counted_window(WINDOW_ALLOCATE, LARGE, check_goes_by_rkey);
    free(cached);
}

static const char *what;

static void rule(void)
{
    if (world_size < 2)
        return;
    if (strcmp(what, "window") == 0) {
        on_window(WINDOW_ALLOCATE, SMALL, MPI_INFO_NULL, from_ordinary_buffers); /* connects */
        allow_little_more();
        on_main_windows(LARGE, from_ordinary_buffers);
    } else if (strcmp(what, "origin") == 0) {
        on_window(WINDOW_ALLOCATE, LARGE, MPI_INFO_NULL, from_large_buffers);
    } else if (strcmp(what, "cached") == 0) {
        on_window(WINDOW_ALLOCATE, LARGE, MPI_INFO_NULL, fill_cache_before_a_window);
    } else {
        on_main_windows(SMALL, from_read_only_buffers);
    }
}

int main(int argc, char **argv)
{
    what = argc == 2 ? argv[1] : "";
    if (strcmp(what, "window") != 0 && strcmp(what, "origin") != 0 &&
        strcmp(what, "read-only") != 0 && strcmp(what, "cached") != 0) {
        fputs("usage: unpinnable_memory_is_served window|origin|read-only|cached\n", stderr);
        return EXIT_FAILURE;
    }
    if (!obey_the_lock_limit()) {
        perror("cannot give up CAP_IPC_LOCK");
        return EXIT_FAILURE;
    }
    return check_run(argc, argv, rule);
}
