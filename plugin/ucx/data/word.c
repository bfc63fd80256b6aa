#include "data/word.h"

#include <string.h>

enum { ELEMENT_MAX = 32 };

/* What an operation does to a word's bits. */
typedef enum change { ADD, ADD_FLOATING, AND, OR, XOR, REPLACE, KEEP, SWAP } change_t;

/* A word's bits are kept in the low end of a uint64_t. */
ORIEL_INLINE uint64_t read_bits(const void *from, int64_t width)
{
    uint64_t wide;
    uint32_t narrow;
    memcpy(width == 8 ? (void *)&wide : (void *)&narrow, from, width == 8 ? 8 : 4);
    return width == 8 ? wide : narrow;
}

ORIEL_INLINE void write_bits(void *to, uint64_t bits, int64_t width)
{
    uint32_t narrow = (uint32_t)bits;
    memcpy(to, width == 8 ? (void *)&bits : (void *)&narrow, width == 8 ? 8 : 4);
}

ORIEL_INLINE uint64_t add_floating(uint64_t old, uint64_t value, int64_t width)
{
    union {
        uint64_t bits;
        double number;
    } wide[2] = {{old}, {value}};
    union {
        uint32_t bits;
        float number;
    } narrow[2] = {{(uint32_t)old}, {(uint32_t)value}};
    if (width == 8)
        wide[0].number += wide[1].number;
    else
        narrow[0].number += narrow[1].number;
    return width == 8 ? wide[0].bits : narrow[0].bits;
}

/* For the holder of the lock, where no listed word overlaps this one. Gives the old bits. */
ORIEL_INLINE uint64_t change_plainly(change_t change, int64_t width, char *word, const void *origin,
                                     const void *compare)
{
    uint64_t old = read_bits(word, width);
    if (change == KEEP || (change == SWAP && old != read_bits(compare, width)))
        return old;
    uint64_t value = read_bits(origin, width);
    write_bits(word,
               change == ADD            ? old + value
               : change == ADD_FLOATING ? add_floating(old, value, width)
               : change == AND          ? old & value
               : change == OR           ? old | value
               : change == XOR          ? old ^ value
                                        : value,
               width);
    return old;
}

#define ATOMIC(call, word, width, value)                                                           \
    ((width) == 8 ? call((_Atomic(uint64_t) *)(word), value)                                       \
                  : call((_Atomic(uint32_t) *)(word), (uint32_t)(value)))

ORIEL_INLINE uint64_t load_atomically(void *word, int64_t width)
{
    return width == 8 ? atomic_load((_Atomic(uint64_t) *)word)
                      : atomic_load((_Atomic(uint32_t) *)word);
}

/* Gives the old bits, which equal `expected` if it has swapped. */
ORIEL_INLINE uint64_t swap_atomically(void *word, int64_t width, uint64_t value, uint64_t expected)
{
    uint32_t narrow = (uint32_t)expected;
    if (width == 8)
        atomic_compare_exchange_strong((_Atomic(uint64_t) *)word, &expected, value);
    else
        atomic_compare_exchange_strong((_Atomic(uint32_t) *)word, &narrow, (uint32_t)value);
    return width == 8 ? expected : narrow;
}

/* For a listed word. Gives the old bits. */
ORIEL_INLINE uint64_t change_atomically(change_t change, int64_t width, void *word,
                                        const void *origin, const void *compare)
{
    uint64_t value = change == KEEP ? 0 : read_bits(origin, width);
    switch (change) {
    case ADD:
        return ATOMIC(atomic_fetch_add, word, width, value);
    case AND:
        return ATOMIC(atomic_fetch_and, word, width, value);
    case OR:
        return ATOMIC(atomic_fetch_or, word, width, value);
    case XOR:
        return ATOMIC(atomic_fetch_xor, word, width, value);
    case REPLACE:
        return ATOMIC(atomic_exchange, word, width, value);
    case SWAP:
        return swap_atomically(word, width, value, read_bits(compare, width));
    default:
        break;
    }
    uint64_t old = load_atomically(word, width), seen;
    while (change == ADD_FLOATING &&
           (seen = swap_atomically(word, width, add_floating(old, value, width), old)) != old)
        old = seen;
    return old;
}

/* An operation on one element of any type. A compare-and-swap is a replacement that has `compare`.
 */
typedef struct element {
    oriel_op_t op;
    oriel_type_t type;
    int64_t base, offset;
    const void *origin, *compare;
    void *result;
} element_t;

static void compute(const element_t *element, const char *old, char *new)
{
    size_t size = oriel_type_sizes[element->type];
    memcpy(new, old, size);
    if (element->op != ORIEL_OP_NO_OP &&
        (element->compare == NULL || memcmp(old, element->compare, size) == 0))
        oriel_kernels->reduce[element->type][element->op](new, 0, element->origin, 0, (int64_t)size,
                                                          1);
}

/* The bytes of an element, with room on both sides for a word that sticks out of it. */
typedef struct image {
    char bytes[8 + ELEMENT_MAX + 8];
} image_t;

static char *image_at(image_t *image, const element_t *element, int64_t offset)
{
    return &image->bytes[8 + offset - element->offset];
}

/* Computes the element from the word's present bits, until they are still there to be replaced. */
static void commit_word(const element_t *element, oriel_word_t word, image_t *old, image_t *new)
{
    char *address = oriel_pointer(element->base + word.start);
    int64_t width = word.end - word.start;
    uint64_t seen, wanted;
    do {
        seen = load_atomically(address, width);
        write_bits(image_at(old, element, word.start), seen, width);
        write_bits(image_at(new, element, word.start), seen, width);
        compute(element, image_at(old, element, element->offset),
                image_at(new, element, element->offset));
        wanted = read_bits(image_at(new, element, word.start), width);
    } while (wanted != seen && swap_atomically(address, width, wanted, seen) != seen);
}

/* For the holder of the lock. Listed words may overlap the element in any way, so it is computed
 * on a copy. Each word's part goes back by compare-and-swap, and the rest by plain stores of the
 * bytes that have changed, which leaves the padding of a pair alone. */
static void update_element(oriel_acc_lock_t *lock, const element_t *element)
{
    int64_t start = element->offset, end = start + oriel_type_sizes[element->type];
    char *window = oriel_pointer(element->base + start);
    image_t old_image = {0}, new_image = {0};
    char *old = image_at(&old_image, element, start), *new = image_at(&new_image, element, start);
    bool is_plain[ELEMENT_MAX] = {false};
    oriel_word_t word;
    for (int64_t at = start; at < end; at = word.end) {
        word = oriel_acc_lock_next_word(lock, at);
        for (int64_t i = at - start; i < oriel_min(word.start, end) - start; i++) {
            is_plain[i] = true;
            old[i] = window[i];
        }
        int64_t width = word.end - word.start;
        if (word.start < end)
            write_bits(image_at(&old_image, element, word.start),
                       load_atomically(oriel_pointer(element->base + word.start), width), width);
    }
    compute(element, old, new);
    for (int64_t at = start; (word = oriel_acc_lock_next_word(lock, at)).start < end; at = word.end)
        commit_word(element, word, &old_image, &new_image);
    for (int64_t i = 0; i < end - start; i++)
        if (is_plain[i] && new[i] != old[i])
            window[i] = new[i];
    if (element->result != NULL)
        memcpy(element->result, old, (size_t)(end - start));
}

#define PARAMETERS                                                                                 \
    const void *origin, void *result, const void *compare, char *address, int64_t offset,          \
        void *acc_locks
#define ARGUMENTS origin, result, compare, address, offset, acc_locks

/* Updates a listed word, or any other if its lock is free and has no words. Otherwise does nothing,
 * and says so. */
ORIEL_INLINE bool update_at_once(change_t change, int64_t width, PARAMETERS)
{
    oriel_acc_lock_t *lock = oriel_acc_lock_of(acc_locks, offset);
    uint64_t old;
    if (oriel_load_relaxed(&lock->words[0]) != 0) {
        if (!oriel_acc_lock_lists(lock, offset, width))
            return false;
        old = change_atomically(change, width, address, origin, compare);
    } else {
        if (ORIEL_UNLIKELY(!oriel_acc_lock_try(lock)))
            return false;
        if (oriel_acc_lock_has_words(lock)) {
            oriel_acc_lock_release(lock);
            return false;
        }
        old = change_plainly(change, width, address, origin, compare);
        oriel_acc_lock_release(lock);
    }
    if (result != NULL)
        write_bits(result, old, width);
    return true;
}

static void update_under_lock(change_t change, const element_t *element,
                              oriel_acc_locks_t *acc_locks)
{
    int64_t offset = element->offset, width = oriel_type_sizes[element->type];
    oriel_acc_lock_t *lock = oriel_acc_lock_of(acc_locks, offset);
    char *address = oriel_pointer(element->base + offset);
    if (!oriel_acc_lock_try(lock)) {
        oriel_acc_lock_wait(lock);
        if ((oriel_address(address) & (width - 1)) == 0)
            oriel_acc_lock_vote(lock, offset, width);
    }
    oriel_word_t word = oriel_acc_lock_next_word(lock, offset);
    bool is_listed = word.start == offset && word.end == offset + width;
    if (!is_listed && word.start < offset + width) {
        update_element(lock, element);
    } else {
        const void *origin = element->origin, *compare = element->compare;
        uint64_t old = is_listed ? change_atomically(change, width, address, origin, compare)
                                 : change_plainly(change, width, address, origin, compare);
        if (element->result != NULL)
            write_bits(element->result, old, width);
    }
    oriel_acc_lock_release(lock);
}

/* The slow half has the same signature, so the fast half leaves by a jump and needs no frame. */
#define DEFINE_UPDATE(name, change, op, type, width)                                               \
    static ORIEL_OUT_OF_LINE int name##_slowly(PARAMETERS)                                         \
    {                                                                                              \
        int64_t base = oriel_address(address) - offset;                                            \
        update_under_lock(change, &(element_t){op, type, base, offset, origin, compare, result},   \
                          acc_locks);                                                              \
        return 0;                                                                                  \
    }                                                                                              \
    static int name(PARAMETERS)                                                                    \
    {                                                                                              \
        compare = (change) == SWAP ? compare : NULL; /* as element_t needs it */                   \
        return update_at_once(change, width, ARGUMENTS) ? 0 : name##_slowly(ARGUMENTS);            \
    }

#define DEFINE_UPDATES(bits, integer, floating)                                                    \
    DEFINE_UPDATE(add_##bits, ADD, ORIEL_OP_SUM, integer, (bits) / 8)                              \
    DEFINE_UPDATE(add_floating_##bits, ADD_FLOATING, ORIEL_OP_SUM, floating, (bits) / 8)           \
    DEFINE_UPDATE(and_##bits, AND, ORIEL_OP_BAND, integer, (bits) / 8)                             \
    DEFINE_UPDATE(or_##bits, OR, ORIEL_OP_BOR, integer, (bits) / 8)                                \
    DEFINE_UPDATE(xor_##bits, XOR, ORIEL_OP_BXOR, integer, (bits) / 8)                             \
    DEFINE_UPDATE(replace_##bits, REPLACE, ORIEL_OP_REPLACE, integer, (bits) / 8)                  \
    DEFINE_UPDATE(keep_##bits, KEEP, ORIEL_OP_NO_OP, integer, (bits) / 8)                          \
    DEFINE_UPDATE(swap_##bits, SWAP, ORIEL_OP_REPLACE, integer, (bits) / 8)

DEFINE_UPDATES(32, ORIEL_TYPE_UINT32, ORIEL_TYPE_FLOAT)
DEFINE_UPDATES(64, ORIEL_TYPE_UINT64, ORIEL_TYPE_DOUBLE)

#define ON_ANY(bits) [ORIEL_OP_REPLACE] = replace_##bits, [ORIEL_OP_NO_OP] = keep_##bits
#define ON_FLOATING(bits) [ORIEL_OP_SUM] = add_floating_##bits, ON_ANY(bits)
#define ON_INTEGERS(bits)                                                                          \
    [ORIEL_OP_SUM] = add_##bits, [ORIEL_OP_BAND] = and_##bits, [ORIEL_OP_BOR] = or_##bits,         \
    [ORIEL_OP_BXOR] = xor_##bits, [ORIEL_VIEW_SWAP] = swap_##bits, ON_ANY(bits)

const oriel_view_updates_t oriel_word_updates = {{
    [ORIEL_TYPE_INT32] = {ON_INTEGERS(32)},
    [ORIEL_TYPE_UINT32] = {ON_INTEGERS(32)},
    [ORIEL_TYPE_INT64] = {ON_INTEGERS(64)},
    [ORIEL_TYPE_UINT64] = {ON_INTEGERS(64)},
    [ORIEL_TYPE_FLOAT] = {ON_FLOATING(32)},
    [ORIEL_TYPE_DOUBLE] = {ON_FLOATING(64)},
}};

void oriel_word_swap(oriel_memory_t memory, int64_t offset, oriel_type_t type, const void *value,
                     const void *expected, void *result)
{
    oriel_view_update_fn *swap = oriel_word_updates.of[type][ORIEL_VIEW_SWAP];
    char old[ELEMENT_MAX], *address = oriel_pointer(memory.base + offset);
    if (swap != NULL) {
        swap(value, result, expected, address, offset, memory.acc_locks);
        return;
    }
    size_t size = oriel_type_sizes[type];
    oriel_acc_lock_t *lock = oriel_acc_lock_take(memory.acc_locks, offset);
    if (oriel_acc_lock_has_words(lock)) {
        update_element(
            lock, &(element_t){ORIEL_OP_REPLACE, type, memory.base, offset, value, expected, old});
    } else {
        memcpy(old, address, size);
        if (memcmp(old, expected, size) == 0)
            memcpy(address, value, size);
    }
    oriel_acc_lock_release(lock);
    memcpy(result, old, size);
}

static char *byte_of(const oriel_vector_t *vector, int64_t row, int64_t column)
{
    return vector == NULL ? NULL : oriel_pointer(vector->start + row * vector->stride + column);
}

/* How many rows, from `row` on, end before `limit`. That one does. */
static int64_t rows_before(const oriel_vector_t *target, int64_t row, int64_t limit)
{
    int64_t room = limit - (target->start + row * target->stride + target->length);
    int64_t left = target->rows - row;
    return target->stride <= 0                   ? 1
           : room >= (left - 1) * target->stride ? left
                                                 : room / target->stride + 1;
}

void oriel_accumulate_around_words(oriel_memory_t memory, oriel_acc_lock_t *lock, oriel_op_t op,
                                   oriel_type_t type, const oriel_vector_t *target,
                                   const oriel_vector_t *origin, const oriel_vector_t *result)
{
    int64_t size = oriel_type_sizes[type], row = 0, column = 0;
    while (row < target->rows) {
        int64_t offset = target->start + row * target->stride + column;
        int64_t length = target->length - column, rows = 1;
        char *window = oriel_pointer(memory.base + offset);
        char *from = byte_of(origin, row, column), *to = byte_of(result, row, column);
        oriel_word_t word = oriel_acc_lock_next_word(lock, offset);
        if (word.start < offset + size) {
            /* The word's own instruction cannot fail, however many ranks are at it. */
            length = size;
            if (word.start != offset || word.end != offset + size ||
                !oriel_word_accumulate(memory, offset, size, op, type, from, to))
                update_element(lock, &(element_t){op, type, memory.base, offset, from, NULL, to});
        } else {
            if (word.start < offset + length)
                /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every type has a size */
                length = (word.start - offset) / size * size;
            else if (column == 0)
                rows = rows_before(target, row, word.start);
            if (result != NULL)
                oriel_kernels->reduce[type][ORIEL_OP_REPLACE](to, result->stride, window,
                                                              target->stride, length, rows);
            if (origin != NULL)
                oriel_kernels->reduce[type][op](window, target->stride, from, origin->stride,
                                                length, rows);
        }
        column += length;
        if (column == target->length) {
            column = 0;
            row += rows;
        }
    }
}
