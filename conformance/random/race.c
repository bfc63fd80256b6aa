/* A race for a checker to find, planted among the model's right rounds. */
#include "rounds.h"
#include "shape.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 40, DEPTH = 3 };

/* A report names these two. Both write what is there already, so the model holds. */
__attribute__((noinline)) void plant_first(const window_t *w, const void *data, int target,
                                           MPI_Aint disp, const shape_t *shape, MPI_Datatype type)
{
    CHECK_OK(MPI_Put(data, shape->count, type, target, disp, shape->copies, shape->type, w->win));
}

__attribute__((noinline)) void plant_second(const window_t *w, bool gets, void *element, int target,
                                            MPI_Aint disp, MPI_Datatype type)
{
    CHECK_OK(gets ? MPI_Get(element, 1, type, target, disp, 1, type, w->win)
                  : MPI_Accumulate(element, 1, type, target, disp, 1, type, MPI_REPLACE, w->win));
}

void round_with_a_race(model_t *model)
{
    window_t *w = model->w;
    dice_t *dice = &model->dice;
    int index = FIRST_FREE_ZONE + roll(dice, ZONES - FIRST_FREE_ZONE);
    const zone_t *zone = &model->zones[index];
    int size = element_size(zone->element), room = zone->bytes / size;
    int first = roll(dice, w->size), second = roll(dice, w->size), target = roll(dice, w->size);
    int count = 1 + roll(dice, room < MOST_ELEMENTS ? room : MOST_ELEMENTS);
    MPI_Datatype type = element_type(zone->element);
    shape_t shape;
    /* A positive lower bound could need a negative displacement. */
    while ((shape = shape_make(dice, count, room, roll(dice, DEPTH + 1), type)).low > 0)
        shape_free(&shape);
    unsigned char *memory = model_zone(model, target, index), *data = allocate(count * size);
    for (int i = 0; i < count; i++)
        memcpy(data + i * size, memory + (shape.places[i] - shape.low) * size, size);
    int offset = (shape.places[roll(dice, count)] - shape.low) * size;
    unsigned char *element = memcpy(allocate(size), memory + offset, size);
    bool gets = one_in(dice, 2);

    epoch_choose(w, one_in(dice, 2) ? EPOCH_FENCE : EPOCH_LOCK_ALL);
    epoch_open(w, target);
    if (w->rank == first)
        plant_first(w, data, target, zone->starts[target] - shape.low * size, &shape, type);
    if (w->rank == second)
        plant_second(w, gets, element, target, zone->starts[target] + offset, type);
    epoch_close(w, target);
    model_compare(model);
    shape_free(&shape);
    free(data);
    free(element);
}
