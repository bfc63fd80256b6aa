/* Making and freeing windows, and attaching memory. */
#include "job/shadow.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "layer/sync.h"
#include "race/lock.h"
#include "report/report.h"

#include <stdio.h>
#include <string.h>

typedef oriel_status_t make_fn(oriel_win_params_t *params, oriel_dev_win_t **win);

/* The shim may make one of its own in MPI_Finalize. */
static void warn_of_unchecked_window(void)
{
    static bool has_warned;
    if (strstr(oriel_thread.routine, "inalize") == NULL &&
        !__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        oriel_shim->log(
            ORIEL_LOG_WARN,
            "this window is not checked: --check runs from MPI_Init, or a session's first "
            "communicator of the whole job, to MPI_Finalize or the last session's end");
}

static oriel_status_t make(make_fn *entry, bool is_dynamic, oriel_win_params_t *params,
                           oriel_dev_win_t **win)
{
    ORIEL_ENTER("MPI_Win_create");
    oriel_status_t status = entry(params, win);
    if (status == ORIEL_OK)
        oriel_window_add(*win, params, is_dynamic, entry == oriel_inner.MPID_Win_allocate_shared);
    if (status == ORIEL_OK && !oriel_check_is_on && params->comm.rank == 0)
        warn_of_unchecked_window();
    return status;
}

oriel_status_t oriel_check_Win_create(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make(oriel_inner.MPID_Win_create, false, params, win);
}

oriel_status_t oriel_check_Win_allocate(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make(oriel_inner.MPID_Win_allocate, false, params, win);
}

oriel_status_t oriel_check_Win_allocate_shared(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make(oriel_inner.MPID_Win_allocate_shared, false, params, win);
}

oriel_status_t oriel_check_Win_create_dynamic(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make(oriel_inner.MPID_Win_create_dynamic, true, params, win);
}

oriel_status_t oriel_check_Win_free(oriel_dev_win_t *win)
{
    ORIEL_ENTER("MPI_Win_free");
    oriel_window_t *window = oriel_window_take(win);
    if (window == NULL)
        return oriel_inner.MPID_Win_free(win);
    oriel_status_t status;
    if (oriel_check_is_on) {
        oriel_cell_t cell = oriel_meeting_begin(window);
        status = oriel_inner.MPID_Win_free(win);
        oriel_meeting_end(window, cell);
        oriel_race_lock();
        oriel_history_end_exposure(window->exposure.id, oriel_clock_tick());
        oriel_race_unlock();
        oriel_report_findings(); /* while the window can still be named */
    } else {
        status = oriel_inner.MPID_Win_free(win);
        oriel_report_late_free(window->exposure.id);
    }
    oriel_window_destroy(window);
    return status;
}

static oriel_status_t note_attach(oriel_status_t status, oriel_dev_win_t *win, void *base,
                                  int64_t size)
{
    oriel_window_t *window = oriel_window_find(win);
    if (status == ORIEL_OK && window != NULL)
        oriel_window_attach(window, base, size);
    return status;
}

oriel_status_t oriel_check_Win_attach(oriel_dev_win_t *win, void *base, int64_t size)
{
    ORIEL_ENTER("MPI_Win_attach");
    return note_attach(oriel_inner.MPID_Win_attach(win, base, size), win, base, size);
}

oriel_status_t oriel_check_Win_attach_nested(oriel_dev_win_t *win, void *base, int64_t size)
{
    ORIEL_ENTER("MPI_Win_attach");
    return note_attach(oriel_inner.MPID_Win_attach_nested(win, base, size), win, base, size);
}

oriel_status_t oriel_check_Win_detach(oriel_dev_win_t *win, const void *base)
{
    ORIEL_ENTER("MPI_Win_detach");
    oriel_window_t *window = oriel_window_find(win);
    oriel_status_t status = oriel_inner.MPID_Win_detach(win, base);
    if (status == ORIEL_OK && window != NULL)
        oriel_window_detach(window, base);
    return status;
}

void oriel_check_Win_set_name(oriel_dev_win_t *win, const char *name)
{
    ORIEL_ENTER("MPI_Win_set_name");
    oriel_window_t *window = oriel_window_find(win);
    if (window != NULL)
        snprintf(window->exposure.name, sizeof window->exposure.name, "%s", name);
    oriel_inner.MPID_Win_set_name(win, name);
}
