/* The routines of notified access, for each other's use. */
#ifndef ORIEL_BINDINGS_NOTIFY_H
#define ORIEL_BINDINGS_NOTIFY_H

#include "object/raise.h"
#include "operation.h"

#include <oriel/notify.h>

/* Declares what serves a routine of <oriel/notify.h>, so that the compiler compares the two. */
#define ORIEL_SERVES(name) ORIEL_EXPORT __typeof__(name) oriel_##name

ORIEL_SERVES(MPIX_Notify_error_class);
ORIEL_SERVES(MPIX_Win_set_num_notify);
ORIEL_SERVES(MPIX_Win_get_num_notify);
ORIEL_SERVES(MPIX_Win_get_notify_value);
ORIEL_SERVES(MPIX_Win_reset_notify_value);
ORIEL_SERVES(MPIX_Win_create_notify);
ORIEL_SERVES(MPIX_Win_free_notify);
ORIEL_SERVES(MPIX_Win_get_notify);
ORIEL_SERVES(MPIX_Win_set_notify);
ORIEL_SERVES(MPIX_Win_get_notify_request);

/* Applies `X` to each operation's name, that of its form with a request, and its verb. */
#define ORIEL_EACH_NOTIFIED(X)                                                                     \
    X(MPIX_Put_notify, MPIX_Rput_notify, PUT)                                                      \
    X(MPIX_Get_notify, MPIX_Rget_notify, GET)                                                      \
    X(MPIX_Accumulate_notify, MPIX_Raccumulate_notify, ACCUMULATE)                                 \
    X(MPIX_Get_accumulate_notify, MPIX_Rget_accumulate_notify, GET_ACCUMULATE)

#define ORIEL_SERVES_FOUR_FORMS(name, request_name, verb)                                          \
    ORIEL_SERVES(name);                                                                            \
    ORIEL_SERVES(name##_c);                                                                        \
    ORIEL_SERVES(request_name);                                                                    \
    ORIEL_SERVES(request_name##_c);

ORIEL_EACH_NOTIFIED(ORIEL_SERVES_FOUR_FORMS)

/* Collective, unless an epoch is open. Raises any error. */
int oriel_notify_set_count(const char *call, oriel_win_t *win, MPI_Info info, int count,
                           bool is_intels);

#endif
