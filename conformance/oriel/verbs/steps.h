/* Counts what the calling thread does, by stepping through it one instruction at a time. It needs
 * no hardware counter and no help from the code that is watched. For x86-64, as ci/rdmavm is. */
#ifndef CONFORMANCE_STEPS_H
#define CONFORMANCE_STEPS_H

#include <stddef.h>
#include <stdint.h>

typedef struct steps {
    int64_t instructions;
    /* Two are left out: Soft-RoCE's doorbell, which on a real card is a store, and sched_yield,
     * which any wait comes to at this pace. */
    int64_t system_calls;
    int64_t socket_polls;  /* those that are epoll_wait */
    int64_t mallocs;       /* and callocs, reallocs and aligned allocations */
    int64_t registrations; /* with the card */
    int64_t copied;        /* bytes that memcpy or memmove took from the buffer or gave to it */
} steps_t;

/* For one thread at a time, in a process that has opened the card. */
void steps_begin(const void *buffer, size_t bytes);
steps_t steps_end(void);

/* Count the same system calls without stepping, at the cost of one signal each. The thread must not
 * fork or change its signal mask in between. */
void system_calls_begin(void);
int64_t system_calls_end(void);

#endif
