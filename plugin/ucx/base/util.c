#include "base/util.h"

#include <sched.h>
#include <sys/mman.h>

bool oriel_has_address_space(int64_t size)
{
    void *probe = mmap(NULL, (size_t)size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, (size_t)size) == 0;
}

void oriel_back_off(unsigned *attempts)
{
    enum { SPINS = 128, YIELDS = 16 };
    if (++*attempts < SPINS)
        oriel_pause();
    else if (*attempts < SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = 20 * ORIEL_MICROSECOND}, NULL);
}

uint64_t oriel_hash_text(uint64_t seed, const char *text)
{
    for (; *text != '\0'; text++)
        seed = oriel_mix(seed + (unsigned char)*text);
    return seed;
}
