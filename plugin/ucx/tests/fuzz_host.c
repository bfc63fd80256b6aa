/* Stands in for UCX, the pool and the host, so that the decoders can be fuzzed alone. */
#include "fuzz_host.h"

#include "progress/engine.h"
#include "route/lock_service.h"
#include "shmem/pool.h"
#include "transport/transport.h"
#include "transport/ucx.h"

#include <stdlib.h>

oriel_process_t oriel_self;
oriel_ucp_t oriel_ucp;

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
    static const oriel_host_t host = {.size = sizeof host, .fail = fail, .log = discard};
    oriel_config.host = &host;
    oriel_engine_init(NULL, NULL);
    oriel_lock_service_init();
    return 0;
}

void oriel_ucp_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    (void)process, (void)side;
    fuzz_require(message->length <= message->capacity);
    oriel_message_free(message);
}

void *oriel_pool_alloc(int64_t size, int64_t alignment, oriel_owner_t owner, const char **cause)
{
    (void)alignment, (void)owner, (void)cause;
    return calloc(1, (size_t)size);
}

bool oriel_pool_free(void *base, oriel_owner_t owner)
{
    (void)owner;
    free(base);
    return true;
}

oriel_place_t oriel_segment_place(const void *address, int64_t size)
{
    (void)size;
    return (oriel_place_t){0, oriel_address(address)};
}
