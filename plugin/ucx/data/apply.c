#include "data/apply.h"

#include "data/pack.h"

enum {
    /* Sides of different shapes exchange their data through a buffer that stays in the cache. */
    STAGE_BYTES = 8192,
    /* An accumulate keeps its locks for at most this much data. */
    LOCKED_BYTES = 32 << 10
};

static char *byte_of(const oriel_vector_t *vector, int64_t row, int64_t column)
{
    return oriel_pointer(vector->start + row * vector->stride + column);
}

/* Sets `part` to start at that byte of `vector`, with its stride. NULL stays NULL. */
static const oriel_vector_t *part_of(const oriel_vector_t *vector, int64_t row, int64_t column,
                                     oriel_vector_t *part)
{
    if (vector == NULL)
        return NULL;
    *part = (oriel_vector_t){.start = oriel_address(byte_of(vector, row, column)),
                             .stride = vector->stride};
    return part;
}

void oriel_apply_vector(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                        const oriel_vector_t *target, const oriel_vector_t *origin,
                        const oriel_vector_t *result)
{
    oriel_kernel_fn *reduce = oriel_kernels->reduce[type][op];
    oriel_kernel_fn *fetch = oriel_kernels->reduce[type][ORIEL_OP_REPLACE];
    int64_t element = oriel_type_sizes[type], row = 0, column = 0;
    while (row < target->rows) {
        /* Take all the elements that start in this block: part of a row, or whole rows. */
        int64_t offset = target->start + row * target->stride + column;
        int64_t room = ORIEL_ACC_LOCK_BLOCK - (offset & (ORIEL_ACC_LOCK_BLOCK - 1));
        int64_t length = target->length - column, rows = 1;
        if (length - element >= room)
            length = (room + element - 1) / element * element;
        else if (column == 0 && target->stride > 0 && target->rows - row > 1)
            rows =
                oriel_min(target->rows - row, (room - 1 - length + element) / target->stride + 1);

        char *window = oriel_pointer(memory.base + offset);
        oriel_acc_lock_t *lock = oriel_acc_lock_take(memory.acc_locks, offset);
        if (oriel_acc_lock_has_words(lock)) {
            oriel_vector_t part = {offset, length, rows, target->stride}, from, to;
            oriel_accumulate_around_words(memory, lock, op, type, &part,
                                          part_of(origin, row, column, &from),
                                          part_of(result, row, column, &to));
        } else {
            if (result != NULL)
                fetch(byte_of(result, row, column), result->stride, window, target->stride, length,
                      rows);
            if (origin != NULL)
                reduce(window, target->stride, byte_of(origin, row, column), origin->stride, length,
                       rows);
        }
        oriel_acc_lock_release(lock);

        column += length;
        if (column == target->length) {
            column = 0;
            row += rows;
        }
    }
}

/* A set of locks has a bit for each. This is the set for the bytes of a vector and its gaps. */
static unsigned locks_of_span(oriel_acc_locks_t *acc_locks, const oriel_vector_t *vector)
{
    enum { LOCKS = 1 << ORIEL_ACC_LOCK_BITS };
    int64_t low, high;
    if (!oriel_vector_span(vector, &low, &high) ||
        high - low > (int64_t)LOCKS * ORIEL_ACC_LOCK_BLOCK)
        return (1U << LOCKS) - 1;
    unsigned set = 0;
    for (int64_t block = low / ORIEL_ACC_LOCK_BLOCK; block <= (high - 1) / ORIEL_ACC_LOCK_BLOCK;
         block++)
        set |=
            1U << (oriel_acc_lock_of(acc_locks, block * ORIEL_ACC_LOCK_BLOCK) - acc_locks->locks);
    return set;
}

/* A few runs that lie far apart should not take the locks of everything between them. */
static unsigned locks_of_piece(oriel_acc_locks_t *acc_locks, const oriel_piece_t *piece)
{
    enum { FEW_RUNS = 8 };
    oriel_vector_t hull = oriel_piece_hull(piece);
    if (piece->runs.count > FEW_RUNS || piece->width <= ORIEL_ACC_LOCK_BLOCK)
        return locks_of_span(acc_locks, &hull);
    unsigned set = 0;
    for (int64_t i = 0; i < piece->runs.count; i++) {
        oriel_vector_t column = oriel_piece_column(piece, i);
        set |= locks_of_span(acc_locks, &column);
    }
    return set;
}

/* Runs come in any order, so a lock for each would cost more than the arithmetic. This takes all
 * that they need at once, in ascending order. Does nothing if a lock-free word is in the way. */
static bool apply_runs(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                       const oriel_piece_t *target, const char *origin, char *result)
{
    oriel_vector_t hull = oriel_piece_hull(target);
    int64_t low, high;
    bool is_plain = oriel_vector_span(&hull, &low, &high);
    unsigned held = 0;
    for (unsigned set = locks_of_piece(memory.acc_locks, target); is_plain && set != 0;
         set &= set - 1) {
        oriel_acc_lock_t *lock = &memory.acc_locks->locks[__builtin_ctz(set)];
        if (ORIEL_UNLIKELY(!oriel_acc_lock_try(lock)))
            oriel_acc_lock_wait(lock);
        held |= set & -set;
        is_plain =
            !oriel_acc_lock_has_words(lock) || oriel_acc_lock_next_word(lock, low).start >= high;
    }
    if (is_plain && result != NULL)
        oriel_piece_gather(target, memory.base, type, result);
    if (is_plain && origin != NULL)
        oriel_piece_scatter(target, memory.base, type, op, origin);
    for (; held != 0; held &= held - 1)
        oriel_acc_lock_release(&memory.acc_locks->locks[__builtin_ctz(held)]);
    return is_plain;
}

/* `position` is where the vector's data lies in `origin` and `result`. */
static void apply_packed(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                         const oriel_vector_t *target, const char *origin, char *result,
                         int64_t position)
{
    oriel_vector_t from = {.start = oriel_address(origin) + position, .stride = target->length};
    oriel_vector_t to = {.start = oriel_address(result) + position, .stride = target->length};
    oriel_apply_vector(memory, op, type, target, origin != NULL ? &from : NULL,
                       result != NULL ? &to : NULL);
}

void oriel_apply_piece(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                       const oriel_piece_t *target, const char *origin, char *result)
{
    if (target->runs.count == 0) {
        apply_packed(memory, op, type, &target->vector, origin, result, 0);
        return;
    }
    if (apply_runs(memory, op, type, target, origin, result))
        return;
    for (int64_t row = 0, position = 0; row < target->vector.rows; row++) {
        for (int64_t i = 0; i < target->runs.count; i++) {
            oriel_vector_t column = oriel_piece_column(target, i);
            oriel_vector_t run = {column.start + row * column.stride, column.length, 1, 0};
            apply_packed(memory, op, type, &run, origin, result, position);
            position += run.length;
        }
    }
}

/* How many adjacent bytes come next in a cursor that has been peeked at. */
static int64_t adjacent_bytes(const oriel_cursor_t *cursor)
{
    return cursor->front.runs.count > 0 ? 0 : cursor->front.vector.length - cursor->used;
}

/* Takes `bytes` of them, and gives their address. */
static char *take_adjacent(oriel_cursor_t *cursor, int64_t bytes)
{
    oriel_piece_t piece;
    oriel_cursor_take_piece(cursor, bytes, 0, &piece);
    return oriel_pointer(piece.vector.start);
}

/* Whether cutting all sides to one shape makes a step that is worth its cost. */
static bool suits_vectors(const oriel_cursor_t *cursors, int count)
{
    enum { LONG_ROW = 512, MANY_ROWS = 16 };
    int64_t shortest = INT64_MAX;
    for (int i = 0; i < count; i++)
        shortest = oriel_min(shortest, adjacent_bytes(&cursors[i]));
    for (int i = 0; i < count && shortest > 0 && shortest < LONG_ROW; i++)
        if (cursors[i].front.vector.length != shortest &&
            adjacent_bytes(&cursors[i]) < MANY_ROWS * shortest)
            return false;
    return shortest > 0;
}

/* Whether the same piece with runs comes next in both, as when both sides have one datatype. */
static bool are_alike(const oriel_cursor_t *a, const oriel_cursor_t *b)
{
    const oriel_runs_t *runs = &a->front.runs, *other = &b->front.runs;
    if (runs->count == 0 || runs->count != other->count || runs->length != other->length ||
        a->used > 0 || b->used > 0 || a->front.vector.rows != b->front.vector.rows ||
        a->front.vector.stride != b->front.vector.stride)
        return false;
    size_t size = (size_t)runs->count * sizeof *runs->offsets;
    return (runs->offsets == other->offsets || memcmp(runs->offsets, other->offsets, size) == 0) &&
           (runs->length > 0 || runs->totals == other->totals ||
            memcmp(runs->totals + 1, other->totals + 1, size) == 0);
}

/* Copies some of the `left` bytes, and returns how many. Both cursors walk addresses. */
static ORIEL_OUT_OF_LINE int64_t copy_pieces(oriel_cursor_t *to, oriel_cursor_t *from, int64_t left)
{
    char stage[STAGE_BYTES];
    int64_t bytes = oriel_min(left, STAGE_BYTES);
    if (adjacent_bytes(to) >= bytes) {
        bytes = oriel_min(left, adjacent_bytes(to));
        oriel_pack(from, bytes, take_adjacent(to, bytes));
    } else if (adjacent_bytes(from) >= bytes) {
        bytes = oriel_min(left, adjacent_bytes(from));
        oriel_unpack(to, bytes, ORIEL_TYPE_UINT8, take_adjacent(from, bytes));
    } else if (left >= from->front.vector.length && are_alike(to, from)) {
        oriel_piece_t piece;
        oriel_cursor_take_piece(to, left, INT64_MAX, &piece);
        int64_t start = piece.vector.start;
        bytes = oriel_cursor_take_piece(from, left, INT64_MAX, &piece);
        oriel_piece_mirror(&piece, start);
    } else {
        oriel_pack(from, bytes, stage);
        oriel_unpack(to, bytes, ORIEL_TYPE_UINT8, stage);
    }
    return bytes;
}

/* The same for an accumulate. `origin` or `result` may be NULL. */
static ORIEL_OUT_OF_LINE int64_t accumulate_pieces(oriel_memory_t memory,
                                                   const oriel_access_t *access,
                                                   oriel_cursor_t *target, oriel_cursor_t *origin,
                                                   oriel_cursor_t *result, int64_t left)
{
    char origin_stage[STAGE_BYTES], result_stage[STAGE_BYTES], *from = NULL, *to = NULL;
    int64_t bytes = oriel_min(left, LOCKED_BYTES);
    bool stages_origin = origin != NULL && adjacent_bytes(origin) < bytes;
    bool stages_result = result != NULL && adjacent_bytes(result) < bytes;
    if (stages_origin || stages_result)
        bytes = oriel_min(bytes, STAGE_BYTES);
    if (bytes < left)
        bytes -= bytes % oriel_type_sizes[access->type];
    if (origin != NULL)
        from = stages_origin ? origin_stage : take_adjacent(origin, bytes);
    if (result != NULL)
        to = stages_result ? result_stage : take_adjacent(result, bytes);

    if (stages_origin)
        oriel_pack(origin, bytes, from);
    oriel_piece_t piece;
    for (int64_t done = 0, taken;
         done < bytes &&
         (taken = oriel_cursor_take_piece(target, bytes - done, INT64_MAX, &piece)) > 0;
         done += taken)
        oriel_apply_piece(memory, access->op, access->type, &piece,
                          from != NULL ? from + done : NULL, to != NULL ? to + done : NULL);
    if (stages_result)
        oriel_unpack(result, bytes, access->type, to);
    return bytes;
}

/* `vectors` holds the target's, then the origin's and the result's if the action has them. */
ORIEL_INLINE void apply_vectors(oriel_memory_t memory, oriel_action_t action,
                                const oriel_access_t *access, const oriel_vector_t *vectors,
                                int count)
{
    const oriel_vector_t *target = &vectors[0], *local = &vectors[1];
    char *window = oriel_pointer(memory.base + target->start);
    if (action == ORIEL_ACTION_PUT)
        oriel_kernels->copy(window, target->stride, oriel_pointer(local->start), local->stride,
                            target->length, target->rows);
    else if (action == ORIEL_ACTION_GET)
        oriel_kernels->copy(oriel_pointer(local->start), local->stride, window, target->stride,
                            target->length, target->rows);
    else
        oriel_apply_vector(memory, access->op, access->type, target,
                           access->op != ORIEL_OP_NO_OP ? local : NULL,
                           action == ORIEL_ACTION_FETCH ? &vectors[count - 1] : NULL);
}

/* `sides` and `vectors` are in that order too, and each vector starts at its side's base. */
static ORIEL_OUT_OF_LINE void apply_layouts(oriel_memory_t memory, oriel_action_t action,
                                            const oriel_access_t *access,
                                            const oriel_buffer_t *const *sides,
                                            oriel_vector_t *vectors, int count)
{
    if (action == ORIEL_ACTION_PUT || action == ORIEL_ACTION_GET) {
        vectors[0].start += memory.base;
        memory.base = 0;
    }
    oriel_cursor_t cursors[3], *target = &cursors[0], *local = &cursors[1];
    for (int i = 0; i < count; i++)
        oriel_cursor_open_pieces(&cursors[i], sides[i], vectors[i].start, access->bytes);
    for (int64_t left = access->bytes; left > 0;) {
        for (int i = 0; i < count; i++)
            if (oriel_cursor_peek(&cursors[i]) == NULL)
                return;
        if (suits_vectors(cursors, count)) {
            left -= oriel_cursor_take(cursors, count, left, vectors);
            apply_vectors(memory, action, access, vectors, count);
        } else if (action == ORIEL_ACTION_PUT) {
            left -= copy_pieces(target, local, left);
        } else if (action == ORIEL_ACTION_GET) {
            left -= copy_pieces(local, target, left);
        } else {
            left -= accumulate_pieces(
                memory, access, target, access->op != ORIEL_OP_NO_OP ? local : NULL,
                action == ORIEL_ACTION_FETCH ? &cursors[count - 1] : NULL, left);
        }
    }
}

static ORIEL_OUT_OF_LINE void apply_any(oriel_memory_t memory, int64_t offset,
                                        oriel_action_t action, const oriel_access_t *access)
{
    if (action == ORIEL_ACTION_SWAP) {
        oriel_word_swap(memory, offset, access->type, access->origin.address, access->compare,
                        access->result.address);
        return;
    }
    const oriel_buffer_t *sides[3] = {&access->target};
    int count = 1;
    if (oriel_action_sends(action, oriel_action_op(action, access)))
        sides[count++] = &access->origin;
    if (oriel_action_fetches(action))
        sides[count++] = &access->result;

    oriel_vector_t vectors[3] = {{offset, access->bytes, 1, 0}};
    for (int i = 1; i < count; i++)
        vectors[i] = (oriel_vector_t){oriel_address(sides[i]->address), access->bytes, 1, 0};
    if (oriel_access_is_contiguous(action, access))
        apply_vectors(memory, action, access, vectors, count);
    else
        apply_layouts(memory, action, access, sides, vectors, count);
}

void oriel_apply(oriel_memory_t memory, int64_t offset, oriel_action_t action,
                 const oriel_access_t *access)
{
    char *window = oriel_pointer(memory.base + offset);
    bool is_contiguous = oriel_access_is_contiguous(action, access);
    if (is_contiguous && action == ORIEL_ACTION_PUT)
        oriel_copy(window, access->origin.address, access->bytes);
    else if (is_contiguous && action == ORIEL_ACTION_GET)
        oriel_copy(access->result.address, window, access->bytes);
    else if (!is_contiguous || !oriel_apply_word(memory, offset, action, access))
        apply_any(memory, offset, action, access);
}
