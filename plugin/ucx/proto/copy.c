/* The kernel-copy protocol: process_vm_writev and process_vm_readv move a long run to or from a
 * neighbour's private memory. It is complete on return, and needs nothing of the target.
 *
 * A target that is waiting in MPI has a core to spare, so the origin asks it to copy one half while
 * it copies the other. Whoever first claims the second half, in a word of the origin's mailbox,
 * copies it. So the origin never waits for a target that has not begun. */
#include "proto/copy.h"

#include "progress/timing.h"
#include "proto/proto.h"
#include "proto/thresholds.h"
#include "shmem/checker.h"
#include "transport/transport.h"

#include <errno.h>
#include <sys/uio.h>

enum { HALF_MAX = 512 << 10 }; /* the target holds its engine's lock while it copies */

/* The word is a serial number times STATES, plus one of these. */
enum { OPEN, CLAIMED, DONE, LEFT_TO_ORIGIN, STATES };

static atomic_bool is_sharing; /* the word serves one thread at a time */

/* One end of a copy. */
typedef struct run {
    bool is_write;
    char *local;
    int64_t remote, bytes;
} run_t;

static bool move(pid_t pid, run_t run)
{
    /* One call moves just under 2 GiB at most. */
    for (int64_t done = 0, moved; done < run.bytes; done += moved) {
        struct iovec here = {run.local + done, (size_t)(run.bytes - done)};
        struct iovec there = {oriel_pointer(run.remote + done), here.iov_len};
        moved = (run.is_write ? process_vm_writev : process_vm_readv)(pid, &here, 1, &there, 1, 0);
        if (moved <= 0)
            return false;
    }
    return true;
}

/* In another PID namespace the neighbour's pid names some other process, so this reads its uid. */
static oriel_support_t probe(const oriel_process_info_t *info)
{
    uint64_t uid;
    errno = ESRCH;
    if (move((pid_t)info->pid, (run_t){false, (char *)&uid, info->mailbox, sizeof uid}) &&
        uid == info->uid && info->pid != oriel_self.info.pid)
        return ORIEL_WORKS;
    oriel_log(ORIEL_LOG_INFO, "no copy route to process %d: %s", (int)info->pid, strerror(errno));
    return ORIEL_FAILS;
}

/* False if the kernel forbids it. */
static bool copy(oriel_process_t *process, run_t run)
{
    if (oriel_load_relaxed(&process->copy) == ORIEL_UNTRIED)
        oriel_store_relaxed(&process->copy, probe(&process->info));
    if (oriel_load_relaxed(&process->copy) == ORIEL_FAILS)
        return false;
    if (move((pid_t)process->info.pid, run))
        return true;
    if (errno != EFAULT) /* which is about this memory, not this process */
        oriel_store_relaxed(&process->copy, ORIEL_FAILS);
    return false;
}

static run_t take_front(run_t *run, int64_t bytes)
{
    run_t front = {run->is_write, run->local, run->remote, bytes};
    run->local += bytes, run->remote += bytes, run->bytes -= bytes;
    return front;
}

static bool may_help(const oriel_target_t *target)
{
    const oriel_process_t *process = target->process;
    return oriel_target_is(target, ORIEL_TARGET_SHM) &&
           oriel_load_relaxed(&process->copy) == ORIEL_WORKS &&
           oriel_now() - oriel_load_relaxed(&process->mailbox->heartbeat) < ORIEL_BEAT_IDLE;
}

static bool copy_in_halves(oriel_target_t *target, oriel_operation_t *operation, run_t half)
{
    run_t own = take_front(&half, oriel_round_up(half.bytes / 2, ORIEL_CACHE_LINE));
    _Atomic(uint64_t) *word = &oriel_self.mailbox->shared_copy;
    uint64_t open = (oriel_load_relaxed(word) / STATES + 1) * STATES + OPEN, expected = open;
    struct {
        oriel_header_t header;
        oriel_copy_half_t half;
    } request = {{target->win->id, open, target->win->rank, .kind = ORIEL_MSG_COPY_HELP},
                 {half.remote - operation->range.base, oriel_address(half.local),
                  (int32_t)half.bytes, half.is_write}};
    oriel_store_release(word, open);
    oriel_transport_send_hint(target->process, &request, sizeof request);
    bool has_copied = copy(target->process, own);
    atomic_compare_exchange_strong(word, &expected, open + LEFT_TO_ORIGIN);
    while (oriel_load_acquire(word) == open + CLAIMED)
        oriel_wait_step(&operation->wait, "its half of a copy", target->rank);
    if (oriel_load_acquire(word) != open + DONE)
        return has_copied && copy(target->process, half);
    if (!half.is_write)
        oriel_checker_written(half.local, half.bytes);
    atomic_fetch_add_explicit(&target->win->stats.helped_bytes, half.bytes, memory_order_relaxed);
    return has_copied;
}

static oriel_outcome_t start(oriel_target_t *target, oriel_operation_t *operation)
{
    oriel_access_t *access = operation->access;
    run_t rest = {operation->action == ORIEL_ACTION_PUT, oriel_operation_buffer(operation)->address,
                  operation->range.base + operation->range.offset, access->bytes};
    while (rest.bytes >= oriel_thresholds.shared_copy && may_help(target) &&
           !atomic_exchange(&is_sharing, true)) {
        bool has_copied = copy_in_halves(
            target, operation, take_front(&rest, oriel_min(rest.bytes, INT64_C(2) * HALF_MAX)));
        oriel_store_release(&is_sharing, false);
        if (!has_copied)
            return ORIEL_PASSED;
    }
    if (!copy(target->process, rest))
        return ORIEL_PASSED;
    atomic_fetch_add_explicit(&target->win->stats.copy_bytes, access->bytes, memory_order_relaxed);
    access->route = ORIEL_ROUTE_COPY;
    return ORIEL_STARTED;
}

const oriel_proto_t oriel_proto_copy = {.name = "kernel copy", .start = start};

bool oriel_copy_receive_half(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_process_t *origin = oriel_group_member(win->group, message->header.rank);
    uint64_t open = message->header.value;
    oriel_copy_half_t half;
    if (message->length != sizeof half)
        return false;
    memcpy(&half, message->payload, sizeof half);
    if (half.bytes <= 0 || half.bytes > HALF_MAX || open % STATES != OPEN)
        return false;
    oriel_exposure_begin_serving(&win->exposure);
    /* A region may have been detached since the origin copied this half itself. */
    if (!oriel_transport_is_shm(origin) || oriel_load_relaxed(&origin->copy) == ORIEL_FAILS ||
        !oriel_exposure_holds(&win->exposure, &(oriel_vector_t){half.offset, half.bytes, 1, 0}) ||
        !atomic_compare_exchange_strong(&origin->mailbox->shared_copy, &open, open + CLAIMED))
        return true;
    bool has_copied =
        copy(origin, (run_t){!half.is_put, oriel_pointer(win->exposure.memory.base + half.offset),
                             half.buffer, half.bytes});
    oriel_store_release(&origin->mailbox->shared_copy, open + (has_copied ? DONE : LEFT_TO_ORIGIN));
    return true;
}
