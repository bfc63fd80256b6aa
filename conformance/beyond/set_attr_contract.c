/* Stricter than MPI-5.0 7.7.3: a delete callback that fails keeps the old value and gives its
 * code. Predefined, invalid and communicator keys give MPI_ERR_KEYVAL. */
#include "window.h"

static int refusal = MPI_SUCCESS;
static void *deleted;

static int on_delete(MPI_Win win, int key, void *value, void *extra)
{
    (void)win, (void)key, (void)extra;
    deleted = value;
    return refusal;
}

static void set_attributes(window_t *w)
{
    static int first, second;
    int key, comm_key, found;
    void *value;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &comm_key, NULL);
    CHECK_OK(MPI_Win_set_attr(w->win, key, &first));
    refusal = MPI_ERR_OTHER;
    CHECK_CLASS(MPI_Win_set_attr(w->win, key, &second), MPI_ERR_OTHER);
    CHECK_CLASS(MPI_Win_delete_attr(w->win, key), MPI_ERR_OTHER);
    refusal = MPI_SUCCESS;
    MPI_Win_get_attr(w->win, key, &value, &found);
    CHECK(found && value == &first && deleted == &first);

    const int refused[] = {MPI_WIN_BASE,  MPI_WIN_SIZE, MPI_WIN_DISP_UNIT,  MPI_WIN_CREATE_FLAVOR,
                           MPI_WIN_MODEL, MPI_TAG_UB,   MPI_KEYVAL_INVALID, comm_key};
    for (int i = 0; i < COUNT_OF(refused); i++) {
        check_case("key %d", i);
        CHECK_CLASS(MPI_Win_set_attr(w->win, refused[i], &first), MPI_ERR_KEYVAL);
        CHECK_CLASS(MPI_Win_delete_attr(w->win, refused[i]), MPI_ERR_KEYVAL);
    }
    CHECK_CLASS(MPI_Win_get_attr(w->win, comm_key, &value, &found), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Win_set_attr(MPI_WIN_NULL, key, &first), MPI_ERR_WIN);
    MPI_Win_free_keyval(&key);
    MPI_Comm_free_keyval(&comm_key);
}

static void rule(void)
{
    return_errors();
    on_main_windows(CELL, set_attributes);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
