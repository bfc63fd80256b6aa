#include "window.h"

#include "host/stop.h"

#include <stdlib.h>

/* The table never moves, so a lookup needs no lock. Only the pages in use take memory. */
oriel_win_t *oriel_windows[ORIEL_WIN_MAX];
/* Another like it, made for the first declined window: most jobs need not reserve it. */
static oriel_win_t **declined_windows;

enum { WORD_BITS = 64, WORDS = ORIEL_WIN_MAX / WORD_BITS };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t taken[WORDS];
static unsigned first_with_room;

void oriel_win_set_device(oriel_win_t *win, oriel_dev_win_t *device, const oriel_views_t *views,
                          const oriel_view_updates_t *updates)
{
    static oriel_view_t closed;
    static oriel_view_table_t table = {0, {&closed}};
    static const oriel_views_t none = {&table, 1, true, true};
    static oriel_view_updates_t no_updates;
    win->device = device;
    win->updates = updates != NULL ? updates : &no_updates;
    win->views = views != NULL ? views : &none;
}

oriel_win_t *oriel_win_lookup_any(MPI_Win handle)
{
    uintptr_t index = ORIEL_HANDLE_BITS(handle) - ORIEL_WIN_TAG;
    if (index >= ORIEL_WIN_MAX)
        return NULL;
    oriel_win_t **declined = ORIEL_LOAD(declined_windows);
    return oriel_windows[index] != NULL || declined == NULL ? oriel_windows[index]
                                                            : declined[index];
}

static unsigned index_of(const oriel_win_t *win)
{
    return (unsigned)(ORIEL_HANDLE_BITS(win->handle) - ORIEL_WIN_TAG);
}

void oriel_win_set_declined(oriel_win_t *win)
{
    pthread_mutex_lock(&table_lock);
    if (declined_windows == NULL)
        ORIEL_STORE(declined_windows, calloc(ORIEL_WIN_MAX, sizeof(oriel_win_t *)));
    pthread_mutex_unlock(&table_lock);
    if (declined_windows == NULL)
        oriel_stop("out of memory");
    win->is_declined = true;
    declined_windows[index_of(win)] = win;
    oriel_windows[index_of(win)] = NULL;
}

bool oriel_win_register(oriel_win_t *win)
{
    pthread_mutex_lock(&table_lock);
    while (first_with_room < WORDS && taken[first_with_room] == UINT64_MAX)
        first_with_room++;
    bool has_room = first_with_room < WORDS;
    if (has_room) {
        unsigned bit = (unsigned)__builtin_ctzll(~taken[first_with_room]);
        unsigned index = first_with_room * WORD_BITS + bit;
        taken[first_with_room] |= UINT64_C(1) << bit;
        win->handle = oriel_win_from_int((int)(ORIEL_WIN_TAG + index));
        oriel_windows[index] = win;
    }
    pthread_mutex_unlock(&table_lock);
    return has_room;
}

void oriel_win_unregister(oriel_win_t *win)
{
    unsigned index = index_of(win);
    pthread_mutex_lock(&table_lock);
    (win->is_declined ? declined_windows : oriel_windows)[index] = NULL;
    taken[index / WORD_BITS] &= ~(UINT64_C(1) << index % WORD_BITS);
    if (index / WORD_BITS < first_with_room)
        first_with_room = index / WORD_BITS;
    pthread_mutex_unlock(&table_lock);
}

int oriel_win_to_int(MPI_Win handle)
{
    uintptr_t bits = ORIEL_HANDLE_BITS(handle);
    if (handle == MPI_WIN_NULL)
        return oriel_abi_null_win_int();
    return bits <= UINT32_MAX ? (int)bits : -1;
}

MPI_Win oriel_win_from_int(int number)
{
    return number == oriel_abi_null_win_int() ? MPI_WIN_NULL : (MPI_Win)(intptr_t)number;
}
