/* Passes the descriptors of a process's files over an abstract Unix socket, to a neighbour that
 * cannot open them through /proc. That must be the same user, and know the secret in the handle. */
#ifndef ORIEL_SHMEM_FD_PASSING_H
#define ORIEL_SHMEM_FD_PASSING_H

#include "shmem/store.h"

/* How to map a process's first segment. It has no padding, and may be sent as bytes. */
typedef struct oriel_shm_handle {
    oriel_file_t file; /* none if the process shares nothing */
    uint64_t secret;   /* must be sent to get its descriptors over a socket */
    int32_t pid, pages;
} oriel_shm_handle_t;

/* Opens the socket, if it can. `served` lists ORIEL_STORES stores, of which the last may be NULL.
 */
void oriel_fd_passing_start(const oriel_shm_handle_t *shm_handle, oriel_store_t *const *served);
/* Answers the requests that have arrived, and never blocks. Any thread may call it. */
void oriel_fd_passing_serve(void);

/* Gets a descriptor for each file that the owner has or will have, and -1 for the others. Serves,
 * and calls `wait`, until the owner answers. Returns NULL, or the cause of failure. */
const char *oriel_fd_passing_fetch(const oriel_shm_handle_t *shm_handle, void (*wait)(void *),
                                   void *context, int fds[ORIEL_STORES * ORIEL_FILES]);

#endif
