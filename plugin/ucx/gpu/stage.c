/* Updates a piece through the pinned stage: its bytes are copied there in packed order, the CPU
 * works on them, and they are copied back. The gaps of a piece may be read, but are never written,
 * since others may be writing them. */
#include "gpu/stage.h"

#include "data/pack.h"

typedef struct stage {
    const oriel_gpu_runtime_t *runtime;
    char *bytes;
    oriel_piece_t piece; /* at its addresses, with a stride that is not negative */
    bool is_reversed;    /* so its rows lie in the stage last first */
} stage_t;

/* One driver call for each run of a row, however many rows there are. */
static bool copy_columns(const stage_t *stage, bool reads)
{
    const oriel_piece_t *piece = &stage->piece;
    oriel_vector_t packed = {oriel_address(stage->bytes), 0, piece->vector.rows,
                             piece->vector.length};
    bool has_started = true;
    for (int64_t i = 0; has_started && i < oriel_max(piece->runs.count, 1); i++) {
        oriel_vector_t column =
            piece->runs.count > 0 ? oriel_piece_column(piece, i) : piece->vector;
        packed.length = column.length;
        has_started = stage->runtime->copy(reads ? &packed : &column, reads ? &column : &packed);
        packed.start += column.length;
    }
    return stage->runtime->wait() && has_started;
}

/* A piece that fits in the stage twice, gaps and all, is read in one call. */
static bool read_piece(const stage_t *stage)
{
    const oriel_vector_t *vector = &stage->piece.vector;
    oriel_vector_t hull = oriel_piece_hull(&stage->piece);
    int64_t bytes = vector->length * vector->rows;
    int64_t span = (hull.rows - 1) * hull.stride + hull.length;
    if (span == bytes || span > ORIEL_GPU_PIECE_MAX - bytes)
        return copy_columns(stage, true);
    int64_t copy = oriel_address(stage->bytes) + bytes;
    bool has_started = stage->runtime->copy(&(oriel_vector_t){copy, span, 1, 0},
                                            &(oriel_vector_t){vector->start, span, 1, 0});
    if (!stage->runtime->wait() || !has_started)
        return false;
    oriel_piece_gather(&stage->piece, copy - vector->start, ORIEL_TYPE_UINT8, stage->bytes);
    return true;
}

static bool update_in_stage(const stage_t *stage, const oriel_gpu_update_t *update)
{
    int64_t length = stage->piece.vector.length, rows = stage->piece.vector.rows;
    int64_t stride = stage->is_reversed ? -length : length;
    char *first = stage->bytes + (stage->is_reversed ? (rows - 1) * length : 0);
    oriel_kernel_fn *combine =
        update->origin != NULL ? oriel_kernels->reduce[update->type][update->op] : NULL;
    if ((update->result != NULL || combine != oriel_kernels->copy) && !read_piece(stage))
        return false;
    bool writes = combine != NULL &&
                  (update->compare == NULL || memcmp(first, update->compare, (size_t)length) == 0);
    if (update->result != NULL)
        oriel_kernels->reduce[update->type][ORIEL_OP_REPLACE](update->result, length, first, stride,
                                                              length, rows);
    if (writes)
        combine(first, stride, update->origin, length, length, rows);
    return !writes || copy_columns(stage, false);
}

/* The lock that entering takes is what makes an accumulate atomic. */
static bool update_on_gpu(const oriel_gpu_block_t *block, int64_t base, const oriel_piece_t *piece,
                          const oriel_gpu_update_t *update)
{
    stage_t stage = {.piece = *piece, .is_reversed = piece->vector.stride < 0};
    oriel_vector_t *vector = &stage.piece.vector;
    vector->start += base + (stage.is_reversed ? (vector->rows - 1) * vector->stride : 0);
    vector->stride = stage.is_reversed ? -vector->stride : vector->stride;
    if ((stage.runtime = oriel_gpu_enter(block, &stage.bytes)) == NULL)
        return false;
    bool is_done = update_in_stage(&stage, update);
    oriel_gpu_leave();
    return is_done;
}

static void update_on_host(oriel_memory_t memory, const oriel_piece_t *piece,
                           const oriel_gpu_update_t *update)
{
    if (update->compare != NULL) {
        oriel_word_swap(memory, piece->vector.start, update->type, update->origin, update->compare,
                        update->result);
    } else if (memory.acc_locks != NULL) {
        oriel_apply_piece(memory, update->op, update->type, piece, update->origin, update->result);
    } else if (update->result != NULL) {
        oriel_piece_gather(piece, memory.base, update->type, update->result);
    } else {
        oriel_piece_scatter(piece, memory.base, update->type, update->op, update->origin);
    }
}

static void advance(oriel_gpu_update_t *update, int64_t bytes)
{
    update->origin = update->origin != NULL ? update->origin + bytes : NULL;
    update->result = update->result != NULL ? update->result + bytes : NULL;
}

/* How many of a run's first bytes lie in one block, or are host memory. Attached regions may be
 * adjacent, so a run can lead from one kind to the other. 0 for a failure. */
static int64_t uniform_part(int64_t address, int64_t length, oriel_gpu_block_t *block)
{
    oriel_gpu_block_t last;
    if (!oriel_gpu_locate(address, block))
        return 0;
    if (block->end != 0)
        return oriel_min(length, block->end - address);
    while (oriel_gpu_locate(address + length - 1, &last)) {
        if (last.end == 0)
            return length;
        length = last.start - address;
    }
    return 0;
}

static bool update_run(oriel_memory_t memory, int64_t start, int64_t length,
                       oriel_gpu_update_t *update)
{
    for (int64_t part; length > 0; start += part, length -= part) {
        oriel_gpu_block_t block;
        if ((part = uniform_part(memory.base + start, length, &block)) == 0)
            return false;
        if (part % oriel_type_sizes[update->type] != 0)
            return oriel_gpu_fail("an element lies in two allocations");
        oriel_piece_t piece = {.vector = {start, part, 1, 0}};
        if (block.end == 0)
            update_on_host(memory, &piece, update);
        else if (!update_on_gpu(&block, memory.base, &piece, update))
            return false;
        advance(update, part);
    }
    return true;
}

bool oriel_gpu_update(oriel_memory_t memory, const oriel_piece_t *piece, oriel_gpu_update_t update)
{
    const oriel_vector_t *vector = &piece->vector;
    oriel_vector_t hull = oriel_piece_hull(piece);
    oriel_gpu_block_t block;
    int64_t low, high;
    if (vector->length * vector->rows > ORIEL_GPU_PIECE_MAX ||
        !oriel_vector_span(&hull, &low, &high))
        return oriel_gpu_fail("the piece is too long to be staged");
    if (!oriel_gpu_locate(memory.base + low, &block))
        return false;
    if (block.end != 0 && oriel_gpu_block_holds(&block, memory.base + low, memory.base + high))
        return update_on_gpu(&block, memory.base, piece, &update);
    for (int64_t row = 0; row < vector->rows; row++) {
        for (int64_t i = 0; i < oriel_max(piece->runs.count, 1); i++) {
            oriel_vector_t run = piece->runs.count > 0 ? oriel_piece_column(piece, i) : *vector;
            if (!update_run(memory, run.start + row * run.stride, run.length, &update))
                return false;
        }
    }
    return true;
}

bool oriel_gpu_update_next(oriel_memory_t memory, oriel_cursor_t *cursor, int64_t bytes,
                           bool may_be_on_gpu, oriel_gpu_update_t update)
{
    oriel_piece_t piece;
    for (int64_t taken;
         bytes > 0 && (taken = oriel_cursor_take_piece(cursor, bytes, INT64_MAX, &piece)) > 0;
         bytes -= taken) {
        if (!may_be_on_gpu)
            update_on_host(memory, &piece, &update);
        else if (!oriel_gpu_update(memory, &piece, update))
            return false;
        advance(&update, taken);
    }
    return true;
}
