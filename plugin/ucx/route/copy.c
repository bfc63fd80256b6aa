#include "route/copy.h"

#include <errno.h>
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
static oriel_verdict_t try_out(const oriel_card_t *card)
{
    oriel_stamp_t stamp;
    errno = ESRCH;
    if (move(card->pid, false, (char *)&stamp, card->home, sizeof stamp) &&
        stamp.uid == card->uid && card->pid != oriel_self.card->pid)
        return ORIEL_WORKS;
    oriel_log(ORIEL_LOG_INFO, "no copy route to process %d: %s", card->pid, strerror(errno));
    return ORIEL_FAILS;
}

bool oriel_copy_across(oriel_process_t *process, bool is_put, void *local, int64_t remote,
                       int64_t bytes)
{
    if (oriel_peek(&process->copy) == ORIEL_UNTRIED)
        oriel_poke(&process->copy, try_out(process->card));
    if (oriel_peek(&process->copy) == ORIEL_FAILS)
        return false;
    if (move(process->card->pid, is_put, local, remote, bytes))
        return true;
    if (errno != EFAULT) /* which is about this memory, not this process */
        oriel_poke(&process->copy, ORIEL_FAILS);
    return false;
}
