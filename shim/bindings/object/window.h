/* A window as the shim knows it, and the table that its handle indexes. */
#ifndef ORIEL_BINDINGS_WINDOW_H
#define ORIEL_BINDINGS_WINDOW_H

#include "host/members.h"
#include "rankset.h"

#include <pthread.h>
#include <sys/queue.h>

/* The access epoch. Those from ORIEL_EPOCH_LOCK on are passive. */
typedef enum oriel_epoch {
    ORIEL_EPOCH_NONE,
    ORIEL_EPOCH_AFTER_FENCE, /* a fence epoch if an operation follows; any other kind may start */
    ORIEL_EPOCH_FENCE,
    ORIEL_EPOCH_START,
    ORIEL_EPOCH_LOCK,
    ORIEL_EPOCH_LOCK_ALL
} oriel_epoch_t;

typedef struct oriel_win {
    /* What the fast paths read. */
    oriel_dev_win_t *device;
    const oriel_views_t *views;          /* never NULL, once there is a device window */
    const oriel_view_updates_t *updates; /* likewise */
    int rank;
    unsigned open_ranks; /* `nranks` in a fence or lock-all epoch, and otherwise 0 */
    unsigned nranks;
    oriel_epoch_t epoch;
    int flavor;
    oriel_rankset_t targets; /* those locked one by one, or named by MPI_Win_start */

    int locks;      /* in `targets`, or on MPI_PROC_NULL */
    int null_locks; /* on MPI_PROC_NULL */
    int lock_all_mode;
    oriel_epoch_t before_locks; /* what a refused lock goes back to */
    bool is_exposed;
    bool has_intel_counters; /* from MPIX_Win_create_notify, so Intel MPI's rules hold */
    /* Guards changes to the epochs, the attributes, the name and the handler. */
    pthread_mutex_t guard;

    MPI_Win handle;
    bool is_declined;    /* the host serves it, and `device` and the epochs are unused */
    MPI_Win host_window; /* if so, the host's handle */
    oriel_members_t *members;
    struct oriel_errhandler *errhandler;
    LIST_HEAD(, oriel_attribute) attributes; /* newest first */

    /* The predefined attributes. */
    void *base;
    MPI_Aint size;
    int disp_unit, model;
    char name[MPI_MAX_OBJECT_NAME];
} oriel_win_t;

/* A handle is this tag plus an index, in C and in Fortran. No host issues one like it. */
enum { ORIEL_WIN_TAG = 0x60000000, ORIEL_WIN_MAX = 1 << 20 };

extern ORIEL_HIDDEN oriel_win_t *oriel_windows[ORIEL_WIN_MAX];

/* The window that the device serves. NULL for a handle that is null, foreign, freed or declined. */
ORIEL_INLINE oriel_win_t *oriel_win_lookup(MPI_Win handle)
{
    uintptr_t index = ORIEL_HANDLE_BITS(handle) - ORIEL_WIN_TAG;
    return ORIEL_LIKELY(index < ORIEL_WIN_MAX) ? oriel_windows[index] : NULL;
}

/* The same, but finds a declined window too. */
oriel_win_t *oriel_win_lookup_any(MPI_Win handle);

ORIEL_INLINE bool oriel_win_has_rank(const oriel_win_t *win, int rank)
{
    return (unsigned)rank < win->nranks;
}

/* Whether `rank` is a member that an open access epoch covers. */
ORIEL_INLINE bool oriel_win_reaches(oriel_win_t *win, int rank)
{
    return ORIEL_LIKELY((unsigned)rank < ORIEL_LOAD(win->open_ranks)) ||
           (oriel_win_has_rank(win, rank) && oriel_rankset_has(&win->targets, (unsigned)rank));
}

ORIEL_INLINE bool oriel_win_is_passive(const oriel_win_t *win)
{
    return ORIEL_LOAD(win->epoch) >= ORIEL_EPOCH_LOCK;
}

/* Sets the device's window, and its views and updates or else some that never serve. */
void oriel_win_set_device(oriel_win_t *win, oriel_dev_win_t *device, const oriel_views_t *views,
                          const oriel_view_updates_t *updates);

/* Hides a registered window from oriel_win_lookup, and so from every fast path. */
void oriel_win_set_declined(oriel_win_t *win);

/* Gives `win` the lowest free handle, or returns false. */
bool oriel_win_register(oriel_win_t *win);
void oriel_win_unregister(oriel_win_t *win);

int oriel_win_to_int(MPI_Win handle);
MPI_Win oriel_win_from_int(int number);

#endif
