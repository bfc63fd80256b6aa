/* MPI-5.0 12.6.2, "Error Classes": every routine gives MPI_ERR_WIN for a null or freed window. */
#include "operation.h"
#include "window.h"

static void check_synchronization(MPI_Win win)
{
    int flag;
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_test(win, &flag), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_unlock(0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_flush(0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_flush_all(win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_flush_local(0, win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_flush_local_all(win), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_sync(win), MPI_ERR_WIN);
}

static void check_management(MPI_Win win)
{
    char name[MPI_MAX_OBJECT_NAME];
    int number;
    void *address;
    MPI_Aint size;
    MPI_Group group;
    MPI_Info info;
    MPI_Errhandler handler;
    CHECK_CLASS(MPI_Win_attach(win, &size, sizeof size), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_detach(win, &size), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_shared_query(win, 0, &size, &number, &address), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_get_group(win, &group), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_get_info(win, &info), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_set_info(win, MPI_INFO_NULL), MPI_ERR_WIN);
    if (win != MPI_WIN_NULL) /* which has a name since MPI-4.1 */
        CHECK_CLASS(MPI_Win_get_name(win, name, &number), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_set_name(win, "none"), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_get_attr(win, MPI_WIN_BASE, &address, &number), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_get_errhandler(win, &handler), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_call_errhandler(win, MPI_ERR_OTHER), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_WIN);
}

static void use_dead_handles(window_t *w)
{
    const MPI_Win handles[] = {MPI_WIN_NULL, w->win};
    int64_t result = 0;
    operation_t call = operation_on_cell(w, w->next, 0, &result);
    MPI_Win_free(&w->win);
    epoch_choose(w, EPOCH_LOCK_ALL);
    for (int i = 0; i < COUNT_OF(handles); i++) {
        call.win = handles[i];
        check_refused(w, &call, MPI_ERR_WIN, NULL, i == 0 ? "MPI_WIN_NULL" : "a freed window");
        check_case("%s", i == 0 ? "MPI_WIN_NULL" : "a freed window");
        check_synchronization(handles[i]);
        check_management(handles[i]);
    }
}

static void rule(void)
{
    return_errors();
    on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, use_dead_handles);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
