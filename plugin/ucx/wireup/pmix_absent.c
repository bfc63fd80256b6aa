/* Stands for pmix_client.c in a build without PMIx. */
#include "wireup/pmix_client.h"

const char *oriel_pmix_open(void)
{
    return "this Oriel was built without PMIx";
}

void oriel_pmix_close(void) {}

bool oriel_pmix_claim(uint64_t *job, uint32_t *rank)
{
    (void)job, (void)rank;
    return false;
}

void oriel_pmix_release(void) {}

bool oriel_pmix_share(oriel_wait_t *wait, const void *data, size_t size, uint32_t *ranks, int count)
{
    (void)wait, (void)data, (void)size, (void)ranks, (void)count;
    return false;
}

void *oriel_pmix_fetch(uint32_t rank, size_t *size)
{
    (void)rank, (void)size;
    return NULL;
}
