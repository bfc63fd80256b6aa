/* Which pages are closed. These functions take a lock that a fault's handler needs too. So they are
 * only for a stack that is never closed, with other signals blocked: that is, for the handlers and
 * the checker's own thread. Ranges are of bytes, and stand for all the pages that they touch. */
#ifndef ORIEL_CHECK_WATCH_PAGES_H
#define ORIEL_CHECK_WATCH_PAGES_H

#include <stdbool.h>
#include <stdint.h>

enum { ORIEL_PAGE = 4096, ORIEL_PAGE_MOST_TRAPS = 4095, ORIEL_MOST_HOLDS = 16 };

typedef struct oriel_range {
    int64_t low, high;
} oriel_range_t;

#define ORIEL_ALL_MEMORY ((oriel_range_t){0, INT64_MAX - ORIEL_PAGE})

/* The ranges that one thread needs to stay open. */
typedef struct oriel_holder {
    struct oriel_holder *next;
    oriel_range_t own; /* its thread-local data, which the kernel and the handlers use */
    oriel_range_t ranges[ORIEL_MOST_HOLDS];
    int count;
    bool is_in_the_way;
} oriel_holder_t;

/* It stays for good. Any thread may call this, anywhere. */
void oriel_pages_add_holder(oriel_holder_t *holder);

/* Opens the ranges, and keeps them open in place of the holder's last ones. Returns whether any
 * page was closed, or would have been closed but for those last ones. */
bool oriel_pages_hold(oriel_holder_t *holder, const oriel_range_t *ranges, int count);

/* Closes the plain data in the range that nobody holds. With `is_fresh`, those pages have had no
 * trap yet. */
void oriel_pages_close(oriel_range_t range, bool is_fresh);

/* Returns whether any page was closed. */
bool oriel_pages_open(oriel_range_t range);

/* These two ask `is_hot` about each closed page. The first opens the others. */
void oriel_pages_open_cold(bool (*is_hot)(int64_t address));
int64_t oriel_pages_count_hot(bool (*is_hot)(int64_t address));

/* Opens one page, and returns how many traps it has had with this one; 0 if it was not closed. */
int oriel_pages_trap(int64_t address);

/* The program has changed the mapping of this range, which is open. */
void oriel_pages_forget(oriel_range_t range);

/* The program may have mapped more since the last call. */
void oriel_pages_expect_new(void);

/* Neither takes the lock. The second grows whenever a page is opened. */
int64_t oriel_pages_closed(void);
uint64_t oriel_pages_openings(void);

#endif
