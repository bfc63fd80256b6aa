/* A window that the device declines works like one that it serves, and beside one. Each rule runs
 * on the two kinds, which are open at the same time. With the argument "named", the user has named
 * a device, and the declined window must be refused instead. */
#include "../hosts/newer.h"
#include "counters.h"

#include <string.h>

enum { SERVED, DECLINED, KINDS, CELLS = 8 };

static MPI_Info hints[KINDS];
static MPI_Win wins[KINDS];
static long *cells[KINDS];
static int peer;

static void require_kind(MPI_Win win, int kind)
{
    if (kind == SERVED) {
        require_oriel(win);
        return;
    }
    MPI_Info info;
    int length, found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "oriel_counters", "true");
    CHECK_OK(MPI_Win_set_info(win, info));
    MPI_Info_free(&info);
    CHECK_OK(MPI_Win_get_info(win, &info));
    MPI_Info_get_valuelen(info, "oriel_peers", &length, &found);
    CHECK(!found);
    MPI_Info_free(&info);
}

static void for_both(void (*rule)(MPI_Win, long *))
{
    for (int kind = 0; kind < KINDS; kind++) {
        check_case(kind == SERVED ? "served" : "declined");
        rule(wins[kind], cells[kind]);
        meet(MPI_COMM_WORLD);
    }
}

static void active_epochs(MPI_Win win, long *mine)
{
    long value = 10 + world_rank, seen = 0;
    memset(mine, 0, CELLS * sizeof *mine);
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_LONG, peer, 0, 1, MPI_LONG, win);
    MPI_Accumulate(&value, 1, MPI_LONG, peer, 1, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(mine[0] == 10 + peer && mine[1] == 10 + peer);

    MPI_Group all;
    MPI_Win_get_group(win, &all);
    for (int polls = 0; polls < 2; polls++) {
        MPI_Win_post(all, 0, win);
        MPI_Win_start(all, 0, win);
        MPI_Get(&seen, 1, MPI_LONG, peer, polls, 1, MPI_LONG, win);
        MPI_Win_complete(win);
        if (!polls)
            MPI_Win_wait(win);
        for (int finished = !polls; !finished; linger())
            MPI_Win_test(win, &finished);
        CHECK_EQ(seen, value);
        seen = 0;
    }
    MPI_Group_free(&all);
}

static void atomics(MPI_Win win, long *mine)
{
    const long five = 5, seven = 7, twelve = 12;
    long seen[3];
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    MPI_Fetch_and_op(&five, &seen[0], MPI_LONG, peer, 2, MPI_SUM, win);
    MPI_Win_flush(peer, win);
    MPI_Get_accumulate(&seven, 1, MPI_LONG, &seen[1], 1, MPI_LONG, peer, 2, 1, MPI_LONG, MPI_SUM,
                       win);
    MPI_Win_flush_local(peer, win);
    MPI_Compare_and_swap(&seven, &twelve, &seen[2], MPI_LONG, peer, 2, win);
    MPI_Win_unlock(peer, win);
    CHECK(seen[0] == 0 && seen[1] == 5 && seen[2] == 12);
    meet(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Win_sync(win);
    CHECK_EQ(mine[2], 7);
    MPI_Win_unlock_all(win);
}

/* One wait takes requests of both kinds. */
static void requests(void)
{
    const long three = 3;
    long put[KINDS], added[KINDS];
    MPI_Request pending[2 * KINDS];
    MPI_Status statuses[2 * KINDS];
    for (int kind = 0; kind < KINDS; kind++) {
        MPI_Win_lock_all(0, wins[kind]);
        MPI_Rput(&three, 1, MPI_LONG, peer, 3, 1, MPI_LONG, wins[kind], &pending[kind]);
        MPI_Raccumulate(&three, 1, MPI_LONG, peer, 2, 1, MPI_LONG, MPI_SUM, wins[kind],
                        &pending[KINDS + kind]);
    }
    CHECK_OK(MPI_Waitall(2 * KINDS, pending, statuses));
    for (int kind = 0; kind < KINDS; kind++) {
        MPI_Win_flush_local_all(wins[kind]);
        MPI_Win_flush_all(wins[kind]);
        MPI_Rget(&put[kind], 1, MPI_LONG, peer, 3, 1, MPI_LONG, wins[kind], &pending[kind]);
        MPI_Rget_accumulate(NULL, 0, MPI_LONG, &added[kind], 1, MPI_LONG, peer, 2, 1, MPI_LONG,
                            MPI_NO_OP, wins[kind], &pending[KINDS + kind]);
    }
    CHECK_OK(MPI_Waitall(2 * KINDS, pending, statuses));
    for (int kind = 0; kind < KINDS; kind++) {
        CHECK(put[kind] == 3 && added[kind] == 10);
        MPI_Win_unlock_all(wins[kind]);
    }
}

static int key, deletions, handled_class;
static MPI_Win handled_win;
static MPI_Errhandler handler;

static int on_delete(MPI_Win win, int deleted, void *value, void *state)
{
    (void)state;
    CHECK(deleted == key && *(MPI_Win *)value == win);
    deletions++;
    return MPI_SUCCESS;
}

static void on_error(MPI_Win *win, int *code, ...)
{
    handled_win = *win;
    handled_class = error_class_of(*code);
}

/* One keyval and one handler serve both kinds. */
static void attributes_and_handlers(MPI_Win win, long *mine)
{
    static MPI_Win owners[KINDS];
    MPI_Win *owner = &owners[win == wins[DECLINED]];
    void *value;
    int found, length;
    char name[MPI_MAX_OBJECT_NAME];
    *owner = win;
    MPI_Win_set_attr(win, key, owner);
    MPI_Win_get_attr(win, key, (void *)&value, &found);
    CHECK(found && value == owner);
    MPI_Win_get_attr(win, MPI_WIN_BASE, (void *)&value, &found);
    CHECK(found && value == mine);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, (void *)&value, &found);
    CHECK(found && *(MPI_Aint *)value == CELLS * sizeof *mine);
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &length);
    CHECK_TEXT(name, "halo");

    MPI_Errhandler current;
    MPI_Win_set_errhandler(win, handler);
    MPI_Win_get_errhandler(win, &current);
    CHECK(current == handler);
    MPI_Errhandler_free(&current);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, world_size, 0, win), MPI_ERR_RANK);
    CHECK(handled_win == win && handled_class == MPI_ERR_RANK);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    CHECK_EQ(handled_class, MPI_ERR_OTHER);
    MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
}

static void other_flavors(int kind)
{
    MPI_Win win;
    MPI_Comm node;
    MPI_Aint size, addresses[2];
    long *mine, *first, seen = 0;
    int unit;
    /* MPICH 4.0 misplaces the data of a window whose base is not a multiple of 16. */
    MPI_Win_allocate(16, sizeof(long), hints[kind], MPI_COMM_WORLD, (void *)&mine, &win);
    require_kind(win, kind);
    *mine = 20 + world_rank;
    MPI_Win_fence(0, win);
    MPI_Get(&seen, 1, MPI_LONG, peer, 0, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(seen, 20 + peer);
    MPI_Win_free(&win);

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win_allocate_shared(sizeof(long), 4, hints[kind], node, (void *)&mine, &win);
    *mine = 30;
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, 0, &size, &unit, (void *)&first);
    CHECK(size == sizeof(long) && unit == 4 && *first == 30);
    MPI_Aint large_unit = -1; /* Open MPI itself has no routines with large counts */
    MPI_Win_shared_query_c(win, 0, &size, &large_unit, (void *)&first);
    MPI_Get_c(&seen, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK(large_unit == 4 && seen == 30);
    MPI_Win_free(&win);
    MPI_Comm_free(&node);

    MPI_Win_create_dynamic(hints[kind], MPI_COMM_WORLD, &win);
    require_kind(win, kind);
    MPI_Win_attach(win, cells[kind], sizeof(long));
    gather_addresses(MPI_COMM_WORLD, cells[kind], addresses);
    MPI_Win_fence(0, win);
    MPI_Get(&seen, 1, MPI_LONG, peer, addresses[peer], 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(seen, 10 + world_rank);
    MPI_Win_detach(win, cells[kind]);
    MPI_Win_free(&win);
}

static void make_hints(void)
{
    hints[SERVED] = MPI_INFO_NULL;
    MPI_Info_create(&hints[DECLINED]);
    MPI_Info_set(hints[DECLINED], "decline", "true");
}

static void both_kinds_work(void)
{
    peer = 1 - world_rank;
    make_hints();
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Win_create_errhandler(on_error, &handler);
    for (int kind = 0; kind < KINDS; kind++) {
        MPI_Alloc_mem(CELLS * sizeof(long), MPI_INFO_NULL, (void *)&cells[kind]);
        MPI_Win_create(cells[kind], CELLS * sizeof(long), sizeof(long), hints[kind], MPI_COMM_WORLD,
                       &wins[kind]);
        require_kind(wins[kind], kind);
    }
    for_both(active_epochs);
    for_both(atomics);
    requests();
    for_both(attributes_and_handlers);
    return_errors();
    for (int kind = 0; kind < KINDS; kind++) {
        MPI_Win stale = wins[kind];
        other_flavors(kind);
        CHECK_OK(MPI_Win_free(&wins[kind]));
        CHECK(wins[kind] == MPI_WIN_NULL && deletions == kind + 1);
        CHECK_CLASS(MPI_Win_fence(0, stale), MPI_ERR_WIN);
        MPI_Free_mem(cells[kind]);
    }
    MPI_Errhandler_free(&handler);
    MPI_Win_free_keyval(&key);
    MPI_Info_free(&hints[DECLINED]);
}

static void named_device_refuses(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Win win;
    make_hints();
    return_errors();
    int code = MPI_Win_create_dynamic(hints[DECLINED], MPI_COMM_WORLD, &win);
    CHECK_CLASS(code, MPI_ERR_OTHER);
    MPI_Error_string(code, text, &length);
    CHECK(win == MPI_WIN_NULL && strstr(text, "asked for it") != NULL);
    CHECK_OK(MPI_Win_create_dynamic(hints[SERVED], MPI_COMM_WORLD, &win));
    CHECK_OK(MPI_Win_free(&win));
    MPI_Info_free(&hints[DECLINED]);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, argc > 1 ? named_device_refuses : both_kinds_work);
}
