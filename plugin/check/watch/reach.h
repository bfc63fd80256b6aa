/* Which memory a system call may make the kernel read or write. */
#ifndef ORIEL_CHECK_WATCH_REACH_H
#define ORIEL_CHECK_WATCH_REACH_H

#include "watch/pages.h"

typedef struct oriel_reach {
    oriel_range_t ranges[ORIEL_MOST_HOLDS];
    int count;
    bool remaps; /* it may change what is mapped in those ranges, or with which rights */
} oriel_reach_t;

/* For a call that is not known here, it is a page from each argument. Reads the call's vectors. */
void oriel_reach_find(long number, const long *arguments, oriel_reach_t *reach);

#endif
