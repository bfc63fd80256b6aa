#include "rounds.h"

#include "notices.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 10, LOCKS_PER_RANK = 8 };

/* What an origin has done to a zone since its last flush: one of these, or a reduction. */
enum { NOTHING = -1, ONLY_READ = NO_OP + 1, WRITTEN, SWAPPED };

/* Which origins may use which targets in this round. */
static bool linked(uint64_t links, int origin, int target)
{
    dice_t dice = {links + 1000 * origin + target};
    return links == 0 || !one_in(&dice, 3);
}

static step_t roll_step(model_t *model, int zone, reduction_t usual)
{
    dice_t *dice = &model->dice;
    step_t step = {.zone = zone, .routine = roll(dice, routines_in_epoch(model->w))};
    routine_t plain = routine_plain(step.routine);
    if (step.routine == COMPARE_AND_SWAP && model->zones[zone].element == DOUBLE)
        step.routine = FETCH_AND_OP;
    if (!routine_has_op(step.routine))
        step.reduction = plain == GET ? NO_OP : REPLACE;
    else
        step.reduction = plain != ACCUMULATE && one_in(dice, 4) ? NO_OP : usual;
    return step;
}

static int use_of(const step_t *step, reduction_t usual)
{
    if (routine_has_op(step->routine))
        return (int)usual;
    if (step->routine == COMPARE_AND_SWAP)
        return SWAPPED;
    return routine_plain(step->routine) == GET ? ONLY_READ : WRITTEN;
}

/* Conflicting steps get a flush between them, or where there is none, are left out. */
static void use_alone(model_t *model, int origin, int target, int zone)
{
    dice_t *dice = &model->dice;
    const window_t *w = model->w;
    reduction_t usual =
        one_in(dice, 4) ? REPLACE : element_roll_reduction(dice, model->zones[zone].element);
    for (int steps = roll(dice, MAX_STEPS + 1), earlier = NOTHING; steps > 0; steps--) {
        step_t step = roll_step(model, zone, usual);
        int use = use_of(&step, usual);
        bool conflict = earlier != NOTHING && (use != earlier || use == WRITTEN),
             all = one_in(dice, 8);
        if (conflict && !epoch_is_passive(w))
            continue;
        if (conflict && origin == w->rank) {
            CHECK_OK(all ? MPI_Win_flush_all(w->win) : MPI_Win_flush(target, w->win));
            steps_finish(model, all ? EVERY_TARGET : target);
        }
        step.origin = origin;
        step.target = target;
        step_take(model, step);
        earlier = use;
    }
}

static void use_together(model_t *model, uint64_t links, int target, int zone)
{
    dice_t *dice = &model->dice;
    reduction_t usual = element_roll_reduction(dice, model->zones[zone].element);
    for (int steps = 2 * MAX_STEPS; steps > 0; steps--) {
        step_t step = roll_step(model, zone, usual);
        if (zone == COUNTER_ZONE)
            step = (step_t){.zone = zone,
                            .routine = one_in(dice, 2) ? FETCH_AND_OP : GET_ACCUMULATE,
                            .reduction = SUM};
        step.origin = roll(dice, model->w->size);
        step.target = target;
        step.racing = true;
        if (routine_has_op(step.routine) && linked(links, step.origin, target))
            step_take(model, step);
    }
}

static void use_target(model_t *model, uint64_t links, int target)
{
    for (int zone = COUNTER_ZONE; zone < ZONES; zone++) {
        int origin = roll(&model->dice, model->w->size);
        if (zone == COUNTER_ZONE ? one_in(&model->dice, 3) : one_in(&model->dice, 4))
            use_together(model, links, target, zone);
        else if (zone != COUNTER_ZONE && linked(links, origin, target))
            use_alone(model, origin, target, zone);
    }
}

static MPI_Group linked_group(const window_t *w, uint64_t links, bool of_origins)
{
    int *ranks = allocate(w->size * sizeof *ranks), count = 0;
    for (int other = w->size - 1; other >= 0; other--) {
        if (of_origins ? linked(links, other, w->rank) : linked(links, w->rank, other))
            ranks[count++] = other;
    }
    MPI_Group group = group_of(w, count, ranks);
    free(ranks);
    return group;
}

static void post_and_start(const window_t *w, uint64_t links)
{
    MPI_Group groups[] = {linked_group(w, links, true), linked_group(w, links, false)};
    MPI_Win_post(groups[0], 0, w->win);
    MPI_Win_start(groups[1], 0, w->win);
    for (int i = 0; i < 2; i++) {
        if (groups[i] != MPI_GROUP_EMPTY)
            MPI_Group_free(&groups[i]);
    }
}

static void lock_one_at_a_time(model_t *model)
{
    const window_t *w = model->w;
    window_settle(w);
    for (int target = 0; target < w->size; target++) {
        bool exclusive = w->epoch == EPOCH_LOCK_EXCLUSIVE && (w->rank + target) % 3 != 2;
        MPI_Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, w->win);
        use_target(model, 0, target);
        MPI_Win_unlock(target, w->win);
        steps_finish(model, target);
    }
    window_settle(w);
}

static void use_all_in_one_epoch(model_t *model)
{
    const window_t *w = model->w;
    uint64_t links = w->epoch == EPOCH_POST_START ? roll_bits(&model->dice) : 0;
    if (w->epoch == EPOCH_POST_START)
        post_and_start(w, links);
    else
        epoch_open(w, 0);
    for (int target = 0; target < w->size; target++)
        use_target(model, links, target);
    notices_await(model);
    /* Looking before the unlock shows whether the flush alone completed everything. */
    if (w->epoch == EPOCH_LOCK_ALL && one_in(&model->dice, 2)) {
        MPI_Win_flush_all(w->win);
        steps_finish(model, EVERY_TARGET);
        meet(w->comm);
        MPI_Win_sync(w->win);
        model_compare(model);
    }
    epoch_close_access(w, 0);
    steps_finish(model, EVERY_TARGET);
    epoch_close_exposure(w);
}

void round_of_operations(model_t *model)
{
    epoch_choose(model->w, roll(&model->dice, EPOCH_KINDS));
    notices_plan_round(model);
    if (model->w->epoch == EPOCH_LOCK_SHARED || model->w->epoch == EPOCH_LOCK_EXCLUSIVE)
        lock_one_at_a_time(model);
    else
        use_all_in_one_epoch(model);
    notices_compare(model);
    model_compare(model);
}

/* A record's cells are all equal, except while a writer holds the lock. */
static void read_record(const model_t *model, int target, int64_t *record)
{
    MPI_Get(record, RECORD_CELLS, MPI_INT64_T, target, model->zones[RECORD_ZONE].starts[target],
            RECORD_CELLS, MPI_INT64_T, model->w->win);
    MPI_Win_flush(target, model->w->win);
    CHECK_EQ(record[RECORD_CELLS - 1], record[0]);
}

static void increment_record(const model_t *model, int target, bool slowly)
{
    const int half = RECORD_CELLS / 2;
    int64_t record[RECORD_CELLS];
    MPI_Aint start = model->zones[RECORD_ZONE].starts[target];
    MPI_Win win = model->w->win;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    read_record(model, target, record);
    for (int i = 0; i < RECORD_CELLS; i++)
        record[i]++;
    MPI_Put(record, half, MPI_INT64_T, target, start, half, MPI_INT64_T, win);
    MPI_Win_flush(target, win);
    overwrite(record, half * CELL);
    if (slowly)
        sched_yield();
    MPI_Put(record + half, half, MPI_INT64_T, target, start + half * CELL, half, MPI_INT64_T, win);
    MPI_Win_unlock(target, win);
    overwrite(record + half, half * CELL);
}

static void inspect_record(const model_t *model, int target, bool all)
{
    int64_t record[RECORD_CELLS];
    MPI_Win win = model->w->win;
    CHECK_OK(all ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win));
    read_record(model, target, record);
    CHECK_OK(all ? MPI_Win_unlock_all(win) : MPI_Win_unlock(target, win));
}

void round_of_locks(model_t *model)
{
    window_t *w = model->w;
    int favourite = roll(&model->dice, w->size);
    epoch_choose(w, EPOCH_LOCK_EXCLUSIVE);
    window_settle(w);
    for (int turn = 0; turn < LOCKS_PER_RANK * w->size; turn++) {
        int target = one_in(&model->dice, 3) ? roll(&model->dice, w->size) : favourite;
        bool mine = turn % w->size == w->rank, writes = !one_in(&model->dice, 3);
        bool variant = one_in(&model->dice, 3);
        int64_t *record = (int64_t *)model_zone(model, target, RECORD_ZONE);
        if (mine && writes)
            increment_record(model, target, variant);
        else if (mine)
            inspect_record(model, target, variant);
        for (int i = 0; writes && i < RECORD_CELLS; i++)
            record[i]++;
        model->operations += writes ? 3 : 1;
    }
    window_settle(w);
    model_compare(model);
}

static void overrun(const window_t *w, routine_t routine, int target, int inside)
{
    int64_t *source = allocate((inside + 1) * CELL), *result = allocate((inside + 1) * CELL);
    operation_t call = operation_on_cell(w, target, w->bytes / CELL - inside, result);
    MPI_Request request = MPI_REQUEST_NULL;
    call.origin = memset(source, 1, (inside + 1) * CELL);
    call.count = call.result_count = call.target_count = inside + 1;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
    int code = operation_call(routine, &call, &request), closing = MPI_Win_unlock(target, w->win);
    if (code == MPI_SUCCESS)
        await(&request);
    CHECK_CLASS(code != MPI_SUCCESS ? code : closing, MPI_ERR_RMA_RANGE);
    free(source);
    free(result);
}

void round_of_refusals(model_t *model)
{
    window_t *w = model->w;
    epoch_choose(w, EPOCH_LOCK_SHARED);
    window_settle(w);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (int origin = 0; origin < w->size; origin++) {
        routine_t routine = roll(&model->dice, ROUTINES);
        int target = roll(&model->dice, w->size);
        int inside = roll(&model->dice, one_in(&model->dice, 4) ? w->bytes / CELL : 4);
        if (origin == w->rank)
            overrun(w, routine, target, routine_has_counts(routine) ? inside : 0);
    }
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_ARE_FATAL);
    window_settle(w);
    model_compare(model);
}
