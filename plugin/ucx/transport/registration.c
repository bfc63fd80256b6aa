#include "transport/registration.h"

#include "base/memlock.h"

#include <inttypes.h>
#include <string.h>

void oriel_warn_unregistered(int64_t address, int64_t size, ucs_status_t rc)
{
    oriel_memlock_warn("cannot register %" PRId64 " bytes at %#" PRIx64 " for RDMA (%s), so they "
                       "are copied, more slowly. They are read-only, or too many",
                       size, address, oriel_ucp.status_string(rc));
}

static ucs_status_t pack(ucp_mem_h handle, char *rkey, uint32_t *room)
{
    void *packed;
    size_t length;
    ucs_status_t rc = oriel_ucp.rkey_pack(oriel_network.context, handle, &packed, &length);
    if (rc != UCS_OK)
        return rc;
    bool fits = length <= *room;
    if (fits)
        memcpy(rkey, packed, *room = (uint32_t)length);
    oriel_ucp.rkey_buffer_release(packed);
    return fits ? UCS_OK : UCS_ERR_BUFFER_TOO_SMALL;
}

ucp_mem_h oriel_register(int64_t address, int64_t size, char *rkey, uint32_t *length)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = oriel_pointer(address),
        .length = (size_t)size,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    oriel_ucp_mute(true);
    ucs_status_t rc = oriel_ucp.mem_map(oriel_network.context, &params, &handle);
    oriel_ucp_mute(false);
    if (rc == UCS_OK && rkey != NULL && (rc = pack(handle, rkey, length)) != UCS_OK)
        oriel_deregister(handle);
    if (rc == UCS_OK)
        return handle;
    if (rkey != NULL)
        *length = 0;
    oriel_warn_unregistered(address, size, rc);
    return NULL;
}

void oriel_deregister(ucp_mem_h handle)
{
    if (handle != NULL)
        oriel_ucp.mem_unmap(oriel_network.context, handle);
}
