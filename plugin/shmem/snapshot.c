#include "shmem/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ACCESS = PROT_READ | PROT_WRITE, SPARSE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static bool needs_copy(const oriel_segment_t *segment)
{
    return oriel_load_relaxed(&segment->id) != 0 && oriel_segment_is_copied(segment);
}

static char *copy_of(const oriel_store_t *store, const oriel_segment_t *segment)
{
    int64_t base = oriel_load_relaxed(&segment->address), size = oriel_load_relaxed(&segment->size);
    char *copy = mmap(NULL, (size_t)size, ACCESS, SPARSE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    for (oriel_page_run_t run = {.end = base}; oriel_segment_next_run(segment, base + size, &run);)
        if ((run.state & (ORIEL_PAGE_REPLACED | ORIEL_PAGE_WIPED)) == 0)
            oriel_store_copy(store, segment, run.start, run.end - run.start,
                             copy + (run.start - base));
    return copy;
}

/* The parent must know whether the child of its nth fork is alive, with no descriptor that the
 * child could close. So it locks byte n of the file through an open file description of its own,
 * which only a mapping keeps open. The parent unmaps that, and the lock ends with the child's. */
static void *lock_for_child(const oriel_store_t *store)
{
    struct flock byte = {.l_type = F_RDLCK, .l_start = store->forks, .l_len = 1};
    int fd = oriel_file_open(&store->own.files[ORIEL_PLAIN_FILE], getpid());
    if (fd < 0)
        return MAP_FAILED;
    void *mapping = fcntl(fd, F_OFD_SETLK, &byte) == 0 ? mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0)
                                                       : MAP_FAILED;
    close(fd);
    return mapping;
}

bool oriel_snapshot_has_child(const oriel_store_t *store, int64_t forks)
{
    const oriel_file_t *file = &store->own.files[ORIEL_PLAIN_FILE];
    struct flock bytes = {.l_type = F_WRLCK, .l_start = forks}; /* to the end of the file */
    return forks < store->forks && oriel_file_is(file, (int)file->fd) &&
           fcntl((int)file->fd, F_OFD_GETLK, &bytes) == 0 && bytes.l_type != F_UNLCK;
}

void oriel_snapshot_take(oriel_store_t *store)
{
    int error = errno, state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_mutex_lock(&store->lock);
    store->hold[0] = store->hold[1] = -1;
    for (int i = 0; i < oriel_load_relaxed(&store->entries_used); i++) {
        const oriel_segment_t *segment = &store->own.segments[i];
        store->snapshots[i] = needs_copy(segment) ? copy_of(store, segment) : NULL;
        /* Without address space for a copy, the child makes its own while the parent waits. */
        if (needs_copy(segment) && store->snapshots[i] == NULL && store->hold[0] < 0 &&
            pipe2(store->hold, O_CLOEXEC) != 0)
            store->hold[0] = store->hold[1] = -1;
    }
    bool has_windows = store->number == ORIEL_STORE_POOL && !store->is_in_child;
    store->child_lock = has_windows ? lock_for_child(store) : MAP_FAILED;
    store->forks++;
    pthread_setcancelstate(state, NULL);
    errno = error;
}

static void await_child(const oriel_store_t *store)
{
    char byte;
    int error = errno, state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    close(store->hold[1]);
    while (read(store->hold[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    close(store->hold[0]);
    pthread_setcancelstate(state, NULL);
    errno = error;
}

void oriel_snapshot_drop(oriel_store_t *store)
{
    for (int i = 0; i < oriel_load_relaxed(&store->entries_used); i++)
        if (store->snapshots[i] != NULL)
            munmap(store->snapshots[i], (size_t)oriel_load_relaxed(&store->own.segments[i].size));
    if (store->child_lock != MAP_FAILED)
        munmap(store->child_lock, 1);
    if (store->hold[0] >= 0)
        await_child(store);
    pthread_mutex_unlock(&store->lock);
}

/* From here on the calls bypass the C library, where UCX may have hooked them: its hooks take locks
 * that a thread of the parent may have held, and its mremap loses the new address. */

static bool move_into_place(void *copy, oriel_page_run_t run)
{
    int64_t size = run.end - run.start;
    return syscall(SYS_mremap, copy, size, size, (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
                   run.start) == run.start;
}

/* Repeats on private pages what the program did to the shared ones. */
static void apply_state(oriel_page_run_t run)
{
    int64_t size = run.end - run.start;
    if ((run.state & ORIEL_PAGE_WIPED) != 0)
        syscall(SYS_madvise, run.start, size, (long)MADV_WIPEONFORK);
    if ((run.state & ORIEL_PAGE_PROTECTION) != 0)
        syscall(SYS_mprotect, run.start, size, (long)oriel_page_protection(run.state));
}

bool oriel_snapshot_run(const oriel_store_t *store, const oriel_segment_t *segment,
                        oriel_page_run_t run)
{
    int64_t size = run.end - run.start;
    char *copy = oriel_file_map(-1, 0, size, 1);
    if (copy == NULL)
        return false;
    oriel_store_copy(store, segment, run.start, size, copy);
    oriel_forget_registrations(run.start, size);
    if (!move_into_place(copy, run)) {
        munmap(copy, (size_t)size);
        return false;
    }
    apply_state(run);
    return true;
}

static void read_into_place(const oriel_store_t *store, const oriel_segment_t *segment,
                            oriel_page_run_t run)
{
    static const char text[] = "oriel: a forked child has no memory for its copy of the parent's\n";
    int64_t size = run.end - run.start;
    if (syscall(SYS_mmap, run.start, size, (long)ACCESS, (long)(SPARSE | MAP_FIXED), -1L, 0L) !=
        run.start) {
        syscall(SYS_write, (long)STDERR_FILENO, text, sizeof text - 1);
        _exit(EXIT_FAILURE);
    }
    if ((run.state & ORIEL_PAGE_WIPED) == 0)
        oriel_file_read(&store->own.files[oriel_load_relaxed(&segment->file)],
                        oriel_segment_offset(segment, run.start), size, oriel_pointer(run.start));
}

static void make_private(const oriel_store_t *store, oriel_segment_t *segment, char *copy)
{
    int64_t base = oriel_load_relaxed(&segment->address), size = oriel_load_relaxed(&segment->size);
    for (oriel_page_run_t run = {.end = base};
         oriel_segment_next_run(segment, base + size, &run);) {
        if ((run.state & ORIEL_PAGE_REPLACED) != 0)
            continue;
        if (copy == NULL || !move_into_place(copy + (run.start - base), run))
            read_into_place(store, segment, run);
        apply_state(run);
    }
    if (copy != NULL)
        syscall(SYS_munmap, copy, size); /* what was not moved */
    oriel_store_relaxed(&segment->file, ORIEL_NO_FILE);
}

void oriel_snapshot_adopt(oriel_store_t *store)
{
    for (int i = 0; i < oriel_load_relaxed(&store->entries_used); i++)
        if (needs_copy(&store->own.segments[i]))
            make_private(store, &store->own.segments[i], store->snapshots[i]);
    for (int i = 0; i < 2 && store->hold[0] >= 0; i++)
        close(store->hold[i]);
    for (int i = 0; i < ORIEL_FILES; i++) {
        oriel_file_t *file = &store->own.files[i];
        if (oriel_file_is(file, (int)file->fd))
            close((int)file->fd);
        *file = (oriel_file_t){0};
    }
    store->published = NULL;
    store->is_in_child = true;
    pthread_mutex_unlock(&store->lock);
}
