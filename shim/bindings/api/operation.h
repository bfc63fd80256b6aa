/* The path that takes any RMA operation, and the device's entry for each. */
#ifndef ORIEL_BINDINGS_OPERATION_H
#define ORIEL_BINDINGS_OPERATION_H

#include "arguments.h"
#include "host/runtime.h"

ORIEL_INLINE oriel_status_t oriel_verb_dispatch(oriel_verb_t verb, oriel_dev_win_t *win,
                                                oriel_access_t *access)
{
    switch (verb) {
    case ORIEL_VERB_PUT:
        return oriel_device.MPID_Put(win, access);
    case ORIEL_VERB_GET:
        return oriel_device.MPID_Get(win, access);
    case ORIEL_VERB_ACCUMULATE:
        return oriel_device.MPID_Accumulate(win, access);
    case ORIEL_VERB_GET_ACCUMULATE:
        return oriel_device.MPID_Get_accumulate(win, access);
    case ORIEL_VERB_FETCH_AND_OP:
        return oriel_device.MPID_Fetch_and_op(win, access);
    default:
        return oriel_device.MPID_Compare_and_swap(win, access);
    }
}

ORIEL_INLINE oriel_status_t oriel_verb_notify(oriel_verb_t verb, oriel_dev_win_t *win,
                                              oriel_access_t *access, int counter)
{
    switch (verb) {
    case ORIEL_VERB_PUT:
        return oriel_device.MPID_Put_notify(win, access, counter);
    case ORIEL_VERB_GET:
        return oriel_device.MPID_Get_notify(win, access, counter);
    case ORIEL_VERB_ACCUMULATE:
        return oriel_device.MPID_Accumulate_notify(win, access, counter);
    default:
        return oriel_device.MPID_Get_accumulate_notify(win, access, counter);
    }
}

/* Checks everything, performs the operation, and raises any error. */
int oriel_operation_run(const oriel_operation_t *operation);
/* The same with a notification, which a transfer of no bytes gives too. */
int oriel_operation_run_notified(const oriel_operation_t *operation, int counter);

#endif
