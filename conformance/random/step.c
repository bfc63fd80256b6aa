#include "model.h"
#include "notices.h"
#include "shape.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 4, MAX_SPREAD = 8, UNTOUCHED = 0xa5 };

/* An operation's buffers. Each starts at its shape's lower bound. */
struct pending {
    pending_t *next;
    unsigned char *source, *result, *wanted;
    size_t source_bytes, result_bytes;
    uint64_t compare;
    step_t step;
    MPI_Request request;
};

typedef struct shapes {
    shape_t origin, result, target;
} shapes_t;

static int roll_count(dice_t *dice, routine_t routine, int room)
{
    int limit = one_in(dice, 40) ? room : one_in(dice, 6) ? 200 : 12;
    int count = 1 + roll(dice, limit < room ? limit : room);
    return routine_has_counts(routine) ? count : 1;
}

static shape_t roll_shape(dice_t *dice, const step_t *step, int count, int room, MPI_Datatype type)
{
    bool may_nest = routine_has_counts(step->routine) && step->zone != COUNTER_ZONE;
    int depth = may_nest && one_in(dice, 2) ? 1 + roll(dice, MAX_DEPTH) : 0;
    return shape_make(dice, count, room, depth, type);
}

static unsigned char *element_in(unsigned char *buffer, const shape_t *shape, int index, int size)
{
    return buffer + (shape->places[index] - shape->low) * size;
}

static pending_t *make_buffers(const shapes_t *shapes, const step_t *step, int size)
{
    pending_t *buffers = allocate(sizeof *buffers);
    buffers->source_bytes = (shapes->origin.high - shapes->origin.low) * size;
    buffers->result_bytes = (shapes->result.high - shapes->result.low) * size;
    buffers->source = allocate(buffers->source_bytes);
    buffers->result = memset(allocate(buffers->result_bytes), UNTOUCHED, buffers->result_bytes);
    buffers->wanted = memset(allocate(buffers->result_bytes), UNTOUCHED, buffers->result_bytes);
    buffers->step = *step;
    buffers->request = MPI_REQUEST_NULL;
    return buffers;
}

static void free_buffers(pending_t *buffers)
{
    free(buffers->source);
    free(buffers->result);
    free(buffers->wanted);
    free(buffers);
}

/* Rolls the data, notes what should be fetched, and updates the model at `target`. */
static void predict(model_t *model, const shapes_t *shapes, unsigned char *target,
                    pending_t *buffers)
{
    const step_t *step = &buffers->step;
    element_t element = model->zones[step->zone].element;
    routine_t plain = routine_plain(step->routine);
    int size = element_size(element);
    bool matches = step->routine != COMPARE_AND_SWAP || one_in(&model->dice, 2);
    memcpy(&buffers->compare, element_in(target, &shapes->target, 0, size), size);
    if (!matches)
        ((unsigned char *)&buffers->compare)[roll(&model->dice, size)] ^= 1;
    for (int i = 0; i < shapes->target.count; i++) {
        unsigned char *operand = element_in(buffers->source, &shapes->origin, i, size);
        unsigned char *cell = element_in(target, &shapes->target, i, size);
        if (step->zone == COUNTER_ZONE)
            *(uint64_t *)operand = 1;
        else
            element_roll_value(&model->dice, element, operand);
        if (plain != PUT && plain != ACCUMULATE)
            memcpy(element_in(buffers->wanted, &shapes->result, i, size), cell, size);
        if (matches)
            element_reduce(element, step->reduction, cell, operand);
    }
}

static void perform(const model_t *model, const shapes_t *shapes, int first, pending_t *buffers)
{
    const step_t *step = &buffers->step;
    const zone_t *zone = &model->zones[step->zone];
    intptr_t size = element_size(zone->element);
    MPI_Aint start = zone->starts[step->target] + (first - shapes->target.low) * size;
    operation_t call = {
        .origin = (void *)((intptr_t)buffers->source - shapes->origin.low * size),
        .compare = &buffers->compare,
        .result = (void *)((intptr_t)buffers->result - shapes->result.low * size),
        .count = shapes->origin.copies,
        .result_count = shapes->result.copies,
        .target_count = shapes->target.copies,
        .type = shapes->origin.type,
        .result_type = shapes->result.type,
        .target_type = shapes->target.type,
        .rank = step->target,
        .disp = start,
        .op = reduction_op(step->reduction),
        .win = model->w->win,
    };
    if (step->notifies)
        notices_call(step, &call, &buffers->request);
    else
        operation_call(step->routine, &call, &buffers->request);
}

/* Takes the operation out of the list that `link` is part of. */
static void finish(model_t *model, pending_t **link)
{
    pending_t *buffers = *link;
    *link = buffers->next;
    await(&buffers->request);
    overwrite(buffers->source, buffers->source_bytes);
    overwrite(&buffers->compare, sizeof buffers->compare);
    if (buffers->step.zone == COUNTER_ZONE)
        model->ticket_sum += *(int64_t *)buffers->result;
    else if (!buffers->step.racing)
        CHECK_BYTES(buffers->result, buffers->wanted, buffers->result_bytes);
    overwrite(buffers->result, buffers->result_bytes);
    free_buffers(buffers);
}

void steps_finish(model_t *model, int target)
{
    for (pending_t **link = &model->pending; *link != NULL;) {
        if (target == EVERY_TARGET || (*link)->step.target == target)
            finish(model, link);
        else
            link = &(*link)->next;
    }
}

/* Completes the latest operation locally: by its request, or along with others by a flush. */
static void complete_latest(model_t *model, bool flushes_all)
{
    step_t step = model->pending->step;
    if (step.routine >= RPUT) {
        finish(model, &model->pending);
    } else if (flushes_all) {
        MPI_Win_flush_local_all(model->w->win);
        steps_finish(model, EVERY_TARGET);
    } else {
        MPI_Win_flush_local(step.target, model->w->win);
        steps_finish(model, step.target);
    }
}

void step_take(model_t *model, step_t step)
{
    dice_t *dice = &model->dice;
    const zone_t *zone = &model->zones[step.zone];
    bool mine = step.origin == model->w->rank;
    int size = element_size(zone->element), room = zone->bytes / size;
    int count = roll_count(dice, step.routine, room);
    MPI_Datatype type = mine ? element_type(zone->element) : MPI_DATATYPE_NULL;
    shapes_t shapes;
    shapes.origin = roll_shape(dice, &step, count, MAX_SPREAD * count + 64, type);
    shapes.result = roll_shape(dice, &step, count, MAX_SPREAD * count + 64, type);
    shapes.target = roll_shape(dice, &step, count, room, type);
    int spare = room - (shapes.target.high - shapes.target.low);
    int first = one_in(dice, 4) ? spare * roll(dice, 2) : roll(dice, spare + 1);
    /* A displacement may not be negative, which only a positive lower bound could make it. */
    bool possible = zone->offset + (first - shapes.target.low) * size >= 0;
    bool at_once = one_in(dice, 8) && epoch_is_passive(model->w), flushes_all = one_in(dice, 4);
    step.notifies = possible && notices_roll(model, &step);

    pending_t *buffers = make_buffers(&shapes, &step, size);
    if (possible) {
        predict(model, &shapes, model_zone(model, step.target, step.zone) + first * size, buffers);
        model->operations++;
    }
    if (possible && mine) {
        perform(model, &shapes, first, buffers);
        buffers->next = model->pending;
        model->pending = buffers;
        if (at_once)
            complete_latest(model, flushes_all);
    } else {
        free_buffers(buffers);
    }
    shape_free(&shapes.origin);
    shape_free(&shapes.result);
    shape_free(&shapes.target);
}
