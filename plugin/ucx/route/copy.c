#include "route/copy.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

static bool move(pid_t pid, bool is_put, char *local, int64_t remote, int64_t bytes)
{
    /* One call moves just under 2 GiB at most. */
    for (int64_t done = 0, moved; done < bytes; done += moved) {
        struct iovec here = {local + done, (size_t)(bytes - done)};
        struct iovec there = {oriel_pointer(remote + done), (size_t)(bytes - done)};
        moved = (is_put ? process_vm_writev : process_vm_readv)(pid, &here, 1, &there, 1, 0);
        if (moved <= 0)
            return false;
    }
    return true;
}

/* In another PID namespace, the neighbour's pid names some other process. */
static oriel_verdict_t try_out(const oriel_process_info_t *info)
{
    uint64_t uid;
    errno = ESRCH;
    if (move((pid_t)info->pid, false, (char *)&uid, info->mailbox, sizeof uid) &&
        uid == info->uid && info->pid != oriel_self.info.pid)
        return ORIEL_WORKS;
    oriel_log(ORIEL_LOG_INFO, "no copy route to process %d: %s", (int)info->pid, strerror(errno));
    return ORIEL_FAILS;
}

bool oriel_copy_across(oriel_process_t *process, bool is_put, void *local, int64_t remote,
                       int64_t bytes)
{
    if (oriel_peek(&process->copy) == ORIEL_UNTRIED)
        oriel_poke(&process->copy, try_out(&process->info));
    if (oriel_peek(&process->copy) == ORIEL_FAILS)
        return false;
    if (move((pid_t)process->info.pid, is_put, local, remote, bytes))
        return true;
    if (errno != EFAULT) /* which is about this memory, not this process */
        oriel_poke(&process->copy, ORIEL_FAILS);
    return false;
}
