/* Every kind of window and epoch behind one interface, so that a rule is written once. */
#ifndef CONFORMANCE_WINDOW_H
#define CONFORMANCE_WINDOW_H

#include "check.h"

/* In a mixed window the even ranks give MPI_Alloc_mem memory and the odd ones malloc memory. */
typedef enum window_kind {
    WINDOW_ALLOCATE,
    WINDOW_SHARED, /* spans the ranks of one node, so it may be smaller than the job */
    WINDOW_CREATE_ALLOC_MEM,
    WINDOW_CREATE_MALLOC,
    WINDOW_CREATE_STATIC,
    WINDOW_CREATE_STACK,
    WINDOW_CREATE_MIXED,
    WINDOW_DYNAMIC_ALLOC_MEM,
    WINDOW_DYNAMIC_MALLOC,
    WINDOW_DYNAMIC_STATIC,
    WINDOW_DYNAMIC_STACK,
    WINDOW_DYNAMIC_MIXED,
    WINDOW_KINDS
} window_kind_t;

typedef enum epoch_kind {
    EPOCH_FENCE,
    EPOCH_POST_START,
    EPOCH_LOCK_SHARED,
    EPOCH_LOCK_EXCLUSIVE,
    EPOCH_LOCK_ALL,
    EPOCH_KINDS
} epoch_kind_t;

enum { CELL = sizeof(int64_t), WINDOW_MAX_FIXED_BYTES = 1 << 20 };

typedef struct window {
    MPI_Win win;
    MPI_Comm comm;
    window_kind_t kind;
    epoch_kind_t epoch;
    int rank, size, next, previous; /* in `comm`, as a ring */
    union {                         /* this rank's memory, which starts as zeros */
        unsigned char *base;
        int64_t *cells;
    };
    MPI_Aint bytes;
    MPI_Aint *starts; /* the displacement of each rank's first byte; the unit is 1 */
} window_t;

typedef void window_fn(window_t *w);

/* Collective: each makes a window, runs `body` and frees it. Static and stack memory is limited
 * to WINDOW_MAX_FIXED_BYTES, and on_every_window leaves those kinds out above it. A window without
 * info gets the hint mpi_accumulate_granularity from CONFORMANCE_GRANULARITY, if that is set. */
void on_window(window_kind_t kind, MPI_Aint bytes, MPI_Info info, window_fn *body);
void on_every_window(MPI_Aint bytes, window_fn *body);
/* One kind for each way that a stack can reach memory, for rules that take long. */
void on_main_windows(MPI_Aint bytes, window_fn *body);
/* Runs `body` on zeroed memory with each value of `epoch`. */
void on_every_window_and_epoch(MPI_Aint bytes, window_fn *body);

/* Makes a window from `kind`, `bytes` and `base`, fills in the rest, and returns MPI's code. It
 * attaches nothing, and the caller frees `starts`. */
int window_make(window_t *w, MPI_Info info);
const char *window_kind_name(window_kind_t kind);
bool window_is_dynamic(const window_t *w);
MPI_Comm node_comm(void);

/* Collective, outside any epoch: afterwards loads, stores and operations all see the same. */
void window_settle(const window_t *w);

/* Collective. Between them each rank may access the `target` that it named. Earlier stores are
 * visible in the epoch, and its operations are visible to loads after it. */
void epoch_open(const window_t *w, int target);
void epoch_close(const window_t *w, int target);
/* The two halves of epoch_close. After the first, this rank's operations are locally complete. */
void epoch_close_access(const window_t *w, int target);
void epoch_close_exposure(const window_t *w);
bool epoch_is_passive(const window_t *w);
void epoch_choose(window_t *w, epoch_kind_t kind);

/* A group of the window's ranks, for the caller to free. */
MPI_Group group_of(const window_t *w, int count, const int *ranks);

static inline MPI_Aint byte_at(const window_t *w, int rank, MPI_Aint offset)
{
    return w->starts[rank] + offset;
}

static inline MPI_Aint cell_at(const window_t *w, int rank, MPI_Aint cell)
{
    return byte_at(w, rank, cell * CELL);
}

/* One cell at a time. */
int put_cell(const window_t *w, const int64_t *value, int rank, MPI_Aint cell);
int get_cell(const window_t *w, int64_t *value, int rank, MPI_Aint cell);
int add_to_cell(const window_t *w, const int64_t *value, int rank, MPI_Aint cell);
/* These two flush, so they need a passive-target epoch. */
int64_t read_cell(const window_t *w, int rank, MPI_Aint cell);
int64_t fetch_cell(const window_t *w, MPI_Op op, int64_t value, int rank, MPI_Aint cell);

/* Collective: checks that the window is all zeros, as it began, and that it still works. */
void check_untouched_and_usable(window_t *w);

/* A new info object with one key, for the caller to free. */
MPI_Info info_with(const char *key, const char *value);
/* What MPI_Win_get_info reports for `key`, or "(unset)". Valid until the next call. */
const char *hint_of(MPI_Win win, const char *key);

#endif
