/* MPI-5.0 12.3.4, "Accumulate Functions", and 6.9.2, "Predefined Reduction Operations": each
 * operation works on each type that it is defined for, in all three accumulate routines. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

typedef enum family { SIGNED, UNSIGNED, ADDRESS, LOGICAL, BYTE, REAL, COMPLEX } family_t;
typedef enum op { SUM, PROD, MAX, MIN, LAND, LOR, LXOR, BAND, BOR, BXOR, REPLACE, NO_OP, OPS } op_t;

/* An operation's elements: a few each for fetch-and-op, a run for get-accumulate, and the rest,
 * long enough for vector code, for accumulate. */
enum {
    SINGLES = 6,
    FETCHED = 41,
    ELEMENTS = 300,
    MAX_SIZE = 32,
    BYTES = OPS * ELEMENTS * MAX_SIZE
};

typedef struct type {
    const char *name;
    MPI_Datatype handle;
    family_t family;
    int size;
} type_t;

/* A long double holds every 64-bit integer on x86-64 and AArch64, but does not wrap. */
typedef struct value {
    uint64_t bits;
    long double real, imaginary;
} value_t;

static bool is_defined(op_t op, family_t family)
{
    bool integer = family <= ADDRESS;
    if (op == SUM || op == PROD)
        return integer || family >= REAL;
    if (op == MAX || op == MIN)
        return integer || family == REAL;
    if (op <= LXOR)
        return family <= UNSIGNED || family == LOGICAL;
    return op > BXOR || integer || family == BYTE;
}

/* Signed values are too small to overflow. Unsigned ones use every bit, and wrap. */
static value_t sample(const type_t *type, int index, int side)
{
    int small = (index * (5 + 2 * side) + 3 * side) % 21 - 10;
    value_t value = {(uint64_t)small, small / 2.0L, type->family == COMPLEX ? index % 7 - side : 0};
    if (index % (3 + side) == 2)
        value.bits = 0;
    else if (type->family == LOGICAL)
        value.bits = 1;
    else if (type->family == UNSIGNED || type->family == BYTE)
        value.bits = (index + 1U) * (0x9e3779b97f4a7c15U + 0x3c6ef372fe94f82aU * side) >>
                     (64 - 8 * type->size);
    return value;
}

static value_t reduce(op_t op, family_t family, value_t a, value_t b)
{
    bool less = family == REAL       ? a.real < b.real
                : family == UNSIGNED ? a.bits < b.bits
                                     : (int64_t)a.bits < (int64_t)b.bits;
    const value_t results[OPS] = {
        [SUM] = {a.bits + b.bits, a.real + b.real, a.imaginary + b.imaginary},
        [PROD] = {a.bits * b.bits, a.real * b.real - a.imaginary * b.imaginary,
                  a.real * b.imaginary + a.imaginary * b.real},
        [MAX] = less ? b : a,
        [MIN] = less ? a : b,
        [LAND] = {.bits = a.bits && b.bits},
        [LOR] = {.bits = a.bits || b.bits},
        [LXOR] = {.bits = !a.bits != !b.bits},
        [BAND] = {.bits = a.bits & b.bits},
        [BOR] = {.bits = a.bits | b.bits},
        [BXOR] = {.bits = a.bits ^ b.bits},
        [REPLACE] = b,
        [NO_OP] = a,
    };
    return results[op];
}

static void store_real(void *at, int size, long double value)
{
    if (size == sizeof(float))
        *(float *)at = (float)value;
    else if (size == sizeof(double))
        *(double *)at = (double)value;
    else
        *(long double *)at = value;
}

static long double load_real(const void *at, int size)
{
    if (size == sizeof(float))
        return *(const float *)at;
    return size == sizeof(double) ? *(const double *)at : *(const long double *)at;
}

static void store(const type_t *type, unsigned char *at, value_t value)
{
    if (type->family == COMPLEX) {
        store_real(at, type->size / 2, value.real);
        store_real(at + type->size / 2, type->size / 2, value.imaginary);
    } else if (type->family == REAL) {
        store_real(at, type->size, value.real);
    } else {
        bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
        memcpy(at, (char *)&value.bits + (little_endian ? 0 : 8 - type->size), type->size);
    }
}

static void check_value(const type_t *type, const unsigned char *at, value_t wanted)
{
    int half = type->size / 2;
    if (type->family == COMPLEX) {
        CHECK(load_real(at, half) == wanted.real && load_real(at + half, half) == wanted.imaginary);
    } else if (type->family == REAL) {
        CHECK(load_real(at, type->size) == wanted.real);
    } else {
        unsigned char bytes[sizeof wanted.bits];
        store(type, bytes, wanted);
        CHECK_BYTES(at, bytes, type->size);
    }
}

static void start(window_t *w, const type_t *type, op_t op, const unsigned char *source,
                  unsigned char *old)
{
    const MPI_Op ops[OPS] = {MPI_SUM,  MPI_PROD, MPI_MAX, MPI_MIN,  MPI_LAND,    MPI_LOR,
                             MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
    const int run = FETCHED - SINGLES, rest = ELEMENTS - FETCHED;
    MPI_Datatype handle = type->handle;
    MPI_Aint at = op * ELEMENTS * type->size;
    for (int i = 0; i < SINGLES; i++, at += type->size)
        MPI_Fetch_and_op(source + at, old + at, handle, w->next, byte_at(w, w->next, at), ops[op],
                         w->win);
    MPI_Get_accumulate(source + at, run, handle, old + at, run, handle, w->next,
                       byte_at(w, w->next, at), run, handle, ops[op], w->win);
    at += run * type->size;
    if (op != NO_OP)
        MPI_Accumulate(source + at, rest, handle, w->next, byte_at(w, w->next, at), rest, handle,
                       ops[op], w->win);
}

static void reduce_type(window_t *w, const type_t *type)
{
    static const char *const names[OPS] = {"SUM",  "PROD", "MAX", "MIN",  "LAND",    "LOR",
                                           "LXOR", "BAND", "BOR", "BXOR", "REPLACE", "NO_OP"};
    unsigned char *source = allocate(BYTES), *old = allocate(BYTES);
    for (int i = 0; i < OPS * ELEMENTS; i++) {
        store(type, w->base + i * type->size, sample(type, i, 0));
        store(type, source + i * type->size, sample(type, i, 1));
    }
    epoch_open(w, w->next);
    for (op_t op = 0; op < OPS; op++) {
        if (is_defined(op, type->family))
            start(w, type, op, source, old);
    }
    epoch_close(w, w->next);
    for (op_t op = 0; op < OPS; op++) {
        check_case("MPI_%s on %s", names[op], type->name);
        for (unsigned i = op * ELEMENTS; is_defined(op, type->family) && i < (op + 1) * ELEMENTS;
             i++) {
            value_t before = sample(type, i, 0);
            check_value(type, w->base + i * type->size,
                        reduce(op, type->family, before, sample(type, i, 1)));
            if (i % ELEMENTS < FETCHED)
                check_value(type, old + i * type->size, before);
        }
    }
    free(source);
    free(old);
}

#define TYPE(handle, family)                                                                       \
    {                                                                                              \
#handle, handle, family, 0                                                                 \
    }

static void reduce_each_type(window_t *w)
{
    type_t types[] = {
        TYPE(MPI_SIGNED_CHAR, SIGNED),
        TYPE(MPI_UNSIGNED_CHAR, UNSIGNED),
        TYPE(MPI_SHORT, SIGNED),
        TYPE(MPI_UNSIGNED_SHORT, UNSIGNED),
        TYPE(MPI_INT, SIGNED),
        TYPE(MPI_UNSIGNED, UNSIGNED),
        TYPE(MPI_LONG, SIGNED),
        TYPE(MPI_UNSIGNED_LONG, UNSIGNED),
        TYPE(MPI_LONG_LONG, SIGNED),
        TYPE(MPI_UNSIGNED_LONG_LONG, UNSIGNED),
        TYPE(MPI_INT8_T, SIGNED),
        TYPE(MPI_UINT8_T, UNSIGNED),
        TYPE(MPI_INT16_T, SIGNED),
        TYPE(MPI_UINT16_T, UNSIGNED),
        TYPE(MPI_INT32_T, SIGNED),
        TYPE(MPI_UINT32_T, UNSIGNED),
        TYPE(MPI_INT64_T, SIGNED),
        TYPE(MPI_UINT64_T, UNSIGNED),
        TYPE(MPI_AINT, ADDRESS),
        TYPE(MPI_OFFSET, ADDRESS),
        TYPE(MPI_COUNT, ADDRESS),
        TYPE(MPI_C_BOOL, LOGICAL),
        TYPE(MPI_CXX_BOOL, LOGICAL),
        TYPE(MPI_BYTE, BYTE),
        TYPE(MPI_FLOAT, REAL),
        TYPE(MPI_DOUBLE, REAL),
        TYPE(MPI_LONG_DOUBLE, REAL),
        TYPE(MPI_C_FLOAT_COMPLEX, COMPLEX),
        TYPE(MPI_C_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_CXX_FLOAT_COMPLEX, COMPLEX),
        TYPE(MPI_CXX_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX),
    };
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (types[i].handle == MPI_DATATYPE_NULL) /* an MPI built without C++ */
            continue;
        MPI_Type_size(types[i].handle, &types[i].size);
        reduce_type(w, &types[i]);
    }
}

static void rule(void)
{
    on_main_windows(BYTES, reduce_each_type);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
