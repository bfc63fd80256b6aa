/* The settings, and the shim's services: failures, the log and the end of the job. */
#ifndef ORIEL_UCX_BASE_CONFIG_H
#define ORIEL_UCX_BASE_CONFIG_H

#include "base/util.h"

#include <oriel/device.h>

#define oriel_fail(...) (oriel_config.host->fail(__VA_ARGS__))
#define oriel_log(...) (oriel_config.host->log(__VA_ARGS__))

/* For ORIEL_LOG=debug. Its arguments are evaluated only then. */
#define oriel_trace(...)                                                                           \
    (ORIEL_UNLIKELY(oriel_config.is_tracing) ? oriel_log(ORIEL_LOG_DEBUG, __VA_ARGS__) : (void)0)

/* Both in the order of the setting's choices. */
typedef enum { ORIEL_FORCE_NOTHING, ORIEL_FORCE_RKEY, ORIEL_FORCE_MESSAGE } oriel_force_t;
typedef enum { ORIEL_BOOTSTRAP_AUTO, ORIEL_BOOTSTRAP_PMIX, ORIEL_BOOTSTRAP_MPI } oriel_bootstrap_t;

typedef struct oriel_config {
    const oriel_host_t *host;
    oriel_force_t force;
    oriel_bootstrap_t bootstrap;
    bool is_tracing, has_progress_thread, ring, shares_heap;
    bool pages_may_close; /* as in oriel_win_params_t */
    int64_t progress_cpu; /* or -1 */
    int64_t pool_keep, copy_min, rkey_min;
    int64_t stall; /* or 0 */
    int64_t page;
    uint64_t uid; /* this process, among all that it will ever meet */
} oriel_config_t;

extern ORIEL_HIDDEN oriel_config_t oriel_config;

void oriel_config_read(const oriel_host_t *host);

/* Ends the job over a fault that no call could report, such as a broken connection. */
__attribute__((noreturn, format(printf, 1, 2))) void oriel_die(const char *format, ...);

/* Returns a bookkeeping allocation, or ends the job if it failed. */
__attribute__((returns_nonnull)) void *oriel_must(void *allocation);

#endif
