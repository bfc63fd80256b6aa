/* The layer's entries. Each has the contract of the device's entry of that name. */
#ifndef ORIEL_CHECK_LAYER_ENTRIES_H
#define ORIEL_CHECK_LAYER_ENTRIES_H

#include <internal/observer.h>

#define ORIEL_ENTRY(name) __typeof__(*((oriel_device_v1_t *)0)->MPID_##name) oriel_check_##name

/* job.c */
ORIEL_ENTRY(Init);
ORIEL_ENTRY(Finalize);
ORIEL_ENTRY(Exit);

/* lifetime.c */
ORIEL_ENTRY(Win_create);
ORIEL_ENTRY(Win_allocate);
ORIEL_ENTRY(Win_allocate_shared);
ORIEL_ENTRY(Win_create_dynamic);
ORIEL_ENTRY(Win_free);
ORIEL_ENTRY(Win_attach);
ORIEL_ENTRY(Win_attach_nested);
ORIEL_ENTRY(Win_detach);
ORIEL_ENTRY(Win_set_name);

/* operations.c */
ORIEL_ENTRY(Put);
ORIEL_ENTRY(Get);
ORIEL_ENTRY(Accumulate);
ORIEL_ENTRY(Get_accumulate);
ORIEL_ENTRY(Fetch_and_op);
ORIEL_ENTRY(Compare_and_swap);
ORIEL_ENTRY(Put_notify);
ORIEL_ENTRY(Get_notify);
ORIEL_ENTRY(Accumulate_notify);
ORIEL_ENTRY(Get_accumulate_notify);

/* active.c */
ORIEL_ENTRY(Win_fence);
ORIEL_ENTRY(Win_post);
ORIEL_ENTRY(Win_start);
ORIEL_ENTRY(Win_complete);
ORIEL_ENTRY(Win_wait);
ORIEL_ENTRY(Win_test);

/* passive.c */
ORIEL_ENTRY(Win_lock);
ORIEL_ENTRY(Win_unlock);
ORIEL_ENTRY(Win_lock_all);
ORIEL_ENTRY(Win_unlock_all);
ORIEL_ENTRY(Win_flush);
ORIEL_ENTRY(Win_flush_all);
ORIEL_ENTRY(Win_flush_local);
ORIEL_ENTRY(Win_flush_local_all);
ORIEL_ENTRY(Win_drain);
ORIEL_ENTRY(Win_sync);

/* counters.c */
ORIEL_ENTRY(Win_set_num_notify);
ORIEL_ENTRY(Win_get_notify_value);
ORIEL_ENTRY(Win_swap_notify_value);
ORIEL_ENTRY(Win_watch_notify);

/* What the bindings tell of the host's routines goes to this, in job.c. */
extern const oriel_observer_t oriel_check_observer;

#endif
