#include "notices.h"

#include "placement.h"

#include <dlfcn.h>

#define SIDE const void *, int, MPI_Datatype
#define TARGET int, MPI_Aint, int, MPI_Datatype

/* Those without a request ignore the last argument. */
typedef int move_fn(SIDE, TARGET, int, MPI_Win, MPI_Request *);
typedef int update_fn(SIDE, TARGET, MPI_Op, int, MPI_Win, MPI_Request *);
typedef int fetch_fn(SIDE, SIDE, TARGET, MPI_Op, int, MPI_Win, MPI_Request *);
typedef int read_fn(MPI_Win, int, MPI_Count *);

static int (*set_count)(MPI_Win, MPI_Info, int);
static read_fn *get_value, *reset_value;
static void *routines[ROUTINES];

bool notices_enable(void)
{
    static const char *const names[ROUTINES] = {[PUT] = "MPIX_Put_notify",
                                                [GET] = "MPIX_Get_notify",
                                                [ACCUMULATE] = "MPIX_Accumulate_notify",
                                                [GET_ACCUMULATE] = "MPIX_Get_accumulate_notify",
                                                [RPUT] = "MPIX_Rput_notify",
                                                [RGET] = "MPIX_Rget_notify",
                                                [RACCUMULATE] = "MPIX_Raccumulate_notify",
                                                [RGET_ACCUMULATE] = "MPIX_Rget_accumulate_notify"};
    void *program = dlopen(NULL, RTLD_LAZY);
    for (int i = 0; i < ROUTINES; i++)
        routines[i] = names[i] != NULL ? dlsym(program, names[i]) : NULL;
    get_value = (read_fn *)dlsym(program, "MPIX_Win_get_notify_value");
    reset_value = (read_fn *)dlsym(program, "MPIX_Win_reset_notify_value");
    set_count = (int (*)(MPI_Win, MPI_Info, int))dlsym(program, "MPIX_Win_set_num_notify");
    return set_count != NULL;
}

void notices_start(model_t *model)
{
    if (set_count != NULL)
        CHECK_OK(set_count(model->w->win, MPI_INFO_NULL, ZONES));
}

void notices_plan_round(model_t *model)
{
    model->notifying = set_count != NULL && epoch_is_passive(model->w) ? roll(&model->dice, 3) : 0;
    for (int i = 0; i < ZONES; i++)
        model->zones[i].has_plain_step = false;
}

bool notices_roll(model_t *model, const step_t *step)
{
    bool notifies = model->notifying > 0 && routines[step->routine] != NULL &&
                    (model->notifying > 1 || one_in(&model->dice, 2));
    if (step->target == model->w->rank) {
        model->zones[step->zone].notices += notifies;
        model->zones[step->zone].has_plain_step |= !notifies;
    }
    return notifies;
}

#define ORIGIN call->origin, call->count, call->type
#define RESULT call->result, call->result_count, call->result_type
#define PLACE call->rank, call->disp, call->target_count, call->target_type
#define REST step->zone, call->win, request

int notices_call(const step_t *step, const operation_t *call, MPI_Request *request)
{
    void *routine = routines[step->routine];
    switch (routine_plain(step->routine)) {
    case PUT:
        return ((move_fn *)routine)(ORIGIN, PLACE, REST);
    case GET:
        return ((move_fn *)routine)(RESULT, PLACE, REST);
    case ACCUMULATE:
        return ((update_fn *)routine)(ORIGIN, PLACE, call->op, REST);
    default:
        return ((fetch_fn *)routine)(ORIGIN, RESULT, PLACE, call->op, REST);
    }
}

void notices_await(const model_t *model)
{
    for (int i = ZONES - 1; model->notifying > 0 && i >= 0; i--) {
        const zone_t *zone = &model->zones[i];
        for (MPI_Count value = -1; value < zone->notices;)
            get_value(model->w->win, i, &value);
        placement_refresh(model->w);
        if (!zone->has_plain_step)
            CHECK_BYTES(zone->local, model_zone(model, model->w->rank, i), zone->bytes);
    }
}

void notices_compare(model_t *model)
{
    for (int i = 0; set_count != NULL && i < ZONES; i++) {
        bool resets = one_in(&model->dice, 4);
        MPI_Count value = -1;
        CHECK_OK((resets ? reset_value : get_value)(model->w->win, i, &value));
        CHECK_EQ(value, model->zones[i].notices);
        if (resets)
            model->zones[i].notices = 0;
    }
}
