/* Opening a device, checking its table, and stacking layers on it. */
#include "loader.h"

#include <dlfcn.h>
#include <string.h>

#define FIRST_REQUIRED offsetof(oriel_device_v1_t, MPID_Init)
#define FIRST_OPTIONAL offsetof(oriel_device_v1_t, MPID_Alloc_mem)

typedef void entry_fn(void);

static oriel_status_t refuse_version(const char *path, unsigned version)
{
    return oriel_fail(ORIEL_ERR_OTHER,
                      "device %s was built for version %u of the device contract, but this Oriel "
                      "needs version %d",
                      path, version, ORIEL_DEVICE_VERSION);
}

static oriel_status_t refuse_without_table(const char *path, void *library)
{
    if (dlsym(library, "oriel_device_v2") != NULL)
        return refuse_version(path, 2);
    return oriel_fail(ORIEL_ERR_OTHER, "%s is not an Oriel device: it lacks oriel_device_v%d", path,
                      ORIEL_DEVICE_VERSION);
}

static bool has_entry(const oriel_device_v1_t *table, size_t at)
{
    entry_fn *entry;
    memcpy((void *)&entry, (const char *)table + at, sizeof entry);
    return entry != NULL;
}

/* The offset of the first required entry that is NULL, or FIRST_OPTIONAL. */
static size_t first_absent(const oriel_device_v1_t *table)
{
    size_t at = FIRST_REQUIRED;
    while (at < FIRST_OPTIONAL && has_entry(table, at))
        at += sizeof(entry_fn *);
    return at;
}

static oriel_status_t open_table(const char *path, const oriel_device_v1_t **exported,
                                 oriel_device_v1_t *table)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (library == NULL)
        return oriel_fail(ORIEL_ERR_OTHER, "cannot load device %s: %s", path, dlerror());
    const oriel_device_v1_t *found = dlsym(library, "oriel_device_v1");
    if (found == NULL)
        return refuse_without_table(path, library);
    if (found->size >= FIRST_REQUIRED && found->version != ORIEL_DEVICE_VERSION)
        return refuse_version(path, found->version);
    if (found->size < FIRST_OPTIONAL)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "device %s has a table of %zu bytes, but version %d of the device "
                          "contract needs at least %zu",
                          path, found->size, ORIEL_DEVICE_VERSION, FIRST_OPTIONAL);

    size_t size = found->size < sizeof *table ? found->size : sizeof *table;
    memset(table, 0, sizeof *table);
    memcpy(table, found, size - size % sizeof(entry_fn *));
    table->size = sizeof *table;
    size_t absent = first_absent(table);
    if (absent == FIRST_REQUIRED || (absent < FIRST_OPTIONAL && !table->is_layer))
        return oriel_fail(ORIEL_ERR_OTHER,
                          "device %s lacks required entry %zu of its table (MPID_Init is 1)", path,
                          (absent - FIRST_REQUIRED) / sizeof(entry_fn *) + 1);
    *exported = found;
    return ORIEL_OK;
}

oriel_status_t oriel_device_open(const char *path, oriel_device_v1_t *table)
{
    const oriel_device_v1_t *exported;
    return open_table(path, &exported, table);
}

static oriel_status_t decline_alloc_mem(int64_t size, oriel_hints_t hints, void **base)
{
    (void)size, (void)hints, (void)base;
    return ORIEL_DECLINED;
}

static oriel_status_t decline_free_mem(void *base)
{
    (void)base;
    return ORIEL_DECLINED;
}

static int serve_nothing(void)
{
    return 0;
}

static void ignore_name(oriel_dev_win_t *win, const char *name)
{
    (void)win, (void)name;
}

static oriel_status_t decline_drain(oriel_dev_win_t *win)
{
    (void)win;
    return ORIEL_DECLINED;
}

static oriel_status_t decline_nested(oriel_dev_win_t *win, void *base, int64_t size)
{
    (void)win, (void)base, (void)size;
    return ORIEL_DECLINED;
}

static void ignore_finalize(const oriel_comm_t *job)
{
    (void)job;
}

static const oriel_views_t *show_nothing(oriel_dev_win_t *win)
{
    (void)win;
    return NULL;
}

static const oriel_view_updates_t *update_nothing(oriel_dev_win_t *win)
{
    (void)win;
    return NULL;
}

static bool decline_callback(oriel_dev_request_t *request, void (*callback)(void *), void *context)
{
    (void)request, (void)callback, (void)context;
    return false;
}

static bool decline_hold(oriel_dev_request_t *request)
{
    (void)request;
    return false;
}

static void do_nothing(void) {}

static void describe_nothing(oriel_emit_fn *emit, void *context)
{
    (void)emit, (void)context;
}

/* A layer that leaves out a required entry uses the windows and requests of the device beneath it,
 * so that device can serve all that the layer lacks. Its views would bypass the layer. */
static void inherit_entries(oriel_device_v1_t *table, const oriel_device_v1_t *inner)
{
    oriel_device_v1_t offered = *inner;
    offered.MPID_Win_views = NULL;
    offered.MPID_Win_updates = NULL;
    if (table->MPID_Progress != NULL)
        offered.MPID_Progress_once = NULL;
    for (size_t at = FIRST_REQUIRED; at < sizeof *table; at += sizeof(entry_fn *)) {
        if (!has_entry(table, at))
            memcpy((char *)table + at, (const char *)&offered + at, sizeof(entry_fn *));
    }
}

/* What any other layer lacks goes to the device beneath it, unless it takes a window or a request:
 * the layer's need not be that device's. */
static void pad_table(oriel_device_v1_t *table, const oriel_device_v1_t *inner)
{
    static const oriel_device_v1_t defaults = {.MPID_Alloc_mem = decline_alloc_mem,
                                               .MPID_Free_mem = decline_free_mem,
                                               .MPID_Progress = serve_nothing,
                                               .MPID_Finalize = ignore_finalize,
                                               .MPID_Describe = describe_nothing,
                                               .MPID_Exit = do_nothing};
    if (inner == NULL)
        inner = &defaults;
    if (table->MPID_Alloc_mem == NULL)
        table->MPID_Alloc_mem = inner->MPID_Alloc_mem;
    if (table->MPID_Free_mem == NULL)
        table->MPID_Free_mem = inner->MPID_Free_mem;
    if (table->MPID_Progress == NULL)
        table->MPID_Progress = inner->MPID_Progress;
    if (table->MPID_Win_set_name == NULL)
        table->MPID_Win_set_name = ignore_name;
    if (table->MPID_Finalize == NULL)
        table->MPID_Finalize = inner->MPID_Finalize;
    if (table->MPID_Describe == NULL)
        table->MPID_Describe = inner->MPID_Describe;
    if (table->MPID_Win_drain == NULL)
        table->MPID_Win_drain = decline_drain;
    if (table->MPID_Win_views == NULL)
        table->MPID_Win_views = show_nothing;
    if (table->MPID_Exit == NULL)
        table->MPID_Exit = inner->MPID_Exit;
    if (table->MPID_Request_set_callback == NULL)
        table->MPID_Request_set_callback = decline_callback;
    if (table->MPID_Win_attach_nested == NULL)
        table->MPID_Win_attach_nested = decline_nested;
    if (table->MPID_Request_hold == NULL || table->MPID_Request_release == NULL)
        table->MPID_Request_hold = decline_hold;
    if (table->MPID_Win_updates == NULL)
        table->MPID_Win_updates = update_nothing;
    if (table->MPID_Progress_once == NULL)
        table->MPID_Progress_once = table->MPID_Progress;
}

static oriel_status_t start_device(const char *path, const oriel_host_t *host,
                                   const oriel_device_v1_t *inner, oriel_device_v1_t *table)
{
    if (table->is_layer && inner == NULL)
        return oriel_fail(ORIEL_ERR_ARG,
                          "%s is a layer and needs a device beneath it: ORIEL_DEVICE=LAYER:DEVICE",
                          path);
    if (!table->is_layer && inner != NULL)
        return oriel_fail(ORIEL_ERR_ARG, "%s is not a layer, so it must come last in ORIEL_DEVICE",
                          path);
    if (inner != NULL && first_absent(table) < FIRST_OPTIONAL)
        inherit_entries(table, inner);
    pad_table(table, inner);
    oriel_device_pad_notify(table);
    oriel_fail(ORIEL_ERR_OTHER, "it gave no reason");
    oriel_status_t status = table->MPID_Init(host, inner);
    if (status != ORIEL_OK)
        return oriel_fail(status, "device %s did not start: %s", path, oriel_failure());
    oriel_log(ORIEL_LOG_INFO, "loaded device %s", path);
    return ORIEL_OK;
}

oriel_status_t oriel_device_load(const char *bundled, const oriel_host_t *host,
                                 oriel_device_v1_t *outermost)
{
    static oriel_device_v1_t tables[ORIEL_CHAIN_MAX]; /* a layer keeps the one beneath it */
    const oriel_device_v1_t *exported[ORIEL_CHAIN_MAX] = {NULL}, *inner = NULL;
    oriel_chain_t chain;
    oriel_status_t status = oriel_chain_parse(&chain);
    for (int i = chain.count - 1; i >= 0 && status == ORIEL_OK; inner = &tables[i--]) {
        char path[PATH_MAX];
        status = oriel_chain_find(&chain, i, bundled, path);
        if (status == ORIEL_OK)
            status = open_table(path, &exported[i], &tables[i]);
        for (int below = i + 1; below < chain.count && status == ORIEL_OK; below++) {
            if (exported[below] == exported[i])
                status = oriel_fail(ORIEL_ERR_ARG, "ORIEL_DEVICE names %s twice", path);
        }
        if (status == ORIEL_OK)
            status = start_device(path, host, inner, &tables[i]);
    }
    if (status == ORIEL_OK)
        *outermost = tables[0];
    return status;
}
