#include "data/apply.h"

const oriel_kernels_t *oriel_kernels = &oriel_kernels_baseline;

const uint8_t oriel_type_sizes[ORIEL_TYPE_COUNT] = {
    [ORIEL_TYPE_INT8] = 1,
    [ORIEL_TYPE_INT16] = 2,
    [ORIEL_TYPE_INT32] = 4,
    [ORIEL_TYPE_INT64] = 8,
    [ORIEL_TYPE_INT128] = 16,
    [ORIEL_TYPE_UINT8] = 1,
    [ORIEL_TYPE_UINT16] = 2,
    [ORIEL_TYPE_UINT32] = 4,
    [ORIEL_TYPE_UINT64] = 8,
    [ORIEL_TYPE_FLOAT] = 4,
    [ORIEL_TYPE_DOUBLE] = 8,
    [ORIEL_TYPE_LONG_DOUBLE] = sizeof(long double),
    [ORIEL_TYPE_FLOAT128] = 16,
    [ORIEL_TYPE_FLOAT_COMPLEX] = 8,
    [ORIEL_TYPE_DOUBLE_COMPLEX] = 16,
    [ORIEL_TYPE_LONG_DOUBLE_COMPLEX] = 2 * sizeof(long double),
    [ORIEL_TYPE_FLOAT128_COMPLEX] = 32,
    [ORIEL_TYPE_SHORT_INT] = 8,
    [ORIEL_TYPE_INT_INT] = 8,
    [ORIEL_TYPE_LONG_INT] = sizeof(long) + sizeof(int),
    [ORIEL_TYPE_FLOAT_INT] = 8,
    [ORIEL_TYPE_DOUBLE_INT] = 12,
    [ORIEL_TYPE_LONG_DOUBLE_INT] = sizeof(long double) + sizeof(int),
    [ORIEL_TYPE_FLOAT_FLOAT] = 8,
    [ORIEL_TYPE_DOUBLE_DOUBLE] = 16,
};

void oriel_kernels_select(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        oriel_kernels = &oriel_kernels_avx2;
    oriel_kernels_avoid_aliasing = !__builtin_cpu_is("intel");
#endif
}

void oriel_acc_lock_wait(oriel_acc_lock_t *lock)
{
    unsigned attempts = 0;
    do
        oriel_back_off(&attempts);
    while (oriel_load_relaxed(&lock->held) != 0 || !oriel_acc_lock_try(lock));
}

static oriel_acc_lock_t *lock_block(oriel_memory_t memory, int64_t offset)
{
    oriel_acc_lock_t *lock = oriel_acc_lock_of(memory.acc_locks, offset);
    if (ORIEL_UNLIKELY(!oriel_acc_lock_try(lock)))
        oriel_acc_lock_wait(lock);
    return lock;
}

static char *byte_of(const oriel_vector_t *vector, int64_t row, int64_t column)
{
    return oriel_pointer(vector->start + row * vector->stride + column);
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
        oriel_acc_lock_t *lock = lock_block(memory, offset);
        if (result != NULL)
            fetch(byte_of(result, row, column), result->stride, window, target->stride, length,
                  rows);
        if (origin != NULL)
            reduce(window, target->stride, byte_of(origin, row, column), origin->stride, length,
                   rows);
        oriel_acc_lock_release(lock);

        column += length;
        if (column == target->length) {
            column = 0;
            row += rows;
        }
    }
}

void oriel_apply_swap(oriel_memory_t memory, int64_t offset, int64_t width, const void *value,
                      const void *expected, void *result)
{
    char old[16], *window = oriel_pointer(memory.base + offset);
    oriel_acc_lock_t *lock = lock_block(memory, offset);
    oriel_copy(old, window, width);
    if (memcmp(old, expected, (size_t)width) == 0)
        oriel_copy(window, value, width);
    oriel_acc_lock_release(lock);
    oriel_copy(result, old, width);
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
        oriel_apply_swap(memory, offset, access->bytes, access->origin.address, access->compare,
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
    else if (!is_contiguous || access->bytes != 8 ||
             !oriel_apply_word(window, oriel_acc_lock_of(memory.acc_locks, offset), action, access,
                               8))
        apply_any(memory, offset, action, access);
}
