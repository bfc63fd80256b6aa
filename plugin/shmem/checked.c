#include "shmem/checked.h"

#include "shmem/checker.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

extern void __asan_init(void) __attribute__((weak, visibility("default")));

/* The addresses are inverted, or a block that the program has leaked would count as reachable. */
typedef struct range {
    int64_t inverted_start, inverted_end;
} range_t;

static void *ranges; /* a tsearch tree */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static range_t range_of(const void *base, int64_t size)
{
    return (range_t){~oriel_address(base), ~(oriel_address(base) + size)};
}

/* Ranges that overlap are equal, so a range of one byte finds the block that holds it. */
static int compare(const void *left, const void *right)
{
    const range_t *a = left, *b = right;
    return (~a->inverted_start >= ~b->inverted_end) - (~a->inverted_end <= ~b->inverted_start);
}

bool oriel_checked_is_on(void)
{
    return __asan_init != NULL || oriel_checker_is_memcheck();
}

/* A program may have given a block to free, which leaves its range here for malloc to reuse. */
static void forget_overlaps(const range_t *range)
{
    for (range_t **node; (node = tfind(range, &ranges, compare)) != NULL;) {
        range_t *stale = *node;
        tdelete(stale, &ranges, compare);
        free(stale);
    }
}

void *oriel_checked_alloc(int64_t size, int64_t alignment)
{
    void *base = NULL;
    size = oriel_max(size, 1);
    range_t *range = malloc(sizeof *range);
    if (range != NULL && posix_memalign(&base, (size_t)alignment, (size_t)size) == 0) {
        *range = range_of(base, size);
        pthread_mutex_lock(&lock);
        forget_overlaps(range);
        bool is_added = tsearch(range, &ranges, compare) != NULL;
        pthread_mutex_unlock(&lock);
        if (is_added)
            return base; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds the range */
    }
    free(base);
    free(range);
    return NULL;
}

bool oriel_checked_free(void *base)
{
    range_t byte = range_of(base, 1);
    pthread_mutex_lock(&lock);
    range_t **node = tfind(&byte, &ranges, compare);
    bool is_ours = node != NULL && (*node)->inverted_start == byte.inverted_start;
    if (is_ours)
        forget_overlaps(&byte);
    pthread_mutex_unlock(&lock);
    if (is_ours)
        free(base);
    return is_ours;
}

bool oriel_checked_holds(const void *address)
{
    range_t byte = range_of(address, 1);
    pthread_mutex_lock(&lock);
    bool is_inside = tfind(&byte, &ranges, compare) != NULL;
    pthread_mutex_unlock(&lock);
    return is_inside;
}
