/* This process's file descriptors, and RLIMIT_NOFILE. */
#ifndef ORIEL_UCX_BASE_DESCRIPTORS_H
#define ORIEL_UCX_BASE_DESCRIPTORS_H

#include <stdint.h>

/* Calls `visit`, unless it is NULL, with each open descriptor. Returns their number, or -1. */
int64_t oriel_descriptors_list(void (*visit)(int fd, void *context), void *context);

/* Raises the soft limit, as far as the hard one allows, if `count` more descriptors would take over
 * half of those that are free. Returns how many are free then. */
int64_t oriel_descriptors_reserve(int64_t count);

#endif
