#include "shmem/numa.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NODES = 1024, WORD = 64 };

static bool is_bound_within(unsigned node)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return false;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        char path[64];
        if (!CPU_ISSET(cpu, &cpus))
            continue;
        snprintf(path, sizeof path, "/sys/devices/system/node/node%u/cpu%d", node, cpu);
        if (access(path, F_OK) != 0)
            return false;
    }
    return true;
}

void oriel_numa_place(const void *base, int64_t size)
{
    int64_t page = getpagesize(), start = oriel_round_up(oriel_address(base), page);
    int64_t end = (oriel_address(base) + size) & -page;
    unsigned long nodes[NODES / WORD] = {0};
    unsigned cpu, node;
    int mode = MPOL_DEFAULT;
    if (start >= end || syscall(SYS_get_mempolicy, &mode, nodes, NODES + 0UL, NULL, 0UL) != 0)
        return;
    if ((mode == MPOL_DEFAULT || mode == MPOL_LOCAL) &&
        syscall(SYS_getcpu, &cpu, &node, NULL) == 0 && node < NODES && is_bound_within(node)) {
        mode = MPOL_PREFERRED;
        nodes[node / WORD] = 1UL << node % WORD;
    }
    syscall(SYS_mbind, start, end - start, mode, nodes, NODES + 1UL, 0U);
}
