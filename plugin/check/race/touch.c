#include "race/touch.h"

oriel_vector_t oriel_rows_normalize(oriel_vector_t rows)
{
    if (rows.rows > 1 && rows.stride < 0) {
        rows.start += (rows.rows - 1) * rows.stride;
        rows.stride = -rows.stride;
    }
    if (rows.rows > 1 && rows.stride > rows.length)
        return rows;
    int64_t length = oriel_rows_end(&rows) - rows.start;
    return (oriel_vector_t){rows.start, length, 1, length};
}

/* The first row that ends after `address`, which may be past the last. */
static int64_t row_from(const oriel_vector_t *rows, int64_t address)
{
    int64_t past_first = address - rows->start - rows->length;
    return past_first < 0 ? 0 : past_first / rows->stride + 1;
}

/* Finds two rows that overlap. With a `unit`, only rows whose starts differ by no multiple of it.
 */
static bool find_overlap(const oriel_vector_t *a, const oriel_vector_t *b, int64_t unit,
                         int64_t *low, int64_t *high)
{
    /* With equal strides the pattern repeats, so a few rows show all of it. */
    enum { ROWS_OF_A_PATTERN = 3 };
    int64_t first = row_from(a, b->start), end = oriel_rows_end(b);
    int64_t last = a->stride == b->stride ? oriel_min(a->rows, first + ROWS_OF_A_PATTERN) : a->rows;
    for (int64_t i = first; i < last && a->start + i * a->stride < end; i++) {
        int64_t start = a->start + i * a->stride, j = row_from(b, start);
        /* If two rows in turn are aligned with this one, so are all. */
        for (int64_t stop = oriel_min(b->rows, j + 2); j < stop; j++) {
            int64_t other = b->start + j * b->stride;
            if (other < start + a->length && (unit == 0 || (other - start) % unit != 0)) {
                *low = oriel_max(start, other);
                *high = oriel_min(start + a->length, other + b->length);
                return true;
            }
        }
    }
    return false;
}

static bool may_skip(const oriel_touch_t *load, const oriel_touch_t *other)
{
    return other->rows.length < load->sifted_bytes;
}

static bool polls_for(const oriel_touch_t *load, const oriel_touch_t *other)
{
    return load->is_poll && other->is_flag && other->fences == 0 && !other->awaits_wait;
}

bool oriel_touches_conflict(const oriel_touch_t *a, const oriel_touch_t *b, int64_t *low,
                            int64_t *high)
{
    bool is_one_operation = a->operation != 0 && a->operation == b->operation && a->rank == b->rank;
    if (!(a->writes || b->writes) || is_one_operation || may_skip(a, b) || may_skip(b, a) ||
        polls_for(a, b) || polls_for(b, a) ||
        (oriel_touch_is_programs(a) && oriel_touch_is_programs(b)) ||
        (a->role == ORIEL_ROLE_LOCK && !a->is_nocheck && !b->is_nocheck))
        return false;
    /* Accumulates are atomic with each other on elements of one type that coincide. */
    int64_t unit =
        a->type == b->type && a->type != ORIEL_TYPE_COUNT ? oriel_type_sizes[a->type] : 0;
    if (unit != 0 && (a->rows.start - b->rows.start) % unit == 0 && a->rows.stride % unit == 0 &&
        b->rows.stride % unit == 0)
        return false;
    return a->rows.rows <= b->rows.rows ? find_overlap(&a->rows, &b->rows, unit, low, high)
                                        : find_overlap(&b->rows, &a->rows, unit, low, high);
}
