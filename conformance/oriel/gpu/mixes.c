/* One operation may span several allocations and kinds of memory, on either side. */
#include "promises.h"

#include <stdlib.h>

/* A multiple of the mock's granule, so that allocations of this size adjoin. */
enum { PART = 2048, PARTS = GPU_MEMORIES, BYTES = PARTS * PART };

/* BYTES bytes, in one part of each kind of memory. */
typedef struct scattered {
    int first; /* the kind of the first part */
    unsigned char *parts[PARTS];
} scattered_t;

static gpu_memory_t memory_of(const scattered_t *buffer, int part)
{
    return (buffer->first + part) % GPU_MEMORIES;
}

static scattered_t scatter(int first, uint64_t seed)
{
    unsigned char bytes[BYTES] = {0};
    scattered_t buffer = {.first = first};
    if (seed != 0)
        fill_pattern(bytes, BYTES, seed);
    for (int i = 0; i < PARTS; i++) {
        buffer.parts[i] = gpu_allocate(memory_of(&buffer, i), PART);
        gpu_copy(buffer.parts[i], bytes + i * PART, PART);
    }
    return buffer;
}

static bool scattered_holds(const scattered_t *buffer, uint64_t seed)
{
    unsigned char bytes[BYTES];
    for (int i = 0; i < PARTS; i++)
        gpu_copy(bytes + i * PART, buffer->parts[i], PART);
    return gpu_holds(bytes, BYTES, seed);
}

static void scattered_free(const scattered_t *buffer)
{
    for (int i = 0; i < PARTS; i++)
        gpu_free(memory_of(buffer, i), buffer->parts[i]);
}

/* The addresses of the parts at `rank`, as a type. Collective. */
static MPI_Datatype type_at(const window_t *w, const scattered_t *buffer, int rank)
{
    MPI_Aint places[PARTS], *all = allocate(w->size * sizeof *all);
    MPI_Datatype type;
    for (int i = 0; i < PARTS; i++) {
        gather_addresses(w->comm, buffer->parts[i], all);
        places[i] = all[rank];
    }
    free(all);
    MPI_Type_create_hindexed_block(PARTS, PART / CELL, places, MPI_UINT64_T, &type);
    MPI_Type_commit(&type);
    return type;
}

/* The origin and the result are at MPI_BOTTOM, and the target is five attached regions. */
static void move_scattered(window_t *w, routine_t routine, int rank, int turn)
{
    scattered_t sent = scatter(turn, 1), got = scatter(turn + 1, 0), regions = scatter(turn + 3, 2);
    operation_t call = operation_on_cell(w, rank, 0, MPI_BOTTOM);
    call.origin = MPI_BOTTOM;
    call.disp = 0;
    call.op = MPI_REPLACE;
    for (int i = 0; i < PARTS; i++)
        MPI_Win_attach(w->win, regions.parts[i], PART);
    call.type = type_at(w, &sent, w->rank);
    call.result_type = type_at(w, &got, w->rank);
    call.target_type = type_at(w, &regions, rank);
    epoch_open(w, rank);
    CHECK_OK(operation_start(routine, &call));
    epoch_close(w, rank);
    CHECK(scattered_holds(&regions, routine == GET ? 2 : 1));
    CHECK(scattered_holds(&got, routine == GET || routine == GET_ACCUMULATE ? 2 : 0));
    for (int i = 0; i < PARTS; i++)
        MPI_Win_detach(w->win, regions.parts[i]);
    MPI_Type_free(&call.type);
    MPI_Type_free(&call.result_type);
    MPI_Type_free(&call.target_type);
    scattered_free(&regions);
    scattered_free(&got);
    scattered_free(&sent);
}

static void types_span_every_kind(window_t *w)
{
    for (int turn = 0; turn < GPU_MEMORIES; turn++) {
        for (routine_t routine = PUT; routine <= GET_ACCUMULATE; routine++) {
            move_scattered(w, routine, w->rank, turn);
            move_scattered(w, routine, w->next, turn);
        }
    }
}

/* The driver refuses a copy that runs from one allocation into the next. */
static void access_crosses_into_the_next_allocation(window_t *w)
{
    unsigned char *second = gpu_pattern(GPU_DEVICE, PART, 0);
    unsigned char *sent = gpu_pattern(GPU_DEVICE, 2 * PART, 0), both[2 * PART];
    REQUIRE(second == w->base + PART);
    MPI_Win_attach(w->win, second, PART);
    for (int turn = 0; turn < 4; turn++) {
        operation_t call = operation_on_cell(w, turn % 2 == 0 ? w->rank : w->next, 0, NULL);
        call.origin = sent;
        call.count = call.target_count = 2 * PART / CELL;
        call.op = MPI_REPLACE;
        gpu_fill(sent, 2 * PART, 3 + turn);
        epoch_open(w, call.rank);
        CHECK_OK(operation_start(turn < 2 ? PUT : ACCUMULATE, &call));
        epoch_close(w, call.rank);
        gpu_copy(both, w->base, PART);
        gpu_copy(both + PART, second, PART);
        CHECK(gpu_holds(both, 2 * PART, 3 + turn));
    }
    MPI_Win_detach(w->win, second);
    gpu_free(GPU_DEVICE, sent);
    gpu_free(GPU_DEVICE, second);
}

void mix_promises(void)
{
    on_gpu_window(WINDOW_DYNAMIC_MALLOC, GPU_HOST, CELL, types_span_every_kind);
    on_gpu_window(WINDOW_DYNAMIC_MALLOC, GPU_DEVICE, PART, access_crosses_into_the_next_allocation);
}
