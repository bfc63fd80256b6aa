/* Which memory a system call may make the kernel read or write. */
#ifndef ORIEL_CHECK_WATCH_REACH_H
#define ORIEL_CHECK_WATCH_REACH_H

#include "watch/pages.h"

typedef struct oriel_reach {
    oriel_range_t ranges[ORIEL_MOST_HOLDS];
    int count;
    bool remaps; /* it may change what is mapped in those ranges, or with which rights */
    /* It may sleep for long without touching them, and can be made again if they have been closed
     * meanwhile. Idle threads are in such calls, and must not keep a window's page open. */
    bool is_idle;
} oriel_reach_t;

/* For a call that is not known here, it is a page from each argument. Reads the call's vectors. */
void oriel_reach_find(long number, const long *arguments, oriel_reach_t *reach);

#endif
