#include "api/describe.h"

#include "data/apply.h"
#include "fabric/segment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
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

static void describe_rkey_route(char *text)
{
    int64_t least = oriel_transport_rkey_min(false);
    if (oriel_config.force == ORIEL_FORCE_RKEY)
        snprintf(text, TEXT, "forced for every put and get");
    else if (least != INT64_MAX)
        snprintf(text, TEXT, "between nodes, from %" PRId64 " bytes, by RDMA", least);
    else
        snprintf(text, TEXT, "not used: %s",
                 oriel_transport.has_rdma
                     ? "ORIEL_ROUTE forces messages"
                     : "UCX has no RDMA transport, so nodes exchange messages");
}

static void describe_segments(char *text)
{
    struct shminfo limits = {0};
    struct shm_info use = {0};
    shmctl(0, IPC_INFO, (struct shmid_ds *)&limits);
    shmctl(0, SHM_INFO, (struct shmid_ds *)&use);
    snprintf(text, TEXT, "%d of %lu in use; a rank needs about 8", use.used_ids, limits.shmmni);
}

void oriel_describe(oriel_emit_fn *emit, void *context)
{
    char text[TEXT];
    emit(context, "UCX version", ucp_get_version_string());
    emit(context, "UCX transports", oriel_transport.resources);
    emit(context, "vector instructions", oriel_kernels->name);
    const char *trouble = oriel_config.force != ORIEL_FORCE_NOTHING
                              ? "ORIEL_ROUTE forces a slower route"
                              : oriel_segment_trouble();
    snprintf(text, TEXT, "%s%s", trouble ? "refused: " : "available", trouble ? trouble : "");
    emit(context, "mapped route", text);
    describe_copy_route(text);
    emit(context, "copy route", text);
    describe_rkey_route(text);
    emit(context, "rkey route", text);
    describe_segments(text);
    emit(context, "System V segments", text);
}
