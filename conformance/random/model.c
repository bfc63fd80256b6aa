#include "model.h"

#include <stdlib.h>
#include <string.h>

/* The last is long enough for a stack's bulk paths. */
static const int zone_bytes[ZONES] = {
    RECORD_CELLS * CELL, ACCOUNT_CELLS *CELL, CELL, 56, 256, 264, 1024, 4096, 5000, 20480, 160000};

MPI_Aint model_window_bytes(void)
{
    MPI_Aint bytes = 0;
    for (int i = 0; i < ZONES; i++)
        bytes += zone_bytes[i];
    return bytes;
}

model_t model_make(window_t *w, uint64_t seed)
{
    model_t model = {.w = w, .dice = {seed}, .memory = allocate(w->size * w->bytes)};
    for (int i = 0, offset = 0; i < ZONES; offset += zone_bytes[i++]) {
        zone_t *zone = &model.zones[i];
        zone->element = i < FIRST_FREE_ZONE ? UINT64 : roll(&model.dice, ELEMENTS);
        zone->bytes = zone_bytes[i];
        zone->offset = offset;
        zone->local = w->base + offset;
        zone->starts = allocate(w->size * sizeof *zone->starts);
        for (int rank = 0; rank < w->size; rank++)
            zone->starts[rank] = byte_at(w, rank, offset);
    }
    return model;
}

static void release_region(const zone_t *zone)
{
    if (zone->moved && zone->from_mpi)
        MPI_Free_mem(zone->local);
    else if (zone->moved)
        free(zone->local);
}

void model_free(model_t *model)
{
    MPI_Win_free(&model->w->win);
    for (int i = 0; i < ZONES; i++) {
        release_region(&model->zones[i]);
        free(model->zones[i].starts);
    }
    free(model->memory);
}

unsigned char *model_zone(const model_t *model, int rank, int zone)
{
    return model->memory + rank * model->w->bytes + model->zones[zone].offset;
}

void model_compare(const model_t *model)
{
    /* From the end, where a transfer that is still under way would show. */
    for (int i = ZONES - 1; i >= 0; i--) {
        const zone_t *zone = &model->zones[i];
        CHECK_BYTES(zone->local, model_zone(model, model->w->rank, i), zone->bytes);
    }
}

void model_move_zone(model_t *model)
{
    const window_t *w = model->w;
    int index = roll(&model->dice, ZONES);
    zone_t *zone = &model->zones[index];
    window_settle(w);
    if (zone->moved)
        MPI_Win_detach(w->win, zone->local);
    /* Freed first, so that the new region often gets the same address. */
    release_region(zone);
    zone->moved = true;
    zone->from_mpi = roll_bits(&model->dice) >> w->rank % 64 & 1;
    if (zone->from_mpi)
        MPI_Alloc_mem(zone->bytes, MPI_INFO_NULL, &zone->local);
    else
        zone->local = allocate(zone->bytes);
    memcpy(zone->local, model_zone(model, w->rank, index), zone->bytes);
    MPI_Win_attach(w->win, zone->local, zone->bytes);
    gather_addresses(w->comm, zone->local, zone->starts);
}
