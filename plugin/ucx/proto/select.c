#include "proto/select.h"

#include "gpu/apply.h"
#include "progress/engine.h"
#include "proto/gpu.h"
#include "proto/mapped.h"
#include "proto/message.h"
#include "proto/rdma.h"
#include "proto/thresholds.h"

#include <inttypes.h>

const oriel_proto_t *const oriel_flushed_protos[] = {&oriel_proto_rdma, &oriel_proto_message};

/* What is true of an operation. The low bits are its target's flags. */
enum {
    MAPPED = 1 << 8,
    PRIVATE = 1 << 9,
    PUT_OR_GET = 1 << 10,
    CONTIGUOUS = 1 << 11,
    NOT_NOTIFIED = 1 << 12,
    /* No message to the target is unconfirmed, and few operations have gone by rkey since the last
     * flush. Those few finish without the target's processor; more are cheaper in a batch. */
    SPARSE = 1 << 13,
    LONG_ROWS = 1 << 14, /* contiguous, or each row is worth a transfer by rkey of its own */
    UPDATE = 1 << 15,    /* an accumulate of any kind */
    HOST_BUFFERS = 1 << 16,
    NEAR_GPU = 1 << 17, /* it has GPU memory, and the target's bytes are mapped or on a near GPU */
    ROWS = HOST_BUFFERS | PUT_OR_GET | LONG_ROWS,
    RUN = HOST_BUFFERS | PUT_OR_GET | CONTIGUOUS
};

/* The first rule whose facts all hold, and whose protocol does not pass, takes the operation. */
static const struct rule {
    const oriel_proto_t *proto;
    unsigned facts;
    const int64_t *least_bytes; /* NULL for any size */
} rules[] = {
    {&oriel_proto_atomics, ORIEL_TARGET_ATOMICS | UPDATE, NULL},
    {&oriel_proto_gpu, NEAR_GPU, NULL},
    {&oriel_proto_mapped, MAPPED, NULL},
    {&oriel_proto_copy, PRIVATE | RUN, &oriel_thresholds.copy},
    {&oriel_proto_rdma, ORIEL_TARGET_RDMA_FORCED | HOST_BUFFERS | PUT_OR_GET, NULL},
    {&oriel_proto_rdma, ORIEL_TARGET_RDMA | ROWS | NOT_NOTIFIED, &oriel_thresholds.rdma},
    {&oriel_proto_rdma, ORIEL_TARGET_RDMA | ROWS, &oriel_thresholds.notified},
    {&oriel_proto_rdma, ORIEL_TARGET_RDMA | RUN | NOT_NOTIFIED | SPARSE, NULL},
    {&oriel_proto_rdma, ORIEL_TARGET_RDMA | PUT_OR_GET | CONTIGUOUS, &oriel_thresholds.rdma_gpu},
    {&oriel_proto_message, 0, NULL},
};
enum { LAST_RULE = sizeof rules / sizeof *rules - 1 };

ORIEL_INLINE bool fits(const struct rule *rule, unsigned facts, int64_t bytes)
{
    return (~facts & rule->facts) == 0 &&
           (rule->least_bytes == NULL || bytes >= *rule->least_bytes);
}

/* Unrolled, the table becomes a few tests of constants. */
ORIEL_INLINE const struct rule *first_rule(unsigned facts, int64_t bytes)
{
#pragma GCC unroll 16
    for (int i = 0; i < LAST_RULE; i++)
        if (fits(&rules[i], facts, bytes))
            return &rules[i];
    return &rules[LAST_RULE];
}

static ORIEL_OUT_OF_LINE const struct rule *next_rule(const struct rule *passed, unsigned facts,
                                                      int64_t bytes)
{
    assert(passed < &rules[LAST_RULE]);
    const struct rule *rule = passed;
    while (rule->proto == passed->proto || !fits(rule, facts, bytes))
        rule++;
    return rule;
}

int oriel_thread_number(const oriel_dev_win_t *win)
{
    static atomic_uint threads;
    static _Thread_local unsigned ordinal;
    if (win->flavor != ORIEL_DYNAMIC)
        return 0;
    if (ORIEL_UNLIKELY(ordinal == 0))
        ordinal = atomic_fetch_add(&threads, 1) + 1;
    return (int)((ordinal - 1) % ORIEL_THREAD_REQUEST);
}

/* It stops at the first short row, so it takes at most one step for each long one. */
static bool has_long_rows(const oriel_layout_t *layout) /* NOLINT(misc-no-recursion) */
{
    while (layout != NULL && layout->kind == ORIEL_LAYOUT_STRIDE)
        layout = layout->child;
    if (layout == NULL || layout->kind == ORIEL_LAYOUT_RUN)
        return layout == NULL || layout->size >= oriel_thresholds.rdma_row;
    for (const oriel_block_t *block = layout->blocks; block < layout->blocks + layout->count;
         block++)
        if (block->child == NULL ? block->length < oriel_thresholds.rdma_row
                                 : !has_long_rows(block->child))
            return false;
    return true;
}

ORIEL_INLINE unsigned facts_of(oriel_target_t *target, const oriel_operation_t *operation)
{
    oriel_locality_t locality = operation->range.locality;
    unsigned facts = target->flags | (locality == ORIEL_MAPPED) * MAPPED |
                     (locality == ORIEL_PRIVATE) * PRIVATE |
                     (operation->action <= ORIEL_ACTION_GET ? PUT_OR_GET : UPDATE) |
                     oriel_access_is_contiguous(operation->action, operation->access) * CONTIGUOUS |
                     (operation->counter == ORIEL_NO_COUNTER) * NOT_NOTIFIED;
    if (!oriel_target_is(target, ORIEL_TARGET_RDMA))
        return facts;
    if ((facts & CONTIGUOUS) != 0 ||
        ((facts & PUT_OR_GET) != 0 && has_long_rows(operation->access->target.layout) &&
         has_long_rows(oriel_operation_buffer(operation)->layout)))
        facts |= LONG_ROWS;
    if (oriel_message_is_quiet(target) && oriel_rdma_recent(target) < oriel_thresholds.rdma_short)
        facts |= SPARSE;
    return facts;
}

/* A long operation holds the target's lock for long, so it overtakes no thread that waits. */
ORIEL_INLINE oriel_outcome_t start_locked(const oriel_proto_t *proto, oriel_target_t *target,
                                          oriel_operation_t *operation)
{
    enum { LONG = 32 << 10 };
    operation->thread = oriel_thread_number(target->win);
    uint64_t bit = (uint64_t)(target->win->flavor == ORIEL_DYNAMIC) << operation->thread;
    if ((~oriel_load_relaxed(&target->unflushed_threads) & bit) != 0)
        atomic_fetch_or(&target->unflushed_threads, bit);
    if (ORIEL_LIKELY(operation->access->bytes < LONG))
        oriel_fairlock_take(&target->lock);
    else
        oriel_fairlock_queue(&target->lock);
    oriel_outcome_t outcome = proto->start(target, operation);
    oriel_fairlock_release(&target->lock);
    return outcome;
}

/* For an operation that is complete at the target, or that has no bytes. */
static void notify(oriel_target_t *target, const oriel_operation_t *operation)
{
    oriel_counter_t *counter = oriel_mapped_counter(target, operation->counter);
    if (counter != NULL) {
        oriel_counter_increment(counter);
        return;
    }
    oriel_access_t nothing = {0};
    oriel_operation_t increment = {
        .access = &nothing, .counter = operation->counter, .wait = operation->wait};
    start_locked(&oriel_proto_message, target, &increment);
}

static ORIEL_OUT_OF_LINE void trace(const oriel_target_t *target,
                                    const oriel_operation_t *operation, const oriel_proto_t *proto)
{
    oriel_log(ORIEL_LOG_DEBUG,
              "window %08" PRIx32 ": %s of %" PRId64 " bytes at %#" PRIx64
              " of rank %d: %s protocol",
              (uint32_t)target->win->id, operation->wait.call, operation->access->bytes,
              operation->range.offset, target->rank, proto->name);
}

ORIEL_INLINE oriel_status_t choose(oriel_target_t *target, oriel_operation_t *operation,
                                   unsigned gpu_facts)
{
    oriel_access_t *access = operation->access;
    unsigned facts = facts_of(target, operation) | gpu_facts;
    if (ORIEL_UNLIKELY((facts & SPARSE) != 0 &&
                       (facts & (RUN | NOT_NOTIFIED)) != (RUN | NOT_NOTIFIED)))
        oriel_rdma_prefetch_rkey(target, operation->range.low);
    const oriel_proto_t *proto;
    oriel_outcome_t outcome;
    for (const struct rule *rule = first_rule(facts, access->bytes);;
         rule = next_rule(rule, facts, access->bytes)) {
        proto = rule->proto;
        operation->may_wait = (rule->facts & SPARSE) == 0;
        outcome = proto->flush == NULL ? proto->start(target, operation)
                                       : start_locked(proto, target, operation);
        if (ORIEL_LIKELY(outcome != ORIEL_PASSED))
            break;
    }
    if (ORIEL_UNLIKELY(oriel_config.is_tracing))
        trace(target, operation, proto);
    if (ORIEL_UNLIKELY(outcome != ORIEL_STARTED))
        return outcome == ORIEL_FAILED ? ORIEL_ERR_OTHER
                                       : oriel_range_fail(target, access, &operation->range);
    if (ORIEL_UNLIKELY(operation->counter != ORIEL_NO_COUNTER) && proto != &oriel_proto_message)
        notify(target, operation);
    return ORIEL_OK;
}

oriel_status_t oriel_proto_start_checked(oriel_target_t *target, oriel_operation_t *operation)
{
    operation->gpu_sides = 0;
    return choose(target, operation, HOST_BUFFERS);
}

static ORIEL_OUT_OF_LINE oriel_status_t start_beside_gpu(oriel_target_t *target,
                                                         oriel_operation_t *operation)
{
    oriel_locality_t locality = operation->range.locality;
    unsigned sides = 0;
    if (oriel_gpu_look() && !oriel_load_relaxed(&target->win->is_host_only) &&
        !oriel_gpu_examine_buffers(operation->action, operation->access, &sides)) {
        oriel_operation_fail_in_gpu(target);
        return ORIEL_ERR_OTHER;
    }
    operation->gpu_sides = sides;
    if (sides != 0 && oriel_target_is(target, ORIEL_TARGET_ATOMICS) &&
        operation->action > ORIEL_ACTION_GET)
        return oriel_gpu_start_from_host(target, operation, oriel_proto_start_checked);
    bool is_near = locality == ORIEL_ON_GPU || (locality == ORIEL_MAPPED && sides != 0);
    return choose(target, operation, (sides == 0) * HOST_BUFFERS | is_near * NEAR_GPU);
}

oriel_status_t oriel_proto_start(oriel_target_t *target, oriel_operation_t *operation)
{
    oriel_access_t *access = operation->access;
    if (ORIEL_UNLIKELY(access->bytes == 0)) {
        bool is_mapped = oriel_target_is(target, ORIEL_TARGET_MAPPED);
        access->route = is_mapped ? ORIEL_ROUTE_MAPPED : ORIEL_ROUTE_MESSAGE;
        notify(target, operation);
        return ORIEL_OK;
    }
    oriel_range_check(target, operation->action, access, &operation->range);
    if (ORIEL_UNLIKELY(operation->range.locality == ORIEL_OUT_OF_RANGE))
        return oriel_range_fail(target, access, &operation->range);
    return oriel_gpu_may_be_present() ? start_beside_gpu(target, operation)
                                      : oriel_proto_start_checked(target, operation);
}
