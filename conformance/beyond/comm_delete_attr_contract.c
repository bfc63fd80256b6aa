/* Stricter than MPI-5.0 7.7.2: MPI_Comm_delete_attr succeeds for a key that is not set, keeps the
 * value if its callback fails, and gives MPI_ERR_KEYVAL for a window's or a predefined key. */
#include "window.h"

static int refusal = MPI_SUCCESS, deletions;

static int on_delete(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)extra;
    CHECK(value == &deletions);
    deletions++;
    return refusal;
}

static void rule(void)
{
    int key, win_key, found;
    void *value;
    MPI_Comm comm;
    return_errors();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &win_key, NULL);
    CHECK_OK(MPI_Comm_delete_attr(comm, key));
    MPI_Comm_set_attr(comm, key, &deletions);
    refusal = MPI_ERR_OTHER;
    CHECK_CLASS(MPI_Comm_delete_attr(comm, key), MPI_ERR_OTHER);
    refusal = MPI_SUCCESS;
    MPI_Comm_get_attr(comm, key, &value, &found);
    CHECK(found && deletions == 1);
    CHECK_OK(MPI_Comm_delete_attr(comm, key));
    MPI_Comm_get_attr(comm, key, &value, &found);
    CHECK(!found && deletions == 2);
    CHECK_CLASS(MPI_Comm_delete_attr(comm, win_key), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(comm, MPI_WIN_BASE), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(MPI_COMM_WORLD, MPI_TAG_UB), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(MPI_COMM_NULL, key), MPI_ERR_COMM);
    MPI_Win_free_keyval(&win_key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
