/* MPI-5.0 11.6, "MPI and Threads": threads may use one window's attributes, name and error handler
 * at once, and share datatypes and make requests while they do. */
#include "window.h"
#include "workers.h"

enum { THREADS = 3, ROUNDS = 80, CELLS_EACH = 4 };
static MPI_Datatype shared_type;
static int deleted, handled;

static int on_delete(MPI_Win win, int key, void *value, void *state)
{
    (void)win, (void)key, (void)value, (void)state;
    __atomic_add_fetch(&deleted, 1, __ATOMIC_RELAXED);
    return MPI_SUCCESS;
}

static void on_error(MPI_Win *win, int *code, ...)
{
    (void)win, (void)code;
    __atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
}

static void use_objects(const window_t *w, int *mine)
{
    char name[MPI_MAX_OBJECT_NAME];
    int key, found, length, *seen = NULL;
    MPI_Errhandler handler;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Win_set_attr(w->win, key, mine);
    MPI_Win_get_attr(w->win, key, (void *)&seen, &found);
    CHECK(found && seen == mine);
    MPI_Win_delete_attr(w->win, key);
    MPI_Win_free_keyval(&key);

    MPI_Win_set_name(w->win, "shared");
    MPI_Win_get_name(w->win, name, &length);
    CHECK_TEXT(name, "shared");

    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Errhandler_free(&handler);
    CHECK_CLASS(MPI_Put(mine, 1, MPI_INT, w->size, 0, 1, MPI_INT, w->win), MPI_ERR_RANK);
}

static void move_through(const window_t *w, MPI_Datatype type, int thread, int64_t value)
{
    const int64_t sent[] = {value, -value};
    int64_t seen[] = {0, 0};
    MPI_Aint at = cell_at(w, w->next, (MPI_Aint)thread * CELLS_EACH);
    MPI_Request request;
    MPI_Rput(sent, 2, MPI_INT64_T, w->next, at, 1, type, w->win, &request);
    await(&request);
    MPI_Win_flush(w->next, w->win);
    MPI_Rget(seen, 2, MPI_INT64_T, w->next, at, 1, type, w->win, &request);
    await(&request);
    CHECK_BYTES(seen, sent, sizeof sent);
}

static void work(const window_t *w, int thread)
{
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_Datatype own;
        use_objects(w, &thread);
        MPI_Type_vector(2, 1, 2 + round % 2, MPI_INT64_T, &own);
        MPI_Type_commit(&own);
        move_through(w, own, thread, round);
        MPI_Type_free(&own);
        move_through(w, shared_type, thread, ROUNDS + round);
    }
}

static void share(window_t *w)
{
    deleted = handled = 0;
    MPI_Type_vector(2, 1, 2, MPI_INT64_T, &shared_type);
    MPI_Type_commit(&shared_type);
    MPI_Win_lock_all(0, w->win);
    in_threads(THREADS, w, work);
    MPI_Win_unlock_all(w->win);
    MPI_Type_free(&shared_type);
    CHECK_EQ(deleted, (int64_t)THREADS * ROUNDS);
    CHECK_EQ(handled, (int64_t)THREADS * ROUNDS);
}

static void rule(void)
{
    on_window(WINDOW_CREATE_MIXED, (MPI_Aint)THREADS * CELLS_EACH * CELL, MPI_INFO_NULL, share);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
