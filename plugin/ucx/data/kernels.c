#include "data/kernels.h"

#include "base/util.h"

#include <string.h>

typedef char simd_t __attribute__((vector_size(32), aligned(1), may_alias));

enum { VECTOR = sizeof(simd_t), BURST = 4 * VECTOR };

#ifndef ORIEL_KERNELS_AVX2
bool oriel_kernels_avoid_aliasing;
#endif

ORIEL_INLINE void copy_burst(char *to, const char *from)
{
    const simd_t *source = (const simd_t *)from;
    simd_t a = source[0], b = source[1], c = source[2], d = source[3];
    simd_t *destination = (simd_t *)to;
    destination[0] = a, destination[1] = b, destination[2] = c, destination[3] = d;
}

/* When the destination lies just past the source modulo a page, each load looks as if it depended
 * on the last store, and on AMD the `rep movsb` in memcpy falls to a crawl. Going backwards avoids
 * that. On Intel it takes up to twice as long as memcpy, and so it does on AMD if the two are
 * aligned alike. */
static void copy_long(char *to, const char *from, int64_t length)
{
    enum { PAGE = 4096, ALIASED = 512, CACHED = 16 << 20 };
    uint64_t distance = (uint64_t)(oriel_address(to) - oriel_address(from)) % PAGE;
    if (!oriel_kernels_avoid_aliasing || length > CACHED || distance >= ALIASED ||
        distance % ORIEL_CACHE_LINE == 0) {
        memmove(to, from, (size_t)length);
        return;
    }
    copy_burst(to + length - BURST, from + length - BURST);
    length -= oriel_address(to + length) & (VECTOR - 1);
    for (; length > BURST; length -= BURST)
        copy_burst(to + length - BURST, from + length - BURST);
    copy_burst(to, from);
}

/* A constant `width` becomes plain loads and stores. Rows of up to twice that are copied as two
 * overlapping halves. */
ORIEL_INLINE void copy_narrow(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                              int64_t length, int64_t rows, int64_t width)
{
    if (length == width) {
#pragma GCC unroll 8
        for (int64_t row = 0; row < rows; row++)
            memcpy(to + row * to_stride, from + row * from_stride, (size_t)width);
        return;
    }
    for (int64_t row = 0, tail = length - width; row < rows; row++) {
        memcpy(to + row * to_stride, from + row * from_stride, (size_t)width);
        memcpy(to + row * to_stride + tail, from + row * from_stride + tail, (size_t)width);
    }
}

static void copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t length,
                 int64_t rows)
{
    enum { LONG = 2048 };
    if (length >= LONG) {
        for (int64_t row = 0; row < rows; row++)
            copy_long(to + row * to_stride, from + row * from_stride, length);
    } else if (length > 64) {
        for (int64_t row = 0; row < rows; row++)
            memmove(to + row * to_stride, from + row * from_stride, (size_t)length);
    } else if (length >= 32) {
        copy_narrow(to, to_stride, from, from_stride, length, rows, 32);
    } else if (length >= 16) {
        copy_narrow(to, to_stride, from, from_stride, length, rows, 16);
    } else if (length >= 8) {
        copy_narrow(to, to_stride, from, from_stride, length, rows, 8);
    } else if (length >= 4) {
        copy_narrow(to, to_stride, from, from_stride, length, rows, 4);
    } else if (length >= 2) {
        copy_narrow(to, to_stride, from, from_stride, length, rows, 2);
    } else {
        copy_narrow(to, to_stride, from, from_stride, 1, rows, 1);
    }
}

ORIEL_INLINE void copy_ends(char *to, const char *from, int64_t length, int64_t width)
{
    memcpy(to, from, (size_t)width);
    memcpy(to + length - width, from + length - width, (size_t)width);
}

ORIEL_INLINE void copy_run(char *to, const char *from, int64_t length)
{
    if (ORIEL_LIKELY(length >= 8 && length <= 32)) {
        /* Four words that may overlap cost less than a branch on lengths that vary. */
        int64_t inner = length > 16 ? 8 : 0;
        copy_ends(to, from, length, 8);
        copy_ends(to + inner, from + inner, length - 2 * inner, 8);
    } else if (length > 64) {
        memmove(to, from, (size_t)length);
    } else if (length > 32) {
        copy_ends(to, from, length, 32);
    } else if (length >= 4) {
        copy_ends(to, from, length, 4);
    } else {
        to[0] = from[0], to[length / 2] = from[length / 2], to[length - 1] = from[length - 1];
    }
}

/* Which sides of a copy are spread over runs. The bytes of any other are adjacent. */
enum { TO_RUNS = 1, FROM_RUNS = 2 };

/* Each run has `length` bytes, which is `width` or up to twice that. */
ORIEL_INLINE void copy_even_runs(char *to, const char *from, oriel_runs_t runs, unsigned sides,
                                 int64_t length, int64_t width)
{
#pragma GCC unroll 8
    for (int64_t i = 0; i < runs.count; i++) {
        int64_t spread = runs.offsets[i], packed = i * length;
        char *run_to = to + (sides & TO_RUNS ? spread : packed);
        const char *run_from = from + (sides & FROM_RUNS ? spread : packed);
        if (__builtin_constant_p(length))
            memcpy(run_to, run_from, (size_t)length);
        else
            copy_ends(run_to, run_from, length, width);
    }
}

ORIEL_INLINE void copy_runs(char *to, const char *from, oriel_runs_t runs, unsigned sides)
{
    if (runs.length == 8) {
        copy_even_runs(to, from, runs, sides, 8, 8);
    } else if (runs.length == 4) {
        copy_even_runs(to, from, runs, sides, 4, 4);
    } else if (runs.length == 16) {
        copy_even_runs(to, from, runs, sides, 16, 16);
    } else if (runs.length > 16 && runs.length <= 32) {
        copy_even_runs(to, from, runs, sides, runs.length, 16);
    } else if (runs.length > 0) {
        for (int64_t i = 0; i < runs.count; i++)
            copy_run(to + (sides & TO_RUNS ? runs.offsets[i] : i * runs.length),
                     from + (sides & FROM_RUNS ? runs.offsets[i] : i * runs.length), runs.length);
    } else {
        for (int64_t i = 0, packed = 0, first = runs.totals[0], end; i < runs.count;
             i++, packed = end) {
            end = runs.totals[i + 1] - first;
            copy_run(to + (sides & TO_RUNS ? runs.offsets[i] : packed),
                     from + (sides & FROM_RUNS ? runs.offsets[i] : packed), end - packed);
        }
    }
}

static void gather(char *to, const oriel_runs_t *runs, const char *from)
{
    copy_runs(to, from, *runs, FROM_RUNS);
}

static void scatter_copy(char *to, const oriel_runs_t *runs, const char *from)
{
    copy_runs(to, from, *runs, TO_RUNS);
}

static void mirror(char *to, const oriel_runs_t *runs, const char *from)
{
    copy_runs(to, from, *runs, TO_RUNS | FROM_RUNS);
}

/* The arguments below are types and statements, which take no parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* `statement` folds the element `*b` into `*a`. */
#define KERNEL(name, type, statement)                                                              \
    ORIEL_INLINE void name##_one(type *restrict a, const type *restrict b)                         \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    static ORIEL_OUT_OF_LINE void name(char *restrict to, int64_t to_stride,                       \
                                       const char *restrict from, int64_t from_stride,             \
                                       int64_t length, int64_t rows)                               \
    {                                                                                              \
        size_t count = (size_t)length / sizeof(type);                                              \
        for (int64_t row = 0; count == 1 && row < rows; row++)                                     \
            name##_one((type *)(to + row * to_stride), (const type *)(from + row * from_stride));  \
        for (int64_t row = 0; count > 1 && row < rows; row++) {                                    \
            type *a = (type *)(to + row * to_stride);                                              \
            const type *b = (const type *)(from + row * from_stride);                              \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) name##_one(a + i, b + i);   \
        }                                                                                          \
    }                                                                                              \
    SCATTER(name, type)

/* Runs of a few elements are not worth a call to the kernel. */
#define SCATTER(name, type)                                                                        \
    static void scatter_##name(char *to, const oriel_runs_t *table, const char *from)              \
    {                                                                                              \
        const oriel_runs_t runs = *table;                                                          \
        const type *b = (const type *)from;                                                        \
        for (int64_t i = 0; runs.length == sizeof(type) && i < runs.count; i++)                    \
            name##_one((type *)(to + runs.offsets[i]), b + i);                                     \
        for (int64_t i = 0; runs.length != sizeof(type) && i < runs.count; i++) {                  \
            type *a = (type *)(to + runs.offsets[i]);                                              \
            int64_t length = oriel_runs_length(&runs, i);                                          \
            size_t count = (size_t)length / sizeof(type);                                          \
            if (count > 4)                                                                         \
                name((char *)a, 0, (const char *)b, 0, length, 1);                                 \
            for (size_t j = 0; count <= 4 && j < count; j++)                                       \
                name##_one(a + j, b + j);                                                          \
            b += count;                                                                            \
        }                                                                                          \
    }

#define ELEMENT(name, type) typedef type name##_t __attribute__((aligned(1), may_alias));

#define ORDERED(name)                                                                              \
    KERNEL(max_##name, name##_t, *a = *b > *a ? *b : *a)                                           \
    KERNEL(min_##name, name##_t, *a = *b < *a ? *b : *a)

/* `wide` keeps narrow unsigned products out of signed arithmetic, where they would overflow. */
#define ARITHMETIC(name, wide)                                                                     \
    KERNEL(sum_##name, name##_t, *a += *b)                                                         \
    KERNEL(prod_##name, name##_t, *a = (wide)*a * *b)

/* Signed integers share all but their order with the unsigned ones. */
#define INTEGER(bits, signed_type, unsigned_type)                                                  \
    ELEMENT(i##bits, signed_type)                                                                  \
    ELEMENT(u##bits, unsigned_type)                                                                \
    ORDERED(i##bits)                                                                               \
    ARITHMETIC(u##bits, __typeof__((unsigned_type)0 + 0U))                                         \
    KERNEL(land_u##bits, u##bits##_t, *a = (*a != 0) & (*b != 0))                                  \
    KERNEL(lor_u##bits, u##bits##_t, *a = (*a | *b) != 0)                                          \
    KERNEL(lxor_u##bits, u##bits##_t, *a = (*a != 0) != (*b != 0))                                 \
    KERNEL(band_u##bits, u##bits##_t, *a &= *b)                                                    \
    KERNEL(bor_u##bits, u##bits##_t, *a |= *b)                                                     \
    KERNEL(bxor_u##bits, u##bits##_t, *a ^= *b)

#define REAL(name, type) ELEMENT(name, type) ORDERED(name) ARITHMETIC(name, type)
#define COMPLEX(name, type) ELEMENT(name, type) ARITHMETIC(name, type)

#define LOCATION(beats)                                                                            \
    if (b->value beats a->value || (b->value == a->value && b->index < a->index))                  \
    a->value = b->value, a->index = b->index

#define PAIR(name, value_type, index_type)                                                         \
    typedef struct __attribute__((packed, may_alias)) {                                            \
        value_type value;                                                                          \
        index_type index;                                                                          \
    } name##_t;                                                                                    \
    KERNEL(maxloc_##name, name##_t, LOCATION(>))                                                   \
    KERNEL(minloc_##name, name##_t, LOCATION(<))

/* NOLINTEND(bugprone-macro-parentheses) */

#if defined(__x86_64__)
typedef __float128 quad_real;
typedef _Complex float quad_complex __attribute__((mode(TC)));
#else
typedef long double quad_real;
typedef _Complex long double quad_complex;
#endif

INTEGER(8, int8_t, uint8_t)
INTEGER(16, int16_t, uint16_t)
INTEGER(32, int32_t, uint32_t)
INTEGER(64, int64_t, uint64_t)
INTEGER(128, __int128, unsigned __int128)
ORDERED(u8)
ORDERED(u16)
ORDERED(u32)
ORDERED(u64)
REAL(f32, float)
REAL(f64, double)
REAL(extended, long double)
REAL(f128, quad_real)
COMPLEX(c32, _Complex float)
COMPLEX(c64, _Complex double)
COMPLEX(extended_complex, _Complex long double)
COMPLEX(c128, quad_complex)
PAIR(int_int, int, int)
PAIR(long_int, long, int)
PAIR(float_int, float, int)
PAIR(double_int, double, int)
PAIR(extended_int, long double, int)
PAIR(float_float, float, float)
PAIR(double_double, double, double)

typedef struct __attribute__((packed, may_alias)) {
    short value, padding;
    int index;
} short_int_t;

KERNEL(maxloc_short_int, short_int_t, LOCATION(>))
KERNEL(minloc_short_int, short_int_t, LOCATION(<))
KERNEL(replace_short_int, short_int_t, (a->value = b->value, a->index = b->index))

/* The same list fills both tables. `prefix` is put before the name of each function. */
#define ARITHMETIC_OPS(prefix, name)                                                               \
    [ORIEL_OP_REPLACE] = prefix##copy, [ORIEL_OP_SUM] = prefix##sum_##name,                        \
    [ORIEL_OP_PROD] = prefix##prod_##name
#define ORDERED_OPS(prefix, name)                                                                  \
    [ORIEL_OP_MAX] = prefix##max_##name, [ORIEL_OP_MIN] = prefix##min_##name
#define LOGICAL_OPS(prefix, name)                                                                  \
    [ORIEL_OP_LAND] = prefix##land_##name, [ORIEL_OP_LOR] = prefix##lor_##name,                    \
    [ORIEL_OP_LXOR] = prefix##lxor_##name, [ORIEL_OP_BAND] = prefix##band_##name,                  \
    [ORIEL_OP_BOR] = prefix##bor_##name, [ORIEL_OP_BXOR] = prefix##bxor_##name
#define INTEGER_OPS(prefix, sign, bits)                                                            \
    ARITHMETIC_OPS(prefix, u##bits), ORDERED_OPS(prefix, sign##bits), LOGICAL_OPS(prefix, u##bits)
#define PAIR_OPS(prefix, name, replace)                                                            \
    [ORIEL_OP_REPLACE] = prefix##replace, [ORIEL_OP_MAXLOC] = prefix##maxloc_##name,               \
    [ORIEL_OP_MINLOC] = prefix##minloc_##name
/* clang-format off */
#define EVERY_TYPE(prefix) { \
    [ORIEL_TYPE_INT8] = {INTEGER_OPS(prefix, i, 8)}, \
    [ORIEL_TYPE_INT16] = {INTEGER_OPS(prefix, i, 16)}, \
    [ORIEL_TYPE_INT32] = {INTEGER_OPS(prefix, i, 32)}, \
    [ORIEL_TYPE_INT64] = {INTEGER_OPS(prefix, i, 64)}, \
    [ORIEL_TYPE_INT128] = {INTEGER_OPS(prefix, i, 128)}, \
    [ORIEL_TYPE_UINT8] = {INTEGER_OPS(prefix, u, 8)}, \
    [ORIEL_TYPE_UINT16] = {INTEGER_OPS(prefix, u, 16)}, \
    [ORIEL_TYPE_UINT32] = {INTEGER_OPS(prefix, u, 32)}, \
    [ORIEL_TYPE_UINT64] = {INTEGER_OPS(prefix, u, 64)}, \
    [ORIEL_TYPE_FLOAT] = {ARITHMETIC_OPS(prefix, f32), ORDERED_OPS(prefix, f32)}, \
    [ORIEL_TYPE_DOUBLE] = {ARITHMETIC_OPS(prefix, f64), ORDERED_OPS(prefix, f64)}, \
    [ORIEL_TYPE_LONG_DOUBLE] = {ARITHMETIC_OPS(prefix, extended), ORDERED_OPS(prefix, extended)}, \
    [ORIEL_TYPE_FLOAT128] = {ARITHMETIC_OPS(prefix, f128), ORDERED_OPS(prefix, f128)}, \
    [ORIEL_TYPE_FLOAT_COMPLEX] = {ARITHMETIC_OPS(prefix, c32)}, \
    [ORIEL_TYPE_DOUBLE_COMPLEX] = {ARITHMETIC_OPS(prefix, c64)}, \
    [ORIEL_TYPE_LONG_DOUBLE_COMPLEX] = {ARITHMETIC_OPS(prefix, extended_complex)}, \
    [ORIEL_TYPE_FLOAT128_COMPLEX] = {ARITHMETIC_OPS(prefix, c128)}, \
    [ORIEL_TYPE_SHORT_INT] = {PAIR_OPS(prefix, short_int, replace_short_int)}, \
    [ORIEL_TYPE_INT_INT] = {PAIR_OPS(prefix, int_int, copy)}, \
    [ORIEL_TYPE_LONG_INT] = {PAIR_OPS(prefix, long_int, copy)}, \
    [ORIEL_TYPE_FLOAT_INT] = {PAIR_OPS(prefix, float_int, copy)}, \
    [ORIEL_TYPE_DOUBLE_INT] = {PAIR_OPS(prefix, double_int, copy)}, \
    [ORIEL_TYPE_LONG_DOUBLE_INT] = {PAIR_OPS(prefix, extended_int, copy)}, \
    [ORIEL_TYPE_FLOAT_FLOAT] = {PAIR_OPS(prefix, float_float, copy)}, \
    [ORIEL_TYPE_DOUBLE_DOUBLE] = {PAIR_OPS(prefix, double_double, copy)}, \
}
/* clang-format on */

#ifdef ORIEL_KERNELS_AVX2
#define TABLE oriel_kernels_avx2
#define NAME "AVX2"
#else
#define TABLE oriel_kernels_baseline
#define NAME "baseline"
#endif

const oriel_kernels_t TABLE = {NAME, copy, EVERY_TYPE(), EVERY_TYPE(scatter_), gather, mirror};
