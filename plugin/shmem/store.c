#include "shmem/store.h"

#include "shmem/huge.h"
#include "shmem/numa.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void fill(oriel_segment_t *segment, const oriel_segment_t *values)
{
    oriel_store_release(&segment->address, oriel_load_relaxed(&values->address));
    oriel_store_release(&segment->size, oriel_load_relaxed(&values->size));
    oriel_store_release(&segment->offset, oriel_load_relaxed(&values->offset));
    oriel_store_release(&segment->file, oriel_load_relaxed(&values->file));
    oriel_store_release(&segment->kind, oriel_load_relaxed(&values->kind));
    oriel_store_release(&segment->id, oriel_load_relaxed(&values->id));
}

void oriel_store_publish(oriel_store_t *store, oriel_catalog_t *catalog)
{
    store->published = catalog;
    for (int i = 0; i < ORIEL_FILES; i++)
        catalog->files[i] = store->own.files[i];
    for (int i = 0; i < oriel_load_relaxed(&store->entries_used); i++)
        fill(&catalog->segments[i], &store->own.segments[i]);
}

static void make_file(oriel_store_t *store, int which)
{
    oriel_file_t *file = &store->own.files[which];
    if (which == ORIEL_HUGE_FILE) {
        const char *policy = oriel_huge_policy();
        if (policy != NULL)
            oriel_huge_file_create(policy, file);
    } else if (!oriel_file_create(file)) {
        oriel_store_relaxed(&store->trouble, errno == EMFILE || errno == ENFILE
                                                 ? "no file descriptor is left; raise ulimit -n"
                                                 : "the kernel refuses memfd_create");
    }
    if (store->published != NULL)
        store->published->files[which] = *file;
}

static bool have_file(oriel_store_t *store, int which)
{
    if (!store->has_tried[which] && !store->is_in_child) {
        int state;
        store->has_tried[which] = true;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* the lock is held */
        make_file(store, which);
        pthread_setcancelstate(state, NULL);
    }
    return oriel_file_exists(&store->own.files[which]);
}

void oriel_store_make_files(oriel_store_t *store)
{
    for (int i = 0; i < ORIEL_FILES; i++)
        have_file(store, i);
}

/* The lowest offset at which a file has `size` bytes that no segment uses. */
static int64_t find_gap(const oriel_store_t *store, int file, int64_t size, int64_t alignment)
{
    int64_t start = 0;
    for (int i = 0; i < oriel_load_relaxed(&store->entries_used); i++) {
        const oriel_segment_t *other = &store->own.segments[i];
        int64_t low = oriel_load_relaxed(&other->offset),
                high = low + oriel_load_relaxed(&other->size);
        if (oriel_load_relaxed(&other->id) != 0 && oriel_load_relaxed(&other->file) == file &&
            start < high && low < start + size) {
            start = oriel_round_up(high, alignment);
            i = -1;
        }
    }
    return start;
}

/* Replaces the private memory of a new segment with a part of a file, if it can. */
static bool share(oriel_store_t *store, int which, int64_t alignment, oriel_segment_t *segment)
{
    if (!have_file(store, which))
        return false;
    const oriel_file_t *file = &store->own.files[which];
    int64_t size = oriel_load_relaxed(&segment->size),
            offset = find_gap(store, which, size, alignment);
    char *base = oriel_pointer(oriel_load_relaxed(&segment->address));
    if (!oriel_file_extend(file, offset + size) ||
        mmap(base, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, (int)file->fd,
             offset) != base) {
        if (which == ORIEL_PLAIN_FILE)
            oriel_store_relaxed(&store->trouble,
                                errno == EFBIG ? "shared memory counts as a file; raise ulimit -f"
                                : errno == EBADF
                                    ? "the program closed the descriptor of its shared memory"
                                    : "the kernel refuses to map a memfd");
        return false;
    }
    oriel_store_relaxed(&segment->file, which);
    oriel_store_relaxed(&segment->offset, offset);
    oriel_numa_place(base, size);
    return true;
}

/* One byte for each page. */
static int64_t states_size(int64_t size)
{
    return oriel_round_up(size / getpagesize(), getpagesize());
}

static bool is_overcommit_strict(void)
{
    char mode = '0';
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* the lock is held */
    int fd = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
    bool is_strict = fd >= 0 && read(fd, &mode, 1) == 1 && mode == '2';
    if (fd >= 0)
        close(fd);
    pthread_setcancelstate(state, NULL);
    return is_strict;
}

oriel_segment_t *oriel_store_create(oriel_store_t *store, int64_t size, int kind,
                                    const char **cause)
{
    int index = 0;
    while (index < ORIEL_SEGMENTS_MAX && oriel_load_relaxed(&store->own.segments[index].id) != 0)
        index++;
    if (index == ORIEL_SEGMENTS_MAX) {
        *cause = "all 128 segments are in use";
        return NULL;
    }
    bool is_huge = (kind & ORIEL_SEGMENT_HUGE) != 0;
    int64_t alignment = is_huge ? oriel_huge_size(getpagesize()) : getpagesize();
    /* Private memory is mapped first, so that this fails under the same limits as malloc. */
    void *base = oriel_file_map(-1, 0, size, alignment);
    void *states = base == NULL ? NULL : oriel_file_map(-1, 0, states_size(size), 1);
    if (states == NULL) {
        if (base != NULL)
            munmap(base, (size_t)size);
        *cause = "the system has no memory or address space left for this process";
        return NULL;
    }
    int slot = store->number * ORIEL_SEGMENTS_MAX + index;
    oriel_segment_t values = {.id = ++store->serial * ORIEL_SLOTS + slot,
                              .address = oriel_address(base),
                              .size = size,
                              .file = ORIEL_NO_FILE,
                              .kind = kind};
    if ((kind & ORIEL_SEGMENT_PRIVATE) == 0 &&
        (!is_huge || !share(store, ORIEL_HUGE_FILE, alignment, &values)))
        share(store, ORIEL_PLAIN_FILE, alignment, &values);
    if (is_overcommit_strict())
        oriel_store_relaxed(&store->is_strict, true);
    store->own.segments[index].states = states;
    oriel_store_relaxed(&store->own.segments[index].is_altered, false);
    if (store->published != NULL)
        fill(&store->published->segments[index], &values);
    fill(&store->own.segments[index], &values);
    if (index == oriel_load_relaxed(&store->entries_used))
        oriel_store_release(&store->entries_used, index + 1);
    return &store->own.segments[index];
}

/* Registration caches watch for calls that take pages away. Some watch madvise, but MVAPICH2's
 * watches only munmap. Really unmapping the range would let another thread's mmap take it, so this
 * passes an unaligned address: the host's hook sees the range, and the kernel refuses the call. */
void oriel_forget_registrations(int64_t address, int64_t size)
{
    int error = errno;
    munmap(oriel_pointer(address + 1), (size_t)size - 1);
    errno = error;
}

static bool discard(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                    int64_t size)
{
    oriel_forget_registrations(address, size);
    if (oriel_load_relaxed(&segment->file) == ORIEL_NO_FILE)
        return madvise(oriel_pointer(address), (size_t)size, MADV_DONTNEED) == 0;
    if (store->is_in_child)
        return false; /* the pages are its parent's */
    if (madvise(oriel_pointer(address), (size_t)size, MADV_REMOVE) == 0)
        return true;
    /* The program may have locked the block that it freed. */
    return munlock(oriel_pointer(address), (size_t)size) == 0 &&
           madvise(oriel_pointer(address), (size_t)size, MADV_REMOVE) == 0;
}

bool oriel_store_discard(oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                         int64_t size)
{
    bool is_zeroed = true;
    for (oriel_page_run_t run = {.end = address};
         oriel_segment_next_run(segment, address + size, &run);)
        is_zeroed &= (run.state & ORIEL_PAGE_REPLACED) == 0 &&
                     discard(store, segment, run.start, run.end - run.start);
    if (!is_zeroed)
        oriel_store_relaxed(&store->has_stale_pages, true);
    return is_zeroed;
}

/* The file that holds a segment, or NULL if there is none or the program has closed it. */
static const oriel_file_t *file_of(const oriel_store_t *store, const oriel_segment_t *segment)
{
    int which = oriel_load_relaxed(&segment->file);
    const oriel_file_t *file = which == ORIEL_NO_FILE ? NULL : &store->own.files[which];
    return file != NULL && oriel_file_is(file, (int)file->fd) ? file : NULL;
}

void oriel_store_copy(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                      int64_t size, char *copy)
{
    const oriel_file_t *file = file_of(store, segment);
    for (oriel_page_run_t run = {.end = address};
         oriel_segment_next_run(segment, address + size, &run);) {
        char *to = copy + (run.start - address);
        if (file == NULL || (run.state & ORIEL_PAGE_REPLACED) != 0 ||
            !oriel_file_read(file, oriel_segment_offset(segment, run.start), run.end - run.start,
                             to))
            memcpy(to, oriel_pointer(run.start), (size_t)(run.end - run.start));
    }
}

bool oriel_store_commit(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                        int64_t size)
{
    const oriel_file_t *file =
        oriel_load_relaxed(&store->is_strict) ? file_of(store, segment) : NULL;
    return file == NULL ||
           oriel_file_allocate(file, 0, oriel_segment_offset(segment, address), size);
}

bool oriel_store_punch(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                       int64_t size)
{
    const oriel_file_t *file = file_of(store, segment);
    return file != NULL && oriel_file_allocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                               oriel_segment_offset(segment, address), size);
}

bool oriel_store_remap(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                       int64_t size, int protection)
{
    const oriel_file_t *file = file_of(store, segment);
    /* The C library's mmap would report this call to the hooks, as if it were the program's. */
    return file != NULL &&
           syscall(SYS_mmap, address, size, (long)protection, (long)(MAP_SHARED | MAP_FIXED),
                   file->fd, oriel_segment_offset(segment, address)) == address;
}

/* Returns the state that the run is left in. */
static int reset_run(const oriel_store_t *store, const oriel_segment_t *segment,
                     oriel_page_run_t run)
{
    enum { ACCESS = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED };
    int64_t size = run.end - run.start;
    char *base = oriel_pointer(run.start);
    if ((run.state & ORIEL_PAGE_REPLACED) == 0) {
        if ((run.state & ORIEL_PAGE_WIPED) != 0)
            madvise(base, (size_t)size, MADV_KEEPONFORK);
        return mprotect(base, (size_t)size, ACCESS) == 0 ? 0 : run.state;
    }
    oriel_forget_registrations(run.start, size);
    /* The first call is the one that hooks on mmap see. It also serves if the file is gone. */
    if (mmap(base, (size_t)size, ACCESS, PRIVATE, -1, 0) != base)
        return run.state;
    if (oriel_load_relaxed(&segment->file) == ORIEL_NO_FILE)
        return 0;
    bool is_shared = oriel_store_commit(store, segment, run.start, size) &&
                     oriel_store_remap(store, segment, run.start, size, ACCESS);
    return is_shared ? 0 : run.state;
}

void oriel_store_reset(const oriel_store_t *store, oriel_segment_t *segment, int64_t address,
                       int64_t size)
{
    int error = errno;
    int64_t page = getpagesize(), end = (address + size) & -page;
    for (oriel_page_run_t run = {.end = oriel_round_up(address, page)};
         oriel_segment_next_run(segment, end, &run);)
        if (run.state != 0)
            oriel_segment_mark(segment, run, reset_run(store, segment, run));
    errno = error;
}

bool oriel_segment_next_run(const oriel_segment_t *segment, int64_t end, oriel_page_run_t *run)
{
    *run = (oriel_page_run_t){run->end, end, 0};
    if (run->start >= end || !oriel_load_relaxed(&segment->is_altered))
        return run->start < end;
    int64_t page = getpagesize(), base = oriel_load_relaxed(&segment->address);
    int64_t index = (run->start - base) / page;
    run->state = oriel_load_relaxed(&segment->states[index]);
    do
        index++;
    while (base + index * page < end && oriel_load_relaxed(&segment->states[index]) == run->state);
    run->end = oriel_min(base + index * page, end);
    return true;
}

void oriel_segment_mark(oriel_segment_t *segment, oriel_page_run_t run, int state)
{
    int64_t page = getpagesize(), base = oriel_load_relaxed(&segment->address);
    if (state == run.state)
        return;
    oriel_store_relaxed(&segment->is_altered, true);
    for (int64_t index = (run.start - base) / page; base + index * page < run.end; index++)
        oriel_store_relaxed(&segment->states[index], (uint8_t)state);
}

bool oriel_segment_is_replaced(const oriel_segment_t *segment, int64_t address, int64_t size)
{
    for (oriel_page_run_t run = {.end = address};
         oriel_segment_next_run(segment, address + size, &run);)
        if ((run.state & ORIEL_PAGE_REPLACED) != 0)
            return true;
    return false;
}

void oriel_store_destroy(oriel_store_t *store, oriel_segment_t *segment)
{
    int64_t address = oriel_load_relaxed(&segment->address),
            size = oriel_load_relaxed(&segment->size);
    atomic_store(&segment->id, 0);
    if (store->published != NULL) {
        atomic_store(&store->published->segments[segment - store->own.segments].id, 0);
        atomic_fetch_add(&store->published->retired, 1);
    }
    /* Otherwise the pages would stay in the file, and the next segment would start with them. */
    if (oriel_load_relaxed(&segment->file) != ORIEL_NO_FILE) {
        mprotect(oriel_pointer(address), (size_t)size, PROT_READ | PROT_WRITE);
        oriel_store_discard(store, segment, address, size);
    }
    munmap(oriel_pointer(address), (size_t)size);
    munmap(segment->states, (size_t)states_size(size));
}
