/* MPI-5.0 11.3, "The Sessions Model": windows work in a program that never calls MPI_Init, where
 * MPI_COMM_WORLD and MPI_COMM_SELF do not exist. */
#include "counters.h"
#include "long_window.h"

typedef struct {
    MPI_Session session;
    MPI_Comm comm;
} world_t;

static int handled, deleted;

static world_t begin(const char *process_set, const char *tag)
{
    world_t world;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world.session);
    MPI_Group_from_session_pset(world.session, process_set, &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world.comm);
    MPI_Group_free(&group);
    return world;
}

static void end(world_t *world)
{
    MPI_Comm_free(&world->comm);
    REQUIRE(MPI_Session_finalize(&world->session) == MPI_SUCCESS);
}

static void on_error(MPI_Win *win, int *code, ...)
{
    handled += *win != MPI_WIN_NULL && error_class_of(*code) == MPI_ERR_RMA_SYNC;
}

static int on_delete(MPI_Win win, int key, void *value, void *state)
{
    deleted += win != MPI_WIN_NULL && key != MPI_KEYVAL_INVALID && value == state;
    return MPI_SUCCESS;
}

static void handlers_and_attributes_work(MPI_Win win)
{
    MPI_Errhandler handler;
    int key;
    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    handled = deleted = 0;
    REQUIRE_CLASS(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
    REQUIRE(handled == 1);
    MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, &deleted);
    MPI_Win_set_attr(win, key, &deleted);
    MPI_Win_delete_attr(win, key);
    MPI_Win_free_keyval(&key);
    REQUIRE(deleted == 1);
}

static void groups_and_requests_work(MPI_Comm comm)
{
    int rank, size;
    long *cell, seen = -1;
    MPI_Win win;
    MPI_Group everyone;
    MPI_Request request;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    long next = (rank + 1) % size;
    MPI_Alloc_mem(sizeof *cell, MPI_INFO_NULL, &cell);
    MPI_Win_create(cell, sizeof *cell, 1, MPI_INFO_NULL, comm, &win);
    require_oriel(win);

    MPI_Win_get_group(win, &everyone);
    MPI_Win_post(everyone, 0, win);
    MPI_Win_start(everyone, 0, win);
    MPI_Put(&next, 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Group_free(&everyone);
    REQUIRE(*cell == rank);
    MPI_Barrier(comm);

    MPI_Win_lock_all(0, win);
    MPI_Rget(&seen, 1, MPI_LONG, next, 0, 1, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(seen == next);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Free_mem(cell);
}

static void windows_work(MPI_Comm comm)
{
    long *cells;
    MPI_Win win = window_of_longs(comm, 1, &cells);
    handlers_and_attributes_work(win);
    require_working(win, comm);
    groups_and_requests_work(comm);
    MPI_Win_free(&win);
}

int main(void)
{
    long *cells;
    world_t first = begin("mpi://WORLD", "oriel.first");
    windows_work(first.comm);

    /* A window of one session outlives the session that Oriel met first. */
    world_t second = begin("mpi://WORLD", "oriel.second");
    MPI_Win survivor = window_of_longs(second.comm, 1, &cells);
    end(&first);
    require_working(survivor, second.comm);
    MPI_Win_free(&survivor);
    windows_work(second.comm);
    end(&second);
    return 0;
}
