/* Descriptors over an abstract Unix socket, for neighbours that /proc keeps apart. The asker must
 * be the same user, and must know the secret in the owner's locator. */
#ifndef ORIEL_UCX_MEMORY_HANDOVER_H
#define ORIEL_UCX_MEMORY_HANDOVER_H

#include "memory/store.h"

/* How to map a process's first segment. It has no padding, and may be sent as bytes. */
typedef struct oriel_locator {
    oriel_file_t file; /* none if the process shares nothing */
    uint64_t secret;   /* shown to get its descriptors over a socket */
    int32_t pid, pages;
} oriel_locator_t;

/* Opens the socket, if it can. `served` lists ORIEL_STORES stores, of which the last may be NULL.
 */
void oriel_handover_start(const oriel_locator_t *locator, oriel_store_t *const *served);
/* Answers the requests that have arrived, and never blocks. Any thread may call it. */
void oriel_handover_serve(void);

/* Gets a descriptor for each file that the owner has or will have, and -1 for the others. Serves,
 * and calls `wait`, until the owner answers. Returns NULL, or the cause of failure. */
const char *oriel_handover_fetch(const oriel_locator_t *locator, void (*wait)(void *),
                                 void *context, int fds[ORIEL_STORES * ORIEL_FILES]);

#endif
