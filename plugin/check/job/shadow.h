/* The checker's own window over the whole job, made by the device beneath it. All that the ranks'
 * checkers tell each other goes through it, so none waits for a call of another's, and the program
 * can see none of it. A failure ends the job. */
#ifndef ORIEL_CHECK_JOB_SHADOW_H
#define ORIEL_CHECK_JOB_SHADOW_H

#include <internal/util.h>
#include <oriel/device.h>

/* The shim, and the device beneath the layer. */
extern ORIEL_HIDDEN const oriel_host_t *oriel_shim;
extern ORIEL_HIDDEN oriel_device_v1_t oriel_inner;

/* The same in all ranks of a job once it is open, and never 0. */
extern ORIEL_HIDDEN uint64_t oriel_shadow_identity;

/* Before it opens: sets aside bytes on every rank, and returns their offset. The first `zeroed`
 * start as 0. */
int64_t oriel_shadow_claim(int64_t bytes, int64_t zeroed);

/* Both are collective. */
oriel_status_t oriel_shadow_open(oriel_win_params_t *job);
void oriel_shadow_close(void);

/* This rank's own bytes. */
void *oriel_shadow_at(int64_t offset);

/* Each is complete after a flush. */
void oriel_shadow_put(int rank, int64_t offset, const void *from, int64_t bytes);
void oriel_shadow_get(int rank, int64_t offset, void *to, int64_t bytes);
/* On `count` unsigned words of 8 bytes. `old` may be NULL, and so may `words` for ORIEL_OP_NO_OP.
 */
void oriel_shadow_update(int rank, int64_t offset, oriel_op_t op, const uint64_t *words,
                         uint64_t *old, int64_t count);
void oriel_shadow_flush(void);

/* Sets a word if it is 0, and returns what it was. Complete on return. */
uint64_t oriel_shadow_set_once(int rank, int64_t offset, uint64_t value);

/* Zeroed memory from malloc. */
void *oriel_check_allocate(size_t count, size_t size);

#endif
