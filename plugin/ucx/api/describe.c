#include "api/api.h"

#include "base/memlock.h"
#include "data/apply.h"
#include "progress/engine.h"
#include "proto/thresholds.h"
#include "transport/transport.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum { TEXT = 256 };

static long yama_scope(void)
{
    char line[32] = "0";
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    if (file != NULL) {
        (void)!fgets(line, sizeof line, file);
        fclose(file);
    }
    return strtol(line, NULL, 10);
}

static void describe_copy_route(char *text)
{
    char byte = 0, copy;
    long scope = yama_scope();
    if (process_vm_readv(getpid(), &(struct iovec){&copy, 1}, 1, &(struct iovec){&byte, 1}, 1, 0) <
        0)
        snprintf(text, TEXT, "refused (%s), so private memory goes by messages", strerror(errno));
    else if (scope > 0)
        snprintf(text, TEXT,
                 "kernel.yama.ptrace_scope is %ld, which may send private memory by messages",
                 scope);
    else
        snprintf(text, TEXT, "available");
}

static const char *rkey_route(bool has_rdma)
{
    if (oriel_config.force == ORIEL_FORCE_RKEY)
        return "forced for every put and get";
    if (!has_rdma)
        return "not used: UCX has no RDMA transport, so nodes exchange messages";
    return oriel_config.force == ORIEL_FORCE_MESSAGE ? "not used: ORIEL_ROUTE forces messages"
                                                     : "between nodes, by RDMA";
}

/* Returns whether there is RDMA. */
static bool describe_network(oriel_emit_fn *emit, void *context)
{
    oriel_network_plan_t plan = {0};
    oriel_reason_t reason = {0};
    oriel_engine_lock();
    bool serves = oriel_ucp_plan(0, &plan, &reason) && !oriel_ucp_is_too_slow(&plan, &reason);
    oriel_ucp_facts_t facts = oriel_ucp_facts();
    oriel_engine_unlock();
    char interface[ORIEL_INTERFACE_NAME] = "", text[TEXT + sizeof reason];
    if (serves && plan.needs_tcp)
        oriel_interface_choose(facts.offered, &plan.interface, interface);
    if (!serves || (plan.needs_tcp && interface[0] == '\0'))
        snprintf(text, sizeof text, "left to the host, unless a device is named: %s",
                 serves ? "UCX has no network" : reason.text);
    else
        snprintf(text, sizeof text, "served, by %s%s", plan.needs_tcp ? "TCP on " : "RDMA cards",
                 interface);
    emit(context, "UCX version", facts.version != NULL ? facts.version : "none");
    emit(context, "UCX transports", facts.offered != NULL ? facts.offered : "none");
    emit(context, "windows across nodes", text);
    emit(context, "rkey route", rkey_route(facts.has_rdma));
    return facts.has_rdma;
}

static void describe_memlock(bool has_rdma, char *text)
{
    char amount[ORIEL_MEMLOCK_TEXT];
    oriel_memlock_describe(amount);
    snprintf(text, TEXT, "%s%s", amount,
             !oriel_memlock_is_low() ? ""
             : has_rdma
                 ? ", too low for RDMA: memory beyond it is reached by messages; raise ulimit -l"
                 : ", which would be too low on an RDMA network");
}

void oriel_describe(oriel_emit_fn *emit, void *context)
{
    char text[TEXT];
    emit(context, "vector instructions", oriel_kernels->name);
    const char *trouble = oriel_config.force != ORIEL_FORCE_NOTHING
                              ? "ORIEL_ROUTE forces a slower route"
                              : oriel_segment_trouble();
    snprintf(text, TEXT, "%s%s", trouble ? "refused: " : "available", trouble ? trouble : "");
    emit(context, "mapped route", text);
    describe_copy_route(text);
    emit(context, "copy route", text);
    describe_memlock(describe_network(emit, context), text);
    emit(context, "RLIMIT_MEMLOCK", text);
    oriel_thresholds_emit(emit, context);
}
