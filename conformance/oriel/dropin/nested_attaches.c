/* Memory that is attached again, whole or in slices, stays attached until its last detach. */
#include "window.h"

enum { PART = 256 << 10, PARTS = 4 }; /* a part is long enough for every protocol */

/* Writes each part of the next rank, which must succeed for just those marked 1 in `attached`. */
static void check_parts(window_t *w, const char *attached)
{
    static unsigned char sent[PART], wanted[PART];
    static uint64_t seed;
    check_case("parts %s", attached);
    for (MPI_Aint part = 0; part < PARTS; part++) {
        bool is_attached = attached[part] == '1';
        fill_pattern(sent, PART, ++seed);
        const unsigned char *mine = w->base + part * PART;
        for (int i = 0; i < PART; i++)
            wanted[i] = is_attached ? sent[i] : mine[i];
        meet(w->comm);
        MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
        int code = MPI_Put(sent, PART, MPI_BYTE, w->next, byte_at(w, w->next, part * PART), PART,
                           MPI_BYTE, w->win);
        int closed = MPI_Win_unlock(w->next, w->win);
        CHECK_CLASS(code != MPI_SUCCESS ? code : closed,
                    is_attached ? MPI_SUCCESS : MPI_ERR_RMA_RANGE);
        window_settle(w);
        CHECK_BYTES(mine, wanted, PART);
    }
}

/* Under the default handler this is tolerated on any host. */
static void attach_again(const window_t *w, MPI_Aint part, MPI_Aint parts)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_ARE_FATAL);
    MPI_Win_attach(w->win, w->base + part * PART, parts * PART);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
}

static int attach(const window_t *w, MPI_Aint part, MPI_Aint parts)
{
    return MPI_Win_attach(w->win, w->base + part * PART, parts * PART);
}

static int detach(const window_t *w, MPI_Aint part)
{
    return MPI_Win_detach(w->win, w->base + part * PART);
}

/* The window starts with all of its parts attached once. */
static void nest(window_t *w)
{
    attach_again(w, 0, PARTS);
    attach_again(w, 0, 1);
    attach_again(w, 2, 1);
    attach_again(w, 2, 2);
    check_parts(w, "1111");
    CHECK_OK(detach(w, 0));
    CHECK_OK(detach(w, 0));
    check_parts(w, "1111");
    CHECK_OK(detach(w, 0));
    CHECK_CLASS(attach(w, 1, 2), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(attach(w, 0, PARTS), MPI_ERR_RMA_ATTACH);
    check_parts(w, "0011");
    attach_again(w, 3, 1);
    CHECK_OK(detach(w, 2));
    check_parts(w, "0011");
    CHECK_OK(detach(w, 2));
    check_parts(w, "0001");
    CHECK_OK(detach(w, 3));
    CHECK_CLASS(detach(w, 3), MPI_ERR_ARG);
    check_parts(w, "0000");
    CHECK_OK(attach(w, 0, PARTS));
    attach_again(w, 1, 1); /* MPI_Win_free detaches both */
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_MIXED, (MPI_Aint)PARTS * PART, MPI_INFO_NULL, nest);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
