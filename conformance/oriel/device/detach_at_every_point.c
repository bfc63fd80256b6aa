/* No access reaches a region once MPI_Win_detach has returned, wherever the detach falls: before
 * the call, between the call and its flush, or at random beside a stream of calls. The target then
 * reuses the memory, and no put may change it nor any get see it. Each access succeeds or is
 * refused. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { ORIGIN, TARGET, BYTES = 1280 << 10, SENT = 1, REUSED = 2, RACES = 30, STOP = 7 };
enum { BEFORE_CALL, BEFORE_FLUSH, AFTER_FLUSH, POINTS };

static const int lengths[] = {8, 4096, 64 << 10, BYTES};
static unsigned char *sent, *got;

static int start(const window_t *w, int kind)
{
    int length = lengths[kind / 2 % COUNT_OF(lengths)];
    MPI_Aint at = byte_at(w, TARGET, 0);
    return kind % 2 ? MPI_Get(got, length, MPI_BYTE, TARGET, at, length, MPI_BYTE, w->win)
                    : MPI_Put(sent, length, MPI_BYTE, TARGET, at, length, MPI_BYTE, w->win);
}

/* Gives the error class of an access that `start` answered with `code`. */
static int finish(const window_t *w, int code)
{
    int class;
    MPI_Error_class(code != MPI_SUCCESS ? code : MPI_Win_flush(TARGET, w->win), &class);
    CHECK(class == MPI_SUCCESS || class == MPI_ERR_RMA_RANGE);
    CHECK(memchr(got, REUSED, BYTES) == NULL);
    return class;
}

static void detach_and_reuse(window_t *w)
{
    CHECK_OK(MPI_Win_detach(w->win, w->base));
    memset(w->base, REUSED, BYTES);
}

static void check_and_attach(window_t *w)
{
    CHECK(memchr(w->base, SENT, BYTES) == NULL);
    memset(w->base, 0, BYTES);
    CHECK_OK(MPI_Win_attach(w->win, w->base, BYTES));
}

static void let_detach_if(window_t *w, bool is_time)
{
    if (!is_time)
        return;
    meet(w->comm);
    if (w->rank == TARGET)
        detach_and_reuse(w);
    meet(w->comm);
}

static void detach_at(window_t *w, int point, int kind)
{
    bool is_origin = w->rank == ORIGIN;
    check_case("point %d, kind %d", point, kind);
    for (int i = 0; is_origin && i < 2; i++) /* so that it has the region's key */
        CHECK_EQ(finish(w, start(w, 0)), MPI_SUCCESS);
    let_detach_if(w, point == BEFORE_CALL);
    int code = is_origin ? start(w, kind) : MPI_SUCCESS;
    let_detach_if(w, point == BEFORE_FLUSH);
    int class = is_origin ? finish(w, code) : MPI_SUCCESS;
    let_detach_if(w, point == AFTER_FLUSH);
    if (is_origin && point != BEFORE_FLUSH)
        CHECK_EQ(class, point == BEFORE_CALL ? MPI_ERR_RMA_RANGE : MPI_SUCCESS);
    meet(w->comm);
    if (w->rank == TARGET)
        check_and_attach(w);
    meet(w->comm);
}

static void race(window_t *w)
{
    check_case("at random");
    if (w->rank == TARGET) {
        for (int round = 0; round < RACES; round++) {
            for (int i = 0; i < 1 + round % 7 * 4; i++)
                linger();
            detach_and_reuse(w);
            linger();
            check_and_attach(w);
        }
        MPI_Send(NULL, 0, MPI_BYTE, ORIGIN, STOP, w->comm);
    } else if (w->rank == ORIGIN) {
        for (int kind = 0, must_stop = 0; !must_stop; kind++) {
            finish(w, start(w, kind));
            MPI_Iprobe(TARGET, STOP, w->comm, &must_stop, MPI_STATUS_IGNORE);
        }
        MPI_Recv(NULL, 0, MPI_BYTE, TARGET, STOP, w->comm, MPI_STATUS_IGNORE);
    }
}

static void detach_everywhere(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    for (int point = 0; point < POINTS; point++)
        for (int kind = 0; kind < 2 * COUNT_OF(lengths); kind++)
            detach_at(w, point, kind);
    race(w);
    CHECK_OK(MPI_Win_unlock_all(w->win));
    meet(w->comm);
}

static void rule(void)
{
    sent = memset(allocate(BYTES), SENT, BYTES);
    got = allocate(BYTES);
    on_window(WINDOW_DYNAMIC_MALLOC, BYTES, MPI_INFO_NULL, detach_everywhere);
    free(sent);
    free(got);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
