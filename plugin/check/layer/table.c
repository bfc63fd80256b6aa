/* The layer's table. What it leaves out goes straight to the device beneath. */
#include "base/thread.h"
#include "job/shadow.h"
#include "layer/entries.h"

/* The host may call these from a routine that calls/ does not see, and the device then serves other
 * ranks. Those accesses are not the program's. */
#define DEFINE_HIDDEN(type, name, parameters, arguments)                                           \
    static type name parameters                                                                    \
    {                                                                                              \
        oriel_thread.depth++;                                                                      \
        type result = oriel_inner.name arguments;                                                  \
        oriel_thread.depth--;                                                                      \
        return result;                                                                             \
    }

/* clang-format off */
DEFINE_HIDDEN(int, MPID_Progress, (void), ())
DEFINE_HIDDEN(int, MPID_Progress_once, (void), ())
DEFINE_HIDDEN(bool, MPID_Request_test, (oriel_dev_request_t *request), (request))
/* clang-format on */

#define ENTRY(name) .MPID_##name = oriel_check_##name

ORIEL_EXPORT const oriel_device_v1_t oriel_check_layer = {
    .size = sizeof(oriel_device_v1_t),
    .version = ORIEL_DEVICE_VERSION,
    .is_layer = true,
    .MPID_Progress = MPID_Progress,
    .MPID_Progress_once = MPID_Progress_once,
    .MPID_Request_test = MPID_Request_test,
    ENTRY(Init),
    ENTRY(Finalize),
    ENTRY(Exit),
    ENTRY(Win_create),
    ENTRY(Win_allocate),
    ENTRY(Win_allocate_shared),
    ENTRY(Win_create_dynamic),
    ENTRY(Win_free),
    ENTRY(Win_attach),
    ENTRY(Win_attach_nested),
    ENTRY(Win_detach),
    ENTRY(Win_set_name),
    ENTRY(Put),
    ENTRY(Get),
    ENTRY(Accumulate),
    ENTRY(Get_accumulate),
    ENTRY(Fetch_and_op),
    ENTRY(Compare_and_swap),
    ENTRY(Put_notify),
    ENTRY(Get_notify),
    ENTRY(Accumulate_notify),
    ENTRY(Get_accumulate_notify),
    ENTRY(Win_fence),
    ENTRY(Win_post),
    ENTRY(Win_start),
    ENTRY(Win_complete),
    ENTRY(Win_wait),
    ENTRY(Win_test),
    ENTRY(Win_lock),
    ENTRY(Win_unlock),
    ENTRY(Win_lock_all),
    ENTRY(Win_unlock_all),
    ENTRY(Win_flush),
    ENTRY(Win_flush_all),
    ENTRY(Win_flush_local),
    ENTRY(Win_flush_local_all),
    ENTRY(Win_drain),
    ENTRY(Win_sync),
    ENTRY(Win_set_num_notify),
    ENTRY(Win_get_notify_value),
    ENTRY(Win_swap_notify_value),
    ENTRY(Win_watch_notify),
};
