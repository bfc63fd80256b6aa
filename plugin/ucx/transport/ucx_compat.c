#include "transport/ucx_compat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* InfiniBand, RoCE, Cray's uGNI and Amazon's EFA. The ud_ transports only send messages. */
static const char *const rdma_families[] = {"rc_", "dc_", "ugni_rdma", "srd", NULL};
/* Those from cma on carry no messages. */
static const char *const waking_families[] = {"self", "tcp", "sysv", "posix", "xpmem", "rc_",
                                              "dc_",  "ud_", "cma",  "knem",  "cuda",  "rocm",
                                              "gdr_", "ze_", "gga_", NULL};

static bool is_of(const char *name, const char *const *families)
{
    while (*families != NULL && strncmp(name, *families, strlen(*families)) != 0)
        families++;
    return *families != NULL;
}

static bool lists(const char *resources, const char *const *families, bool is_member)
{
    for (const char *name = resources; *name != '\0'; name += strspn(name, " ")) {
        if (is_of(name, families) == is_member)
            return true;
        name += strcspn(name, " ");
    }
    return false;
}

bool oriel_resources_have_rdma(const char *resources)
{
    return lists(resources, rdma_families, true);
}

bool oriel_resources_all_wake(const char *resources)
{
    return !lists(resources, waking_families, false);
}

char *oriel_resources_parse(const char *report)
{
    char *list = oriel_must(calloc(strlen(report) + 1, 1)), *end = list;
    for (const char *line = report; (line = strstr(line, " resource ")) != NULL;) {
        const char *stop = strchrnul(line, '\n'), *slash = memchr(line, '/', (size_t)(stop - line));
        if (slash != NULL) {
            const char *name = (const char *)memrchr(line, ' ', (size_t)(slash - line)) + 1;
            if (end != list)
                *end++ = ' ';
            end = mempcpy(end, name, strcspn(name, " \n"));
        }
        line = stop;
    }
    return list;
}

char *oriel_resources_of(ucp_context_h context)
{
    char *report;
    size_t length;
    FILE *stream = oriel_must(open_memstream(&report, &length));
    oriel_ucp.context_print_info(context, stream);
    fclose(stream);
    char *list = oriel_resources_parse(report);
    free(report);
    return list;
}

/* ucp_ep_attr_t as of UCX 1.14, spelt out because a build on 1.13 runs on every later release. */
typedef struct lane {
    const char *transport, *device;
} lane_t;

typedef struct endpoint_attributes {
    uint64_t field_mask;
    char name[UCP_ENTITY_NAME_MAX];
    struct sockaddr_storage local, remote;
    lane_t *lanes;
    unsigned lane_count;
    size_t lane_size;
    char later_fields[256];
} endpoint_attributes_t;

oriel_verdict_t oriel_endpoint_has_rdma(ucp_ep_h endpoint)
{
    enum { FIELD_TRANSPORTS = 1 << 3, LANES_MAX = 64 };
    lane_t lanes[LANES_MAX];
    endpoint_attributes_t attributes = {FIELD_TRANSPORTS, .lanes = lanes, .lane_count = LANES_MAX,
                                        .lane_size = sizeof *lanes};
    if (oriel_ucp.release < 114 ||
        oriel_ucp.ep_query(endpoint, (ucp_ep_attr_t *)(void *)&attributes) != UCS_OK)
        return ORIEL_UNTRIED;
    for (unsigned i = 0; i < attributes.lane_count; i++)
        if (is_of(lanes[i].transport, rdma_families))
            return ORIEL_WORKS;
    return ORIEL_FAILS;
}

bool oriel_ucx_takes_registration(void)
{
    return oriel_ucp.release >= 116;
}
