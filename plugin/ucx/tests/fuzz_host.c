/* Stands in for UCX, the pool and the host, so that the decoders can be fuzzed alone. */
#include "fuzz_host.h"

#include "fabric/link.h"
#include "fabric/pool.h"
#include "route/progress.h"

#include <stdlib.h>

oriel_duties_t oriel_duties;
oriel_process_t oriel_self;
int64_t oriel_process_messages;

static oriel_status_t fail(oriel_status_t status, const char *format, ...)
{
    (void)format;
    return status;
}

static void discard(oriel_log_level_t level, const char *format, ...)
{
    (void)level, (void)format;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    static const oriel_host_t host = {sizeof host, fail, discard, NULL};
    oriel_config.host = &host;
    return 0;
}

void oriel_link_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    (void)process, (void)side;
    fuzz_require(message->length <= message->capacity);
    oriel_message_free(message);
}

bool oriel_link_uses_inbox(oriel_process_t *process)
{
    (void)process;
    return false;
}

void *oriel_pool_alloc(int64_t size, int64_t alignment, const char **cause)
{
    (void)alignment, (void)cause;
    return calloc(1, (size_t)size);
}

bool oriel_pool_free(void *base)
{
    free(base);
    return true;
}

const oriel_segment_t *oriel_segment_find(int64_t address, int64_t size)
{
    (void)address, (void)size;
    return NULL;
}

oriel_place_t oriel_segment_place(const void *address, int64_t size)
{
    (void)size;
    return (oriel_place_t){0, oriel_address(address)};
}

void oriel_mapping_sweep(oriel_process_t *process)
{
    (void)process;
}

void oriel_progress_lock(void) {}
void oriel_progress_unlock(void) {}
