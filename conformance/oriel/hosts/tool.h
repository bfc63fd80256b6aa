/* A PMPI tool that counts the calls it sees. */
#ifndef CONFORMANCE_HOSTS_TOOL_H
#define CONFORMANCE_HOSTS_TOOL_H

typedef struct {
    int allocations, windows, puts, fences, frees, attribute_deletions, finalizations;
    int never_made; /* calls that the test program does not make, but Oriel might */
} tool_counts_t;

/* Weak, so that the program links without the tool and can have it preloaded. */
const tool_counts_t *tool_counts(void) __attribute__((weak));

#endif
