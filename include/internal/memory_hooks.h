/* How liboriel.so tells the owners of shared memory what the program does to its address space.
 *
 * MPI_Alloc_mem and the shared heap hand out shared mappings, and programs treat them as malloc's
 * private memory. liboriel.so intercepts the C library's calls for which the two differ. */
#ifndef ORIEL_INTERNAL_MEMORY_HOOKS_H
#define ORIEL_INTERNAL_MEMORY_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

/* Whole pages of the address space, which need not be the subscriber's. */
typedef struct oriel_pages {
    int64_t start, end;
} oriel_pages_t;

/* Each hook gets `context`. Those that take pages may run on any thread and in a signal handler,
 * and are called for the subscriber's own calls too, so they take no lock. */
typedef struct oriel_memory_hooks {
    void *context;
    /* The first runs after every other fork handler, and the others before every other. Signals
     * are blocked meanwhile. */
    void (*before_fork)(void *context);
    void (*in_parent)(void *context);
    void (*in_child)(void *context);
    /* Something else has been mapped over the pages, or they are about to be unmapped. */
    void (*replace)(void *context, oriel_pages_t pages);
    /* Plain private zeros have been mapped over the pages. */
    void (*renew)(void *context, oriel_pages_t pages, int protection);
    /* mprotect has succeeded. */
    void (*protect)(void *context, oriel_pages_t pages, int protection);
    /* madvise has succeeded, or has refused advice that is only for private memory. Returns whether
     * the subscriber has carried it out on some of the pages. */
    bool (*advise)(void *context, oriel_pages_t pages, int advice);
    /* Whether a forked child would share some of the pages until `in_child` has run. */
    bool (*is_copied)(void *context, oriel_pages_t pages);
    /* Turns such pages into private memory with the same contents. No other thread uses them. */
    void (*unshare)(void *context, oriel_pages_t pages);
    struct oriel_memory_hooks *next; /* liboriel.so sets this */
} oriel_memory_hooks_t;

/* `hooks` must last as long as the process. Later subscribers prepare for a fork first. The symbol
 * is weak because a program may open liboriel.so privately, which then intercepts nothing. */
__attribute__((weak, visibility("default"))) void
oriel_memory_subscribe(oriel_memory_hooks_t *hooks);

/* From now on adds 1 to `word` at each call of dlsym, mmap, mremap and shmat. A library that is
 * opened later can hand out no function or memory without one. There is room for three words. */
__attribute__((weak, visibility("default"))) void oriel_memory_watch_loading(uint64_t *word);

#endif
