#include "win/unattached.h"

#include "base/config.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

/* A futex call is the probe, since containers may forbid process_vm_readv, and a test for writing
 * must not undo another thread's store. The first call atomically adds 0 to a word, and the second
 * compares one. Both ask to wake nobody, and give EFAULT where the processor would fault. */
static bool can_access(int64_t address, bool writes)
{
    static uint32_t unused;
    void *word = oriel_pointer(address & ~(int64_t)(sizeof unused - 1));
    long result = writes ? syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0L, word,
                                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff))
                         : syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &unused, 0);
    return result >= 0 || errno == EAGAIN;
}

bool oriel_unattached_admit(const oriel_vector_t *vector, bool writes)
{
    static atomic_bool has_warned;
    int64_t low, high;
    if (!oriel_vector_span(vector, &low, &high) || low < 0)
        return false;
    /* Go upwards, a page a step, and pass over the gaps between rows. */
    for (int64_t next = low; next < high;) {
        if (!can_access(next, writes))
            return false;
        next += SMALLEST_PAGE - next % SMALLEST_PAGE;
        if (next < high)
            next = low + oriel_vector_skip_gap(vector, next - low);
    }
    if (!oriel_load_relaxed(&has_warned) && !atomic_exchange(&has_warned, true))
        oriel_log(ORIEL_LOG_WARN,
                  "an access to [%#" PRIx64 ", %#" PRIx64 ") breaks a rule of MPI: the memory of a "
                  "dynamic window must be attached. Going on: it is served, but slowly. This is "
                  "said once; ORIEL_RULES=strict makes it an error",
                  low, high);
    return true;
}
