/* Stands for pmix_client.c in a build without PMIx. */
#include "wireup/pmix_client.h"

const char *oriel_pmix_open(void)
{
    return "this Oriel was built without PMIx";
}

void oriel_pmix_close(void) {}

int64_t oriel_pmix_claim(void)
{
    return 0;
}

void oriel_pmix_release(void) {}

void *oriel_pmix_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine,
                           size_t bytes)
{
    (void)wait, (void)comm, (void)mine, (void)bytes;
    return NULL;
}
