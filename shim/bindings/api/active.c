/* Active-target synchronisation: fence, and post, start, complete, wait and test. */
#include "forward.h"
#include "host/progress.h"
#include "object/epoch.h"
#include "object/raise.h"

#include <stdlib.h>

enum { SMALL_GROUP = 32 };

/* A group's members as ranks of the window. */
typedef struct ranks {
    int count;
    int *items;
    int small[2 * SMALL_GROUP];
} ranks_t;

/* The epoch holds no lock, so any device can close it for the fence. */
static int fence_inside_nocheck_epoch(const char *call, oriel_win_t *win, int mode)
{
    oriel_status_t closed = oriel_device.MPID_Win_unlock_all(win->device);
    oriel_status_t fenced = oriel_device.MPID_Win_fence(win->device, mode);
    oriel_status_t opened = oriel_device.MPID_Win_lock_all(win->device, ORIEL_MODE_NOCHECK);
    if (opened != ORIEL_OK)
        oriel_epoch_set(win, ORIEL_EPOCH_NONE);
    return oriel_finish(call, win,
                        opened != ORIEL_OK   ? opened
                        : fenced != ORIEL_OK ? fenced
                                             : closed);
}

static ORIEL_COLD int fence_inside_epoch(const char *call, oriel_win_t *win, int mode)
{
    oriel_progress_prepare(win->members);
    if (ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_LOCK_ALL && !ORIEL_LOAD(win->is_exposed) &&
        win->lock_all_mode == ORIEL_MODE_NOCHECK &&
        oriel_misuse_tolerate(call, win, ORIEL_MISUSE_FENCE_IN_NOCHECK_LOCK_ALL))
        return fence_inside_nocheck_epoch(call, win, mode);
    /* Real locks stay held, or another rank could take them during the fence. */
    oriel_status_t drained = oriel_epoch_drain(call, win, ORIEL_MISUSE_FENCE_IN_OTHER_EPOCH);
    if (drained == ORIEL_DECLINED)
        return oriel_raise(call, win, oriel_epoch_error(win, "other epochs must be closed first"));
    oriel_status_t fenced = oriel_device.MPID_Win_fence(win->device, mode);
    return oriel_finish(call, win, fenced != ORIEL_OK ? fenced : drained);
}

ORIEL_EXPORT int oriel_MPI_Win_fence(int assertion, MPI_Win handle)
{
    static const char call[] = "MPI_Win_fence";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_fence(assertion, handle);
    int mode, allowed = MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;
    int class = oriel_epoch_read_mode(assertion, allowed, &mode);
    if (class != MPI_SUCCESS)
        return oriel_raise(call, win, class);
    if (ORIEL_LOAD(win->epoch) > ORIEL_EPOCH_FENCE || ORIEL_LOAD(win->is_exposed))
        return fence_inside_epoch(call, win, mode);
    oriel_progress_prepare(win->members);
    oriel_status_t status = oriel_device.MPID_Win_fence(win->device, mode);
    oriel_epoch_set(win, mode & ORIEL_MODE_NOSUCCEED ? ORIEL_EPOCH_NONE : ORIEL_EPOCH_AFTER_FENCE);
    return oriel_finish(call, win, status);
}

/* Whatever it returns, free_ranks follows. */
static int translate(const oriel_win_t *win, MPI_Group group, ranks_t *ranks)
{
    ranks->count = 0;
    ranks->items = ranks->small;
    if (group == MPI_GROUP_NULL || ORIEL_HANDLE_BITS(group) == 0 ||
        PMPI_Group_size(group, &ranks->count) != MPI_SUCCESS)
        return oriel_refuse(MPI_ERR_GROUP, "the group is null or invalid");
    int count = ranks->count;
    if (count > SMALL_GROUP && (ranks->items = malloc(2 * (size_t)count * sizeof(int))) == NULL)
        return oriel_refuse_memory();
    int *in_group = ranks->items + count;
    for (int i = 0; i < count; i++)
        in_group[i] = i;
    if (count > 0 && PMPI_Group_translate_ranks(group, count, in_group, win->members->group,
                                                ranks->items) != MPI_SUCCESS)
        return oriel_refuse(MPI_ERR_GROUP, "the group cannot be compared with the window's");
    for (int i = 0; i < count; i++) {
        if (!oriel_win_has_rank(win, ranks->items[i]))
            return oriel_refuse(MPI_ERR_GROUP, "member %d of the group is not in the window", i);
    }
    return MPI_SUCCESS;
}

static void free_ranks(ranks_t *ranks)
{
    if (ranks->items != ranks->small)
        free(ranks->items);
}

static int post(const char *call, oriel_win_t *win, const ranks_t *origins, int assertion)
{
    enum { ALLOWED = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT };
    int mode, class = oriel_epoch_read_mode(assertion, ALLOWED, &mode);
    if (class == MPI_SUCCESS && ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_FENCE)
        class = oriel_epoch_make_way(call, win, "the last exposure epoch must be closed first");
    if (class != MPI_SUCCESS)
        return class;
    oriel_epoch_enter(win);
    bool is_allowed = !win->is_exposed && ORIEL_LOAD(win->epoch) != ORIEL_EPOCH_FENCE;
    if (is_allowed)
        ORIEL_STORE(win->is_exposed, true);
    oriel_epoch_leave(win);
    if (!is_allowed)
        return oriel_epoch_error(win, "the last exposure epoch must be closed first");
    oriel_status_t status =
        oriel_device.MPID_Win_post(win->device, origins->items, origins->count, mode);
    if (status != ORIEL_OK)
        ORIEL_STORE(win->is_exposed, false);
    return oriel_status_class(status);
}

/* Returns whether there was such an epoch. */
static bool close_start_epoch(oriel_win_t *win, oriel_epoch_t next)
{
    oriel_epoch_enter(win);
    bool was_open = win->epoch == ORIEL_EPOCH_START;
    if (was_open) {
        oriel_rankset_clear(&win->targets);
        oriel_epoch_set(win, next);
    }
    oriel_epoch_leave(win);
    return was_open;
}

static int start(const char *call, oriel_win_t *win, const ranks_t *targets, int assertion)
{
    static const char rule[] = "the last access epoch must be closed first";
    int mode, class = oriel_epoch_read_mode(assertion, MPI_MODE_NOCHECK, &mode);
    if (class == MPI_SUCCESS && !oriel_epoch_allows_start(win))
        class = oriel_epoch_make_way(call, win, rule);
    if (class != MPI_SUCCESS)
        return class;
    oriel_epoch_enter(win);
    oriel_epoch_t before = ORIEL_LOAD(win->epoch);
    bool is_allowed = oriel_epoch_allows_start(win), has_room = true;
    if (is_allowed) {
        oriel_epoch_set(win, ORIEL_EPOCH_START);
        for (int i = 0; i < targets->count && has_room; i++)
            has_room = oriel_rankset_add(&win->targets, (unsigned)targets->items[i]);
    }
    oriel_epoch_leave(win);
    if (!is_allowed)
        return oriel_epoch_error(win, rule);
    class = has_room ? oriel_status_class(oriel_device.MPID_Win_start(win->device, targets->items,
                                                                      targets->count, mode))
                     : oriel_refuse_memory();
    if (class != MPI_SUCCESS)
        close_start_epoch(win, before);
    return class;
}

static int open_with_group(const char *call, MPI_Group group, int assertion, MPI_Win handle,
                           int open(const char *, oriel_win_t *, const ranks_t *, int))
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return (open == start ? oriel_forward_MPI_Win_start
                              : oriel_forward_MPI_Win_post)(group, assertion, handle);
    oriel_progress_prepare(win->members);
    ranks_t ranks;
    int class = translate(win, group, &ranks);
    if (class == MPI_SUCCESS)
        class = open(call, win, &ranks, assertion);
    free_ranks(&ranks);
    return class == MPI_SUCCESS ? class : oriel_raise(call, win, class);
}

ORIEL_EXPORT int oriel_MPI_Win_post(MPI_Group group, int assertion, MPI_Win handle)
{
    return open_with_group("MPI_Win_post", group, assertion, handle, post);
}

ORIEL_EXPORT int oriel_MPI_Win_start(MPI_Group group, int assertion, MPI_Win handle)
{
    return open_with_group("MPI_Win_start", group, assertion, handle, start);
}

ORIEL_EXPORT int oriel_MPI_Win_complete(MPI_Win handle)
{
    static const char call[] = "MPI_Win_complete";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_complete(handle);
    if (!close_start_epoch(win, ORIEL_EPOCH_NONE))
        return oriel_raise(call, win, oriel_epoch_error(win, "MPI_Win_start must come first"));
    oriel_progress_prepare(win->members);
    return oriel_finish(call, win, oriel_device.MPID_Win_complete(win->device));
}

static ORIEL_COLD int raise_unexposed(const char *call, oriel_win_t *win)
{
    return oriel_raise(call, win, oriel_epoch_error(win, "MPI_Win_post must come first"));
}

ORIEL_EXPORT int oriel_MPI_Win_wait(MPI_Win handle)
{
    static const char call[] = "MPI_Win_wait";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_wait(handle);
    if (!ORIEL_LOAD(win->is_exposed))
        return raise_unexposed(call, win);
    oriel_progress_prepare(win->members);
    oriel_status_t status = oriel_device.MPID_Win_wait(win->device);
    ORIEL_STORE(win->is_exposed, false);
    return oriel_finish(call, win, status);
}

ORIEL_EXPORT int oriel_MPI_Win_test(MPI_Win handle, int *flag)
{
    static const char call[] = "MPI_Win_test";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_test(handle, flag);
    if (flag == NULL)
        return oriel_raise(call, win, oriel_refuse_null("flag"));
    if (!ORIEL_LOAD(win->is_exposed))
        return raise_unexposed(call, win);
    oriel_progress_prepare(win->members);
    bool finished = false;
    oriel_status_t status = oriel_device.MPID_Win_test(win->device, &finished);
    *flag = finished;
    if (finished)
        ORIEL_STORE(win->is_exposed, false);
    else if (oriel_progress_is_due())
        oriel_progress_poll(ORIEL_PATIENCE_WAITING);
    return oriel_finish(call, win, status);
}
