/* A library to preload. UCX uses a transport's atomics only if it has all six, and rc_verbs has
 * just the two that Oriel needs: add and compare-and-swap, on 64 bits. This claims the rest, so
 * that those two go to Soft-RoCE. Any other then fails. */
#include <dlfcn.h>
#include <uct/api/uct.h>

ucs_status_t uct_iface_query(uct_iface_h iface, uct_iface_attr_t *attributes)
{
    void *uct = dlopen("libuct.so.0", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(uct_iface_query) *query = dlsym(uct, "uct_iface_query");
    ucs_status_t rc = query(iface, attributes);
    if (rc == UCS_OK && (attributes->cap.flags & UCT_IFACE_FLAG_ATOMIC_DEVICE) != 0)
        attributes->cap.atomic64.op_flags = attributes->cap.atomic64.fop_flags =
            UCS_MASK(UCT_ATOMIC_OP_LAST);
    return rc;
}
