/* A store is a set of segments. Each is a shared mapping of a range of one of two files in memory,
 * which grow as needed; one file has huge pages. Neighbours map the same ranges. A store reads no
 * setting and calls no malloc, so that the shared heap can be built on one. */
#ifndef ORIEL_SHMEM_STORE_H
#define ORIEL_SHMEM_STORE_H

#include "shmem/file.h"

#include <pthread.h>
#include <sys/mman.h>

/* A process has the pool's store, and may have a shared heap's. */
enum { ORIEL_STORE_POOL, ORIEL_STORE_HEAP, ORIEL_STORES };
enum { ORIEL_SEGMENTS_MAX = 128, ORIEL_SLOTS = ORIEL_STORES * ORIEL_SEGMENTS_MAX };
enum { ORIEL_NO_FILE = -1, ORIEL_PLAIN_FILE, ORIEL_HUGE_FILE, ORIEL_FILES };

/* A segment's kind is a set of these. A private one is ordinary private memory. A forked child
 * shares an inherited one with its parent, and gets a copy of any other. */
enum {
    ORIEL_SEGMENT_HUGE = 1,
    ORIEL_SEGMENT_INHERITED = 2,
    ORIEL_SEGMENT_PRIVATE = 4,
    ORIEL_SEGMENT_KINDS = 6
};

/* A page's state tells what the program has done to it, and is 0 if nothing. */
enum {
    ORIEL_PAGE_PROTECTION = 7, /* the bits in which its protection differs from read and write */
    ORIEL_PAGE_REPLACED = 8,   /* it shows some other memory, or none */
    ORIEL_PAGE_WIPED = 16,     /* MADV_WIPEONFORK */
};

/* Consecutive pages that have the same state. */
typedef struct oriel_run {
    int64_t start, end;
    int state;
} oriel_page_run_t;

/* An id is never 0 and never reused. Modulo ORIEL_SLOTS it gives the store and the index in it. */
typedef uint64_t oriel_segment_id_t;

/* Read without a lock: the other fields are valid if the id is the same before and after. */
typedef struct oriel_segment {
    _Atomic(oriel_segment_id_t) id; /* 0 while the entry is unused */
    _Atomic(int64_t) address, size, offset;
    atomic_int file, kind;
    /* Only the owner uses these: a state for each page, and whether any has ever been set. */
    _Atomic(uint8_t) *states;
    atomic_bool is_altered;
} oriel_segment_t;

/* All that a neighbour needs to map a store's segments. */
typedef struct oriel_catalog {
    _Atomic(uint64_t) retired; /* how many segments have been destroyed */
    oriel_file_t files[ORIEL_FILES];
    oriel_segment_t segments[ORIEL_SEGMENTS_MAX];
} oriel_catalog_t;

/* A new one has its lock and number set, and is otherwise zeros. */
typedef struct oriel_store {
    pthread_mutex_t lock; /* guards the store's arenas too */
    int number;
    atomic_int entries_used; /* no entry from here on has ever been filled */
    oriel_catalog_t own;
    oriel_catalog_t *published;    /* a copy of it in shared memory, or NULL */
    _Atomic(const char *) trouble; /* why some segment is private memory, or NULL */
    uint64_t serial;
    bool has_tried[ORIEL_FILES], is_in_child;
    atomic_bool is_strict;               /* the kernel does not overcommit memory */
    atomic_bool has_stale_pages;         /* a discard failed, so clean pages may not be zeros */
    void *snapshots[ORIEL_SEGMENTS_MAX]; /* during a fork */
    int hold[2];      /* a pipe that the child closes once it has its copy, or -1 */
    void *child_lock; /* a mapping that the child keeps, or MAP_FAILED */
    int64_t forks;    /* how many there have been */
} oriel_store_t;

/* The caller of the next five functions holds the lock. */

/* A segment of untouched zeros, in private memory if no file can hold it. `size` is whole pages.
 * Gives NULL and a cause if there is no memory at all. */
oriel_segment_t *oriel_store_create(oriel_store_t *store, int64_t size, int kind,
                                    const char **cause);
void oriel_store_destroy(oriel_store_t *store, oriel_segment_t *segment);
/* Gives whole pages back to the system. They then read as zeros, unless this returns false. */
bool oriel_store_discard(oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                         int64_t size);
/* Creates both files now, instead of at first use. */
void oriel_store_make_files(oriel_store_t *store);
/* Keeps `catalog`, which is zeros, equal to the store's own from now on. */
void oriel_store_publish(oriel_store_t *store, oriel_catalog_t *catalog);

/* The rest takes no lock. A range belongs to a block that the caller owns. */

/* Copies a range of a segment onto zeros, leaving untouched pages so on both sides. */
void oriel_store_copy(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                      int64_t size, char *copy);
/* A shared page is charged to the system when it is first touched, and under strict overcommit a
 * refusal is SIGBUS. There this allocates the range's pages now, and gives false if it cannot. */
bool oriel_store_commit(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                        int64_t size);
/* Frees the file's pages for a range, whatever is mapped at its addresses. */
bool oriel_store_punch(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                       int64_t size);
/* Maps the file's pages at their addresses again. The caller then sets their state. */
bool oriel_store_remap(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                       int64_t size, int protection);
/* Undoes what the program did to the whole pages of a range that it frees. */
void oriel_store_reset(const oriel_store_t *store, oriel_segment_t *segment, int64_t address,
                       int64_t size);
/* Tells the host's registration cache that other pages will appear at these addresses. */
void oriel_forget_registrations(int64_t address, int64_t size);

/* Steps `run` to the run that follows it, cut at `end`. Start with `run->end` at the first address.
 * Gives false when there is none left. */
bool oriel_segment_next_run(const oriel_segment_t *segment, int64_t end, oriel_page_run_t *run);
void oriel_segment_mark(oriel_segment_t *segment, oriel_page_run_t run, int state);
/* Whether the program has replaced any page that the range touches. */
bool oriel_segment_is_replaced(const oriel_segment_t *segment, int64_t address, int64_t size);

static inline int oriel_page_state(int protection)
{
    return (protection ^ (PROT_READ | PROT_WRITE)) & ORIEL_PAGE_PROTECTION;
}

static inline int oriel_page_protection(int state)
{
    return (state & ORIEL_PAGE_PROTECTION) ^ (PROT_READ | PROT_WRITE);
}

/* Whether it is shared memory that stands in for private memory, so that fork must copy it. */
static inline bool oriel_segment_is_copied(const oriel_segment_t *segment)
{
    return oriel_load_relaxed(&segment->file) != ORIEL_NO_FILE &&
           (oriel_load_relaxed(&segment->kind) & ORIEL_SEGMENT_INHERITED) == 0;
}

/* Where an address of the segment lies in its file. */
static inline int64_t oriel_segment_offset(const oriel_segment_t *segment, int64_t address)
{
    return oriel_load_relaxed(&segment->offset) + address - oriel_load_relaxed(&segment->address);
}

/* The segment that holds a whole range, or NULL. */
static inline const oriel_segment_t *oriel_store_find(const oriel_store_t *store, int64_t address,
                                                      int64_t size)
{
    for (int i = oriel_load_acquire(&store->entries_used) - 1; i >= 0; i--) {
        const oriel_segment_t *segment = &store->own.segments[i];
        oriel_segment_id_t id = oriel_load_acquire(&segment->id);
        uint64_t offset = (uint64_t)address - (uint64_t)oriel_load_acquire(&segment->address);
        uint64_t room = (uint64_t)oriel_load_acquire(&segment->size);
        if (offset < room && (uint64_t)size <= room - offset && id != 0 &&
            id == oriel_load_relaxed(&segment->id))
            return segment;
    }
    return NULL;
}

#endif
