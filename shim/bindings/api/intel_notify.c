/* Intel MPI's notified RMA. It would hand the host a window that the host never made. */
#include "object/raise.h"

static int refuse(const char *call, MPI_Win handle)
{
    return oriel_raise(call, oriel_win_lookup(handle),
                       oriel_refuse(MPI_ERR_UNSUPPORTED_OPERATION,
                                    "Oriel does not support this extension of Intel MPI; "
                                    "ORIEL_DEVICE=host runs the program without Oriel"));
}

/* The arguments after the window are not needed. */
#define REFUSE_WINDOW_CALL(name)                                                                   \
    ORIEL_EXPORT int oriel_##name(MPI_Win handle)                                                  \
    {                                                                                              \
        return refuse(#name, handle);                                                              \
    }

#define REFUSE_TRANSFER(name, count_t)                                                             \
    ORIEL_EXPORT int oriel_##name(const void *origin, count_t origin_count,                        \
                                  MPI_Datatype origin_type, int rank, MPI_Aint disp,               \
                                  count_t target_count, MPI_Datatype target_type,                  \
                                  int notification, MPI_Win handle)                                \
    {                                                                                              \
        (void)origin, (void)origin_count, (void)origin_type, (void)rank, (void)disp;               \
        (void)target_count, (void)target_type, (void)notification;                                 \
        return refuse(#name, handle);                                                              \
    }

REFUSE_WINDOW_CALL(MPIX_Win_create_notify)
REFUSE_WINDOW_CALL(MPIX_Win_free_notify)
REFUSE_WINDOW_CALL(MPIX_Win_get_notify)
REFUSE_WINDOW_CALL(MPIX_Win_get_notify_request)
REFUSE_WINDOW_CALL(MPIX_Win_set_notify)
REFUSE_TRANSFER(MPIX_Put_notify, int)
REFUSE_TRANSFER(MPIX_Put_notify_c, MPI_Count)
REFUSE_TRANSFER(MPIX_Get_notify, int)
REFUSE_TRANSFER(MPIX_Get_notify_c, MPI_Count)
