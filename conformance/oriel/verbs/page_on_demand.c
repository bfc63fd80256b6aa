/* A library to preload, which gives Soft-RoCE on-demand paging for an origin's buffers.
 *
 * Such a registration pins nothing and gets a key that the device does not know. Whatever is posted
 * with it is registered then, for writing, and so reaches the pages that are at its address at that
 * moment. Where that fails a card would break the connection, and this aborts.
 *
 * With PAGE_ON_DEMAND=pins it claims the same, but pins as ever. */
#include "page_on_demand.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY = 0x7ffffffe, UNDER_WAY_MAX = 512 };

paging_counts_t paging_counts;
static struct verbs_context device; /* its own routines */
static __typeof__(ibv_reg_mr_iova2) *next_reg_mr;
static __typeof__(ibv_dereg_mr) *next_dereg_mr;

static struct ibv_mr *pin(struct ibv_pd *pd, const struct ibv_sge *part)
{
    void *address = (void *)part->addr; /* NOLINT(performance-no-int-to-ptr) */
    return next_reg_mr(pd, address, part->length, part->addr, IBV_ACCESS_LOCAL_WRITE);
}

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                        struct ibv_device_attr_ex *attributes, size_t size)
{
    int error = device.query_device_ex(context, input, attributes, size);
    if (size > offsetof(struct ibv_device_attr_ex, odp_caps))
        attributes->odp_caps.general_caps |= IBV_ODP_SUPPORT;
    return error;
}

static int advise(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
                  struct ibv_sge *parts, uint32_t count)
{
    (void)advice, (void)flags, (void)count;
    paging_counts.prefetches++;
    struct ibv_mr *region = pin(pd, parts);
    return region == NULL ? EFAULT : ibv_dereg_mr(region);
}

/* Only Oriel posts with the key, and by one thread at a time. */
static int post_send(struct ibv_qp *qp, struct ibv_send_wr *work, struct ibv_send_wr **refused)
{
    static struct ibv_mr *under_way[UNDER_WAY_MAX];
    static unsigned posted;
    for (struct ibv_sge *part = work->sg_list; part < work->sg_list + work->num_sge; part++) {
        if ((work->send_flags & IBV_SEND_INLINE) != 0 || part->lkey != KEY)
            continue;
        struct ibv_mr **region = &under_way[posted++ % UNDER_WAY_MAX];
        if (*region != NULL)
            ibv_dereg_mr(*region);
        if ((*region = pin(qp->pd, part)) == NULL) {
            fputs("the card has faulted on a page that it cannot write\n", stderr);
            abort();
        }
        part->lkey = (*region)->lkey;
        paging_counts.bytes += part->length;
    }
    return device.context.ops.post_send(qp, work, refused);
}

struct ibv_context *ibv_open_device(struct ibv_device *name)
{
    void *verbs = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(ibv_open_device) *open_device = dlsym(verbs, "ibv_open_device");
    next_reg_mr = dlsym(verbs, "ibv_reg_mr_iova2");
    next_dereg_mr = dlsym(verbs, "ibv_dereg_mr");
    struct ibv_context *context = open_device(name);
    if (context == NULL)
        return NULL;
    struct verbs_context *routines = verbs_get_ctx(context);
    device = *routines;
    routines->query_device_ex = query_device;
    routines->advise_mr = advise;
    context->ops.post_send = post_send;
    return context;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
                                unsigned access)
{
    const char *mode = getenv("PAGE_ON_DEMAND");
    if ((access & IBV_ACCESS_ON_DEMAND) == 0 || (mode != NULL && strcmp(mode, "pins") == 0))
        return next_reg_mr(pd, address, length, iova, access & ~IBV_ACCESS_ON_DEMAND);
    struct ibv_mr *region = malloc(sizeof *region);
    if (region != NULL)
        *region = (struct ibv_mr){pd->context, pd, address, length, .lkey = KEY, .rkey = KEY};
    paging_counts.registrations++;
    return region;
}

int ibv_dereg_mr(struct ibv_mr *region)
{
    if (region->lkey != KEY)
        return next_dereg_mr(region);
    free(region);
    return 0;
}
