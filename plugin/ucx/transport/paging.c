#include "transport/paging.h"

#include "transport/ucx_compat.h"

#include <sys/mman.h>

static ucp_mem_h map(oriel_pages_t pages, unsigned flags)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE | UCP_MEM_MAP_PARAM_FIELD_PROT |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS,
        .address = oriel_pointer(pages.start),
        .length = (size_t)(pages.end - pages.start),
        .flags = flags,
        .prot = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_LOCAL_WRITE,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    oriel_ucp_mute(true);
    ucs_status_t rc = oriel_ucp.mem_map(oriel_ucp_context, &params, &handle);
    oriel_ucp_mute(false);
    return rc == UCS_OK ? handle : NULL;
}

ucp_mem_h oriel_paging_register(oriel_pages_t pages)
{
    return map(pages, UCP_MEM_MAP_NONBLOCK);
}

bool oriel_paging_prefetch(ucp_mem_h handle, oriel_pages_t pages)
{
    ucp_mem_advise_params_t params = {
        .field_mask = UCP_MEM_ADVISE_PARAM_FIELD_ADDRESS | UCP_MEM_ADVISE_PARAM_FIELD_LENGTH |
                      UCP_MEM_ADVISE_PARAM_FIELD_ADVICE,
        .address = oriel_pointer(pages.start),
        .length = (size_t)(pages.end - pages.start),
        .advice = UCP_MADV_WILLNEED,
    };
    oriel_ucp_mute(true);
    ucs_status_t rc = oriel_ucp.mem_advise(oriel_ucp_context, handle, &params);
    oriel_ucp_mute(false);
    return rc == UCS_OK;
}

/* UCX takes the flag as a hint, and no call tells what became of it. But pages without any access
 * cannot be pinned. So they must be refused without the flag, which shows that no card's failure is
 * hidden; accepted with it, which shows that no card pins; and refused by a prefetch. */
static bool passes_trial(int64_t size)
{
    void *base = mmap(NULL, (size_t)size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return false;
    oriel_pages_t pages = {oriel_address(base), oriel_address(base) + size};
    ucp_mem_h handle = map(pages, 0);
    bool passes = handle == NULL && (handle = oriel_paging_register(pages)) != NULL &&
                  !oriel_paging_prefetch(handle, pages);
    if (handle != NULL)
        oriel_ucp.mem_unmap(oriel_ucp_context, handle);
    munmap(base, (size_t)size);
    return passes;
}

/* Both ends of the range of sizes are tried, since some releases of UCX choose by size. */
bool oriel_paging_works(int64_t longest)
{
    static oriel_support_t support;
    if (ORIEL_UNLIKELY(support == ORIEL_UNTRIED)) {
        bool works = !oriel_config.pages_may_close && oriel_ucx_takes_registration() &&
                     oriel_ucx_may_cache() && passes_trial(oriel_config.page) &&
                     passes_trial(longest);
        support = works ? ORIEL_WORKS : ORIEL_FAILS;
        oriel_log(ORIEL_LOG_INFO, "other buffers are %s", works ? "paged on demand" : "copied");
    }
    return support == ORIEL_WORKS;
}
