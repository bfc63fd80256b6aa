#include "transport/ucx_compat.h"

#include <internal/settings.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* InfiniBand, RoCE, Cray's uGNI and Amazon's EFA. The ud_ transports only send messages. */
static const char *const rdma_families[] = {"rc_", "dc_", "ugni_rdma", "srd", NULL};
static const char *const card_families[] = {"rc_", "dc_", "ud_", "ugni_", "srd", "gga_", NULL};
/* Only posix is ever wanted of these. The segments of sysv are open to the user's group, and
 * Oriel maps a neighbour's GPU memory itself. */
static const char *const shm_families[] = {"sysv", "posix",    "xpmem", "cma",
                                           "knem", "cuda_ipc", NULL};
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

static size_t count_of(const char *resources, const char *const *families, bool is_member)
{
    size_t count = 0;
    for (const char *name = resources; *name != '\0'; name = strchr(name, ' ') + 1)
        count += is_of(name, families) == is_member;
    return count;
}

bool oriel_resources_have_rdma(const char *resources)
{
    return count_of(resources, rdma_families, true) > 0;
}

size_t oriel_resources_count_cards(const char *resources)
{
    return count_of(resources, card_families, true);
}

char *oriel_resources_select(const char *resources, bool uses_tcp, bool with_shm)
{
    char *list = oriel_must(calloc(strlen(resources) + sizeof "self,", 1));
    char *end = stpcpy(list, "self,");
    for (const char *name = resources; *name != '\0'; name = strchr(name, ' ') + 1) {
        char word[64];
        snprintf(word, sizeof word, "%.*s,", (int)strcspn(name, "/"), name);
        bool is_wanted = strcmp(word, "tcp,") == 0     ? uses_tcp
                         : strcmp(word, "posix,") == 0 ? with_shm
                         : is_of(word, card_families)  ? !uses_tcp
                                                       : !is_of(word, shm_families);
        if (is_wanted && strstr(list, word) == NULL)
            end = stpcpy(end, word);
    }
    end[-1] = '\0';
    return list;
}

bool oriel_resources_all_wake(const char *resources)
{
    return count_of(resources, waking_families, false) == 0;
}

char *oriel_resources_parse(const char *report)
{
    char *list = oriel_must(calloc(strlen(report) + 1, 1)), *end = list;
    for (const char *line = report; (line = strstr(line, " resource ")) != NULL;) {
        const char *stop = strchrnul(line, '\n'), *slash = memchr(line, '/', (size_t)(stop - line));
        if (slash != NULL) {
            const char *name = (const char *)memrchr(line, ' ', (size_t)(slash - line)) + 1;
            end = mempcpy(end, name, strcspn(name, " \n"));
            *end++ = ' ';
        }
        line = stop;
    }
    return list;
}

/* The report has a line such as "#  registered on: cuda_cpy mlx5_0 ". */
bool oriel_resources_register(const char *resources, const char *report)
{
    static const char heading[] = "registered on:";
    const char *name = strstr(report, heading);
    for (name = name != NULL ? name + strlen(heading) : ""; *name == ' ';
         name += strcspn(name, " \n")) {
        char port[64];
        name++;
        snprintf(port, sizeof port, "/%.*s:", (int)strcspn(name, " \n"), name);
        if (strstr(resources, port) != NULL)
            return true;
    }
    return false;
}

/* UCX would emulate a put to memory that no card can register, more slowly than messages go. */
bool oriel_ucx_takes_gpu_memory(ucp_context_h context)
{
    char *resources = oriel_resources_of(context), *report;
    bool takes = oriel_ucx_takes_registration() && strstr(resources, "cuda_copy/") != NULL;
    if (takes && oriel_config.force != ORIEL_FORCE_RKEY) {
        size_t length;
        FILE *stream = oriel_must(open_memstream(&report, &length));
        oriel_ucp.mem_print_info("4096,cuda", context, stream);
        fclose(stream);
        takes = oriel_resources_register(resources, report);
        free(report);
    }
    free(resources);
    return takes;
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

static bool user_has_set(const char *name)
{
    for (char **entry = environ; *entry != NULL; entry++)
        if (strncmp(*entry, "UCX_", 4) == 0 && strstr(*entry, name) != NULL)
            return true;
    return false;
}

/* UCX's estimates favour dc or ud over rc from about 60 endpoints, and it gives rc up above 256. */
static const struct {
    int64_t most_ranks;
    size_t endpoints;
} job_classes[ORIEL_JOB_CLASSES] = {{60, 1}, {256, 256}, {INT64_MAX, 1024}};

int oriel_ucx_job_class(const oriel_network_plan_t *plan)
{
    if (user_has_set("UCX_NUM_EPS="))
        return 0; /* which overrides every class */
    int started = 0, chosen = 0;
    while (plan->job_size > job_classes[chosen].most_ranks)
        chosen++;
    for (int i = 0; i < ORIEL_JOB_CLASSES; i++) {
        started += plan->has_started[i] != 0;
        chosen = plan->has_started[i] != 0 ? i : chosen;
    }
    return started > 1 ? -1 : chosen;
}

size_t oriel_ucx_expected_endpoints(int job_class)
{
    return job_classes[job_class].endpoints;
}

/* Before 1.17 UCX takes a setting of the TCP transport only without its prefix. */
static void set_tcp(ucp_config_t *config, const char *name, const char *value)
{
    oriel_ucp.config_modify(config, name + (oriel_ucp.release < 117 ? strlen("TCP_") : 0), value);
}

int64_t oriel_ucx_copy_max(void)
{
    enum { LEAST = 256, ONE_BUFFER = 8 << 10 };
    const char *text = getenv("UCX_ZCOPY_THRESH");
    if (text != NULL && oriel_text_choice(text, "inf") == 0)
        return INT64_MAX / 2;
    double threshold = text == NULL ? -1 : oriel_text_number(text, true);
    return threshold < 0 ? ONE_BUFFER : oriel_max((int64_t)threshold - 1, LEAST);
}

static void *start_packing(void *context, const void *parts, size_t count)
{
    (void)context, (void)count;
    return (void *)parts;
}

static size_t packed_size(void *state)
{
    const struct iovec *parts = state;
    return parts[0].iov_len + parts[1].iov_len;
}

static size_t pack(void *state, size_t offset, void *to, size_t room)
{
    const struct iovec *parts = state;
    size_t packed = 0;
    for (int i = 0; i < 2; i++) {
        size_t skipped = (size_t)oriel_min((int64_t)offset, (int64_t)parts[i].iov_len);
        size_t length =
            (size_t)oriel_min((int64_t)(parts[i].iov_len - skipped), (int64_t)(room - packed));
        if (length > 0)
            memcpy((char *)to + packed, (const char *)parts[i].iov_base + skipped, length);
        packed += length;
        offset -= skipped;
    }
    return packed;
}

static void finish_packing(void *state)
{
    (void)state;
}

ucp_datatype_t oriel_ucx_make_copied_parts(void)
{
    static const ucp_generic_dt_ops_t routines = {.start_pack = start_packing,
                                                  .packed_size = packed_size,
                                                  .pack = pack,
                                                  .finish = finish_packing};
    ucp_datatype_t type;
    if (oriel_ucp.dt_create_generic(&routines, NULL, &type) != UCS_OK)
        oriel_die("out of memory");
    return type;
}

bool oriel_ucx_may_cache(void)
{
    const char *methods = getenv("UCX_IB_REG_METHODS"), *enables = getenv("UCX_RCACHE_ENABLE");
    return (methods == NULL || strstr(methods, "rcache") != NULL) &&
           (enables == NULL || oriel_text_choice(enables, "n, no, off, 0") < 0);
}

static void configure_cards(ucp_config_t *config, oriel_card_needs_t cards)
{
    static const char *const short_queues[][2] = {
        {"IB_RX_QUEUE_LEN", "128"}, {"IB_TX_BUFS_GROW", "32"}, {"IB_RX_BUFS_GROW", "32"}};
    for (size_t i = 0; cards.has_short_queues && i < sizeof short_queues / sizeof *short_queues;
         i++)
        if (!user_has_set(short_queues[i][0] + strlen("IB_")))
            oriel_ucp.config_modify(config, short_queues[i][0], short_queues[i][1]);
    char threshold[32];
    snprintf(threshold, sizeof threshold, "%" PRId64, oriel_ucx_copy_max() + 1);
    oriel_ucp.config_modify(config, "ZCOPY_THRESH", threshold);
    if (oriel_ucp.release < 116)
        oriel_ucp.config_modify(config, "REG_METHODS",
                                cards.has_cache ? "rcache,direct" : "direct");
}

void oriel_ucx_configure(ucp_config_t *config, oriel_card_needs_t cards)
{
    char message_size[32];
    snprintf(message_size, sizeof message_size, "%d", ORIEL_NETWORK_MESSAGE_MAX + 1024);
    if (cards.is_used)
        configure_cards(config, cards);
    /* A whole message then crosses TCP in one system call. */
    if (!user_has_set("TCP_TX_SEG_SIZE") && !user_has_set("TCP_RX_SEG_SIZE")) {
        set_tcp(config, "TCP_TX_SEG_SIZE", message_size);
        set_tcp(config, "TCP_RX_SEG_SIZE", message_size);
    }
    /* UCX blocks while it connects, for two minutes if a firewall drops the packets. The setting
     * that makes that half a minute overwrites another before 1.22. */
    if (oriel_ucp.release >= 122 && !user_has_set("TCP_SYN_CNT"))
        set_tcp(config, "TCP_SYN_CNT", "4");
    /* The host's network may be a bridge, which later releases leave out. */
    set_tcp(config, "TCP_BRIDGE_ENABLE", "y");
    /* The device keeps its own cache, which also serves where a host has taken UCX's hooks. */
    oriel_ucp.config_modify(config, "RCACHE_ENABLE", "n");
    /* With it, UCX 1.13 lets a worker sleep while an idle transport is not armed. */
    oriel_ucp.config_modify(config, "ADAPTIVE_PROGRESS", "n");
    /* A user may have turned off protocols that the host does without, but the device needs. */
    oriel_ucp.config_modify(config, "PROTOS", "all");
    if (oriel_ucp.release >= 122) {
        oriel_ucp.config_modify(config, "PROTO_ENABLE", "y");
        oriel_ucp.config_modify(config, "PROTO_EMULATION_ENABLE", "y");
    }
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

oriel_support_t oriel_endpoint_has_rdma(ucp_ep_h endpoint)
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

/* A transport appears as in "2:rc_mlx5/mlx5_0:1". */
bool oriel_report_names_rdma(const char *report, const char *marker)
{
    const char *found = strstr(report, marker);
    if (found == NULL)
        return false;
    const char *line = memrchr(report, '\n', (size_t)(found - report));
    for (const char *at = line == NULL ? report : line + 1; *at != '\n' && *at != '\0'; at++)
        if (*at == ':' && is_of(at + 1, rdma_families))
            return true;
    return false;
}

static bool has_atomics(ucp_worker_h worker, ucp_ep_h endpoint)
{
    char *report;
    size_t length;
    FILE *stream = oriel_must(open_memstream(&report, &length));
    if (worker != NULL)
        oriel_ucp.worker_print_info(worker, stream);
    else
        oriel_ucp.ep_print_info(endpoint, stream);
    fclose(stream);
    bool has = oriel_report_names_rdma(report, worker != NULL ? " atomics: " : " amo#0");
    free(report);
    return has;
}

bool oriel_worker_has_atomics(ucp_worker_h worker)
{
    return has_atomics(worker, NULL);
}

bool oriel_endpoint_has_atomics(ucp_ep_h endpoint)
{
    return has_atomics(NULL, endpoint);
}

bool oriel_ucx_takes_registration(void)
{
    return oriel_ucp.release >= 116;
}
