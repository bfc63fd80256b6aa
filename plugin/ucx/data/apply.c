#include "data/apply.h"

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
    if (oriel_access_is_contiguous(action, access)) {
        apply_vectors(memory, action, access, vectors, count);
        return;
    }
    oriel_cursor_t cursors[3];
    for (int i = 0; i < count; i++)
        oriel_cursor_open(&cursors[i], sides[i], vectors[i].start, access->bytes);
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(cursors, count, left, vectors)) > 0; left -= taken)
        apply_vectors(memory, action, access, vectors, count);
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
