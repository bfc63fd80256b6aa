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

/* The arguments below are types and statements, which take no parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* `statement` folds the element `*b` into `*a`. */
#define KERNEL(name, type, statement)                                                              \
    ORIEL_INLINE void name##_one(type *restrict a, const type *restrict b)                         \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    static void name(char *restrict to, int64_t to_stride, const char *restrict from,              \
                     int64_t from_stride, int64_t length, int64_t rows)                            \
    {                                                                                              \
        size_t count = (size_t)length / sizeof(type);                                              \
        for (int64_t row = 0; count == 1 && row < rows; row++)                                     \
            name##_one((type *)(to + row * to_stride), (const type *)(from + row * from_stride));  \
        for (int64_t row = 0; count > 1 && row < rows; row++) {                                    \
            type *a = (type *)(to + row * to_stride);                                              \
            const type *b = (const type *)(from + row * from_stride);                              \
            _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) name##_one(a + i, b + i);   \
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

#define ARITHMETIC_OPS(name)                                                                       \
    [ORIEL_OP_REPLACE] = copy, [ORIEL_OP_SUM] = sum_##name, [ORIEL_OP_PROD] = prod_##name
#define ORDERED_OPS(name) [ORIEL_OP_MAX] = max_##name, [ORIEL_OP_MIN] = min_##name
#define INTEGER_OPS(sign, bits)                                                                    \
    ARITHMETIC_OPS(u##bits),                                                                       \
        ORDERED_OPS(sign##bits), [ORIEL_OP_LAND] = land_u##bits, [ORIEL_OP_LOR] = lor_u##bits,     \
                                 [ORIEL_OP_LXOR] = lxor_u##bits, [ORIEL_OP_BAND] = band_u##bits,   \
                                 [ORIEL_OP_BOR] = bor_u##bits, [ORIEL_OP_BXOR] = bxor_u##bits
#define PAIR_OPS(name, replace)                                                                    \
    [ORIEL_OP_REPLACE] = (replace), [ORIEL_OP_MAXLOC] = maxloc_##name,                             \
    [ORIEL_OP_MINLOC] = minloc_##name

#ifdef ORIEL_KERNELS_AVX2
#define TABLE oriel_kernels_avx2
#define NAME "AVX2"
#else
#define TABLE oriel_kernels_baseline
#define NAME "baseline"
#endif

const oriel_kernels_t TABLE = {
    NAME,
    copy,
    {
        [ORIEL_TYPE_INT8] = {INTEGER_OPS(i, 8)},
        [ORIEL_TYPE_INT16] = {INTEGER_OPS(i, 16)},
        [ORIEL_TYPE_INT32] = {INTEGER_OPS(i, 32)},
        [ORIEL_TYPE_INT64] = {INTEGER_OPS(i, 64)},
        [ORIEL_TYPE_INT128] = {INTEGER_OPS(i, 128)},
        [ORIEL_TYPE_UINT8] = {INTEGER_OPS(u, 8)},
        [ORIEL_TYPE_UINT16] = {INTEGER_OPS(u, 16)},
        [ORIEL_TYPE_UINT32] = {INTEGER_OPS(u, 32)},
        [ORIEL_TYPE_UINT64] = {INTEGER_OPS(u, 64)},
        [ORIEL_TYPE_FLOAT] = {ARITHMETIC_OPS(f32), ORDERED_OPS(f32)},
        [ORIEL_TYPE_DOUBLE] = {ARITHMETIC_OPS(f64), ORDERED_OPS(f64)},
        [ORIEL_TYPE_LONG_DOUBLE] = {ARITHMETIC_OPS(extended), ORDERED_OPS(extended)},
        [ORIEL_TYPE_FLOAT128] = {ARITHMETIC_OPS(f128), ORDERED_OPS(f128)},
        [ORIEL_TYPE_FLOAT_COMPLEX] = {ARITHMETIC_OPS(c32)},
        [ORIEL_TYPE_DOUBLE_COMPLEX] = {ARITHMETIC_OPS(c64)},
        [ORIEL_TYPE_LONG_DOUBLE_COMPLEX] = {ARITHMETIC_OPS(extended_complex)},
        [ORIEL_TYPE_FLOAT128_COMPLEX] = {ARITHMETIC_OPS(c128)},
        [ORIEL_TYPE_SHORT_INT] = {PAIR_OPS(short_int, replace_short_int)},
        [ORIEL_TYPE_INT_INT] = {PAIR_OPS(int_int, copy)},
        [ORIEL_TYPE_LONG_INT] = {PAIR_OPS(long_int, copy)},
        [ORIEL_TYPE_FLOAT_INT] = {PAIR_OPS(float_int, copy)},
        [ORIEL_TYPE_DOUBLE_INT] = {PAIR_OPS(double_int, copy)},
        [ORIEL_TYPE_LONG_DOUBLE_INT] = {PAIR_OPS(extended_int, copy)},
        [ORIEL_TYPE_FLOAT_FLOAT] = {PAIR_OPS(float_float, copy)},
        [ORIEL_TYPE_DOUBLE_DOUBLE] = {PAIR_OPS(double_double, copy)},
    },
};
