/* MPI-5.0 11.1, "Introduction": a session may live beside MPI_Init, and either may end first.
 *
 *   session_and_world STEPS
 *
 * The steps are letters: W and S begin the world and the session, and w and s end them. After each,
 * the window that each live one made first is used, and so is a new one. */
#include "long_window.h"

typedef struct model {
    MPI_Comm comm;
    MPI_Win win;
} model_t;

static model_t world = {MPI_COMM_NULL, MPI_WIN_NULL}, library = {MPI_COMM_NULL, MPI_WIN_NULL};
static MPI_Session session;

/* Requests and derived types need what Oriel keeps in the host. */
static void get_through_type(MPI_Win win, MPI_Comm comm)
{
    enum { USES = 100 }; /* enough to be cached */
    int rank, size;
    MPI_Datatype type;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Type_vector(2, 1, 2, MPI_LONG, &type);
    MPI_Type_commit(&type);
    MPI_Win_lock_all(0, win);
    for (int use = 0; use < USES; use++) {
        long seen[] = {-1, -1};
        MPI_Request request;
        MPI_Rget(seen, 2, MPI_LONG, (rank + 1) % size, 0, 1, type, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        REQUIRE(seen[0] > 0 && seen[1] == 0);
    }
    MPI_Win_unlock_all(win);
    MPI_Type_free(&type);
}

static void use(model_t *model)
{
    long *cells;
    if (model->comm == MPI_COMM_NULL)
        return;
    if (model->win == MPI_WIN_NULL)
        model->win = window_of_longs(model->comm, 3, &cells);
    require_working(model->win, model->comm);
    get_through_type(model->win, model->comm);
    MPI_Win fresh = window_of_longs(model->comm, 1, &cells);
    require_working(fresh, model->comm);
    MPI_Win_free(&fresh);
}

static void take_step(char step)
{
    MPI_Group group;
    if (step == 'W') {
        MPI_Init(NULL, NULL);
        world.comm = MPI_COMM_WORLD;
    } else if (step == 'S') {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "library", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                   &library.comm);
        MPI_Group_free(&group);
    } else if (step == 'w') {
        MPI_Win_free(&world.win);
        world.comm = MPI_COMM_NULL;
        REQUIRE(MPI_Finalize() == MPI_SUCCESS);
    } else {
        MPI_Win_free(&library.win);
        MPI_Comm_free(&library.comm);
        REQUIRE(MPI_Session_finalize(&session) == MPI_SUCCESS);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    for (const char *step = argv[1]; *step != '\0'; step++) {
        take_step(*step);
        use(&world);
        use(&library);
    }
    return 0;
}
