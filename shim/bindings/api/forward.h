/* The routines of a window that the device has declined, which the host has made and serves.
 *
 * The program still holds a handle of Oriel's, so attributes, names, error handlers and Fortran's
 * integers are the same for both kinds of window. oriel_win_lookup does not find such a handle. A
 * routine that finds no window calls its function here, which hands the call to the host's window,
 * or raises MPI_ERR_WIN if the handle is no window at all. */
#ifndef ORIEL_BINDINGS_FORWARD_H
#define ORIEL_BINDINGS_FORWARD_H

#include "arguments.h"

/* Applies `X` to each routine's name, its parameters and its arguments. */
#define ORIEL_EACH_FORWARDED(X)                                                                    \
    X(MPI_Win_attach, (MPI_Win handle, void *base, MPI_Aint size), (handle, base, size))           \
    X(MPI_Win_detach, (MPI_Win handle, const void *base), (handle, base))                          \
    X(MPI_Win_shared_query, (MPI_Win handle, int rank, MPI_Aint *size, int *unit, void *baseptr),  \
      (handle, rank, size, unit, baseptr))                                                         \
    X(MPI_Win_shared_query_c,                                                                      \
      (MPI_Win handle, int rank, MPI_Aint *size, MPI_Aint *unit, void *baseptr),                   \
      (handle, rank, size, unit, baseptr))                                                         \
    X(MPI_Win_get_group, (MPI_Win handle, MPI_Group * group), (handle, group))                     \
    X(MPI_Win_set_info, (MPI_Win handle, MPI_Info info), (handle, info))                           \
    X(MPI_Win_get_info, (MPI_Win handle, MPI_Info * info), (handle, info))                         \
    X(MPI_Win_fence, (int assertion, MPI_Win handle), (assertion, handle))                         \
    X(MPI_Win_post, (MPI_Group group, int assertion, MPI_Win handle), (group, assertion, handle))  \
    X(MPI_Win_start, (MPI_Group group, int assertion, MPI_Win handle), (group, assertion, handle)) \
    X(MPI_Win_complete, (MPI_Win handle), (handle))                                                \
    X(MPI_Win_wait, (MPI_Win handle), (handle))                                                    \
    X(MPI_Win_test, (MPI_Win handle, int *flag), (handle, flag))                                   \
    X(MPI_Win_lock, (int type, int rank, int assertion, MPI_Win handle),                           \
      (type, rank, assertion, handle))                                                             \
    X(MPI_Win_unlock, (int rank, MPI_Win handle), (rank, handle))                                  \
    X(MPI_Win_lock_all, (int assertion, MPI_Win handle), (assertion, handle))                      \
    X(MPI_Win_unlock_all, (MPI_Win handle), (handle))                                              \
    X(MPI_Win_flush, (int rank, MPI_Win handle), (rank, handle))                                   \
    X(MPI_Win_flush_local, (int rank, MPI_Win handle), (rank, handle))                             \
    X(MPI_Win_flush_all, (MPI_Win handle), (handle))                                               \
    X(MPI_Win_flush_local_all, (MPI_Win handle), (handle))                                         \
    X(MPI_Win_sync, (MPI_Win handle), (handle))                                                    \
    X(MPIX_Win_create_notify, (MPI_Win handle, int count), (handle, count))                        \
    X(MPIX_Win_free_notify, (MPI_Win handle), (handle))                                            \
    X(MPIX_Win_get_notify, (MPI_Win handle, int index, MPI_Count *value), (handle, index, value))  \
    X(MPIX_Win_set_notify, (MPI_Win handle, int index, MPI_Count value), (handle, index, value))   \
    X(MPIX_Win_get_notify_request,                                                                 \
      (MPI_Win handle, int index, MPI_Count due, MPI_Request *request),                            \
      (handle, index, due, request))

#define ORIEL_DECLARE_FORWARDED(name, parameters, arguments)                                       \
    ORIEL_COLD int oriel_forward_##name parameters;

ORIEL_EACH_FORWARDED(ORIEL_DECLARE_FORWARDED)

int oriel_forward_operation(const oriel_operation_t *operation);
int oriel_forward_notified(const oriel_operation_t *operation, int counter);

/* For a routine that the host lacks: raises MPI_ERR_UNSUPPORTED_OPERATION, or MPI_ERR_WIN. */
ORIEL_COLD int oriel_forward_refuse(const char *call, MPI_Win handle);

#endif
