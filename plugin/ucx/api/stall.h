/* Lets a stuck job explain itself: see ORIEL_STALL_SECONDS. */
#ifndef ORIEL_UCX_API_STALL_H
#define ORIEL_UCX_API_STALL_H

#include "base/poller.h"

/* Prints what a wait is for, the locks that this rank holds, and what it has pending. */
void oriel_stall_report(const oriel_wait_t *wait, const char *what, int rank, int64_t waited);

#endif
