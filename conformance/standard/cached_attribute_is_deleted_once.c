/* MPI-5.0 7.7.3, "Windows": the delete callback runs once for each value, when it is replaced or
 * deleted or its window is freed, even after its key was freed. */
#include "window.h"

static int extra_state, expected_key;
static MPI_Win expected_win;

static int count_deletion(MPI_Win win, int key, void *value, void *extra)
{
    CHECK(win == expected_win && key == expected_key && extra == &extra_state);
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void cache_values(window_t *w)
{
    int key, plain_key, found, deletions[3] = {0};
    void *value;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, &extra_state);
    MPI_Win_create_keyval(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, &plain_key, NULL);
    expected_key = key;
    expected_win = w->win;
    MPI_Win_get_attr(w->win, key, &value, &found);
    CHECK(!found);
    MPI_Win_set_attr(w->win, plain_key, NULL);
    MPI_Win_set_attr(w->win, key, &deletions[0]);
    MPI_Win_set_attr(w->win, key, &deletions[1]);
    MPI_Win_get_attr(w->win, key, &value, &found);
    CHECK(found && value == &deletions[1] && deletions[0] == 1 && deletions[1] == 0);
    MPI_Win_delete_attr(w->win, key);
    MPI_Win_get_attr(w->win, key, &value, &found);
    CHECK(!found && deletions[1] == 1);
    MPI_Win_get_attr(w->win, plain_key, &value, &found);
    CHECK(found && value == NULL);

    MPI_Win_set_attr(w->win, key, &deletions[2]);
    MPI_Win_free_keyval(&key);
    MPI_Win_free_keyval(&plain_key);
    CHECK(key == MPI_KEYVAL_INVALID && deletions[2] == 0);
    MPI_Win_free(&w->win);
    CHECK(deletions[0] == 1 && deletions[1] == 1 && deletions[2] == 1);
}

static void rule(void)
{
    on_main_windows(CELL, cache_values);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
