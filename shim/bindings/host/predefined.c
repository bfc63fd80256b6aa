#include "predefined.h"

#include <float.h>
#include <pthread.h>
#include <string.h>

/* What a type means. The host gives its size. */
typedef enum family {
    OPAQUE,
    BYTE,
    CHARACTER,
    SIGNED,
    UNSIGNED,
    LOGICAL,
    REAL,
    COMPLEX,
    LONG_REAL, /* C's long double, which may share its size with binary128 */
    LONG_COMPLEX,
    INTEGER_PAIR,
    REAL_PAIR,
    SHORT_INT,
    LONG_INT,
    FLOAT_INT,
    DOUBLE_INT,
    LONG_DOUBLE_INT
} family_t;

#define BIT(op) (1 << ORIEL_OP_##op)
enum {
    ANY_OPS = BIT(REPLACE) | BIT(NO_OP),
    COMPLEX_OPS = ANY_OPS | BIT(SUM) | BIT(PROD),
    REAL_OPS = COMPLEX_OPS | BIT(MAX) | BIT(MIN),
    LOGICAL_OPS = ANY_OPS | BIT(LAND) | BIT(LOR) | BIT(LXOR) | ORIEL_CAN_SWAP,
    BYTE_OPS = ANY_OPS | BIT(BAND) | BIT(BOR) | BIT(BXOR) | ORIEL_CAN_SWAP,
    INTEGER_OPS = REAL_OPS | LOGICAL_OPS | BYTE_OPS,
    PAIR_OPS = ANY_OPS | BIT(MAXLOC) | BIT(MINLOC),
    FLOATING_SIGNATURE = 0x80
};

typedef struct named_type {
    MPI_Datatype handle;
    const char *name;
    family_t family;
} named_type_t;

#define NAMED(handle, family)                                                                      \
    {                                                                                              \
        handle, #handle, family                                                                    \
    }
/* Optional types, which only some builds of a host have. They are known by their names. */
#define OPTIONAL(name, family)                                                                     \
    {                                                                                              \
        MPI_DATATYPE_NULL, #name, family                                                           \
    }
/* Fortran's usual sized types. Open MPI's header lacks them unless it was built with Fortran. */
#if defined(MPI_INTEGER1) && defined(MPI_INTEGER2) && defined(MPI_INTEGER4) &&                     \
    defined(MPI_INTEGER8) && defined(MPI_REAL4) && defined(MPI_REAL8) && defined(MPI_COMPLEX8) &&  \
    defined(MPI_COMPLEX16)
#define SIZED(handle, family)                                                                      \
    {                                                                                              \
        handle, #handle, family                                                                    \
    }
#else
#define SIZED(name, family)                                                                        \
    {                                                                                              \
        MPI_DATATYPE_NULL, #name, family                                                           \
    }
#endif

/* clang-format off */
static const named_type_t named_types[] = {
    NAMED(MPI_BYTE, BYTE), NAMED(MPI_PACKED, OPAQUE), NAMED(MPI_WCHAR, OPAQUE),
    NAMED(MPI_CHAR, CHARACTER), NAMED(MPI_CHARACTER, CHARACTER),

    NAMED(MPI_SIGNED_CHAR, SIGNED), NAMED(MPI_SHORT, SIGNED), NAMED(MPI_INT, SIGNED),
    NAMED(MPI_LONG, SIGNED), NAMED(MPI_LONG_LONG, SIGNED), NAMED(MPI_INT8_T, SIGNED),
    NAMED(MPI_INT16_T, SIGNED), NAMED(MPI_INT32_T, SIGNED), NAMED(MPI_INT64_T, SIGNED),
    NAMED(MPI_AINT, SIGNED), NAMED(MPI_OFFSET, SIGNED), NAMED(MPI_COUNT, SIGNED),
    NAMED(MPI_INTEGER, SIGNED), SIZED(MPI_INTEGER1, SIGNED), SIZED(MPI_INTEGER2, SIGNED),
    SIZED(MPI_INTEGER4, SIGNED), SIZED(MPI_INTEGER8, SIGNED), OPTIONAL(MPI_INTEGER16, SIGNED),

    NAMED(MPI_UNSIGNED_CHAR, UNSIGNED), NAMED(MPI_UNSIGNED_SHORT, UNSIGNED),
    NAMED(MPI_UNSIGNED, UNSIGNED), NAMED(MPI_UNSIGNED_LONG, UNSIGNED),
    NAMED(MPI_UNSIGNED_LONG_LONG, UNSIGNED), NAMED(MPI_UINT8_T, UNSIGNED),
    NAMED(MPI_UINT16_T, UNSIGNED), NAMED(MPI_UINT32_T, UNSIGNED), NAMED(MPI_UINT64_T, UNSIGNED),

    NAMED(MPI_C_BOOL, LOGICAL), NAMED(MPI_CXX_BOOL, LOGICAL), NAMED(MPI_LOGICAL, LOGICAL),
    OPTIONAL(MPI_LOGICAL1, LOGICAL), OPTIONAL(MPI_LOGICAL2, LOGICAL),
    OPTIONAL(MPI_LOGICAL4, LOGICAL), OPTIONAL(MPI_LOGICAL8, LOGICAL),
    OPTIONAL(MPI_LOGICAL16, LOGICAL),

    NAMED(MPI_FLOAT, REAL), NAMED(MPI_DOUBLE, REAL), NAMED(MPI_LONG_DOUBLE, LONG_REAL),
    NAMED(MPI_REAL, REAL), NAMED(MPI_DOUBLE_PRECISION, REAL), SIZED(MPI_REAL4, REAL),
    SIZED(MPI_REAL8, REAL), OPTIONAL(MPI_REAL16, REAL),

    NAMED(MPI_C_FLOAT_COMPLEX, COMPLEX), NAMED(MPI_C_DOUBLE_COMPLEX, COMPLEX),
    NAMED(MPI_C_LONG_DOUBLE_COMPLEX, LONG_COMPLEX), NAMED(MPI_CXX_FLOAT_COMPLEX, COMPLEX),
    NAMED(MPI_CXX_DOUBLE_COMPLEX, COMPLEX), NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX, LONG_COMPLEX),
    NAMED(MPI_COMPLEX, COMPLEX), NAMED(MPI_DOUBLE_COMPLEX, COMPLEX), SIZED(MPI_COMPLEX8, COMPLEX),
    SIZED(MPI_COMPLEX16, COMPLEX), OPTIONAL(MPI_COMPLEX32, COMPLEX),
    OPTIONAL(MPI_C_COMPLEX, COMPLEX),

    NAMED(MPI_2INT, INTEGER_PAIR), NAMED(MPI_2INTEGER, INTEGER_PAIR), NAMED(MPI_2REAL, REAL_PAIR),
    NAMED(MPI_2DOUBLE_PRECISION, REAL_PAIR), NAMED(MPI_SHORT_INT, SHORT_INT),
    NAMED(MPI_LONG_INT, LONG_INT), NAMED(MPI_FLOAT_INT, FLOAT_INT),
    NAMED(MPI_DOUBLE_INT, DOUBLE_INT), NAMED(MPI_LONG_DOUBLE_INT, LONG_DOUBLE_INT)};

#define OP(name) [ORIEL_OP_##name] = {MPI_##name, "MPI_" #name}
static const struct {
    MPI_Op handle;
    const char *name;
} named_ops[ORIEL_OP_COUNT] = {
    OP(SUM), OP(PROD), OP(MAX), OP(MIN), OP(LAND), OP(LOR), OP(LXOR), OP(BAND), OP(BOR), OP(BXOR),
    OP(MAXLOC), OP(MINLOC), OP(REPLACE), OP(NO_OP)};

/* The element for each family and size. What is not here can only be moved and replaced. */
static const struct {
    family_t family;
    int size;
    oriel_type_t type;
    int ops, signature;
} meanings[] = {
    {BYTE, 1, ORIEL_TYPE_UINT8, BYTE_OPS, 0},
    {CHARACTER, 1, (char)-1 < 0 ? ORIEL_TYPE_INT8 : ORIEL_TYPE_UINT8, INTEGER_OPS, 0},
    {SIGNED, 1, ORIEL_TYPE_INT8, INTEGER_OPS, 0},
    {SIGNED, 2, ORIEL_TYPE_INT16, INTEGER_OPS, 2},
    {SIGNED, 4, ORIEL_TYPE_INT32, INTEGER_OPS, 4},
    {SIGNED, 8, ORIEL_TYPE_INT64, INTEGER_OPS, 8},
    {SIGNED, 16, ORIEL_TYPE_INT128, INTEGER_OPS, 16},
    {UNSIGNED, 1, ORIEL_TYPE_UINT8, INTEGER_OPS, 0},
    {UNSIGNED, 2, ORIEL_TYPE_UINT16, INTEGER_OPS, 2},
    {UNSIGNED, 4, ORIEL_TYPE_UINT32, INTEGER_OPS, 4},
    {UNSIGNED, 8, ORIEL_TYPE_UINT64, INTEGER_OPS, 8},
    {LOGICAL, 1, ORIEL_TYPE_UINT8, LOGICAL_OPS, 0},
    {LOGICAL, 2, ORIEL_TYPE_INT16, LOGICAL_OPS, 2},
    {LOGICAL, 4, ORIEL_TYPE_INT32, LOGICAL_OPS, 4},
    {LOGICAL, 8, ORIEL_TYPE_INT64, LOGICAL_OPS, 8},
    {LOGICAL, 16, ORIEL_TYPE_INT128, LOGICAL_OPS, 16},
    {REAL, 4, ORIEL_TYPE_FLOAT, REAL_OPS, FLOATING_SIGNATURE | 4},
    {REAL, 8, ORIEL_TYPE_DOUBLE, REAL_OPS, FLOATING_SIGNATURE | 8},
    {REAL, 16, ORIEL_TYPE_FLOAT128, REAL_OPS, FLOATING_SIGNATURE | 16},
    {LONG_REAL, sizeof(long double), ORIEL_TYPE_LONG_DOUBLE, REAL_OPS, FLOATING_SIGNATURE | 16},
    {COMPLEX, 8, ORIEL_TYPE_FLOAT_COMPLEX, COMPLEX_OPS, FLOATING_SIGNATURE | 4},
    {COMPLEX, 16, ORIEL_TYPE_DOUBLE_COMPLEX, COMPLEX_OPS, FLOATING_SIGNATURE | 8},
    {COMPLEX, 32, ORIEL_TYPE_FLOAT128_COMPLEX, COMPLEX_OPS, FLOATING_SIGNATURE | 16},
    {LONG_COMPLEX, 2 * sizeof(long double), ORIEL_TYPE_LONG_DOUBLE_COMPLEX, COMPLEX_OPS,
     FLOATING_SIGNATURE | 16},
    {INTEGER_PAIR, 8, ORIEL_TYPE_INT_INT, PAIR_OPS, 4},
    {REAL_PAIR, 8, ORIEL_TYPE_FLOAT_FLOAT, PAIR_OPS, FLOATING_SIGNATURE | 4},
    {REAL_PAIR, 16, ORIEL_TYPE_DOUBLE_DOUBLE, PAIR_OPS, FLOATING_SIGNATURE | 8},
    {SHORT_INT, 6, ORIEL_TYPE_SHORT_INT, PAIR_OPS, 0},
    {LONG_INT, 12, ORIEL_TYPE_LONG_INT, PAIR_OPS, 0},
    {FLOAT_INT, 8, ORIEL_TYPE_FLOAT_INT, PAIR_OPS, 0},
    {DOUBLE_INT, 12, ORIEL_TYPE_DOUBLE_INT, PAIR_OPS, 0},
    {LONG_DOUBLE_INT, sizeof(long double) + 4, ORIEL_TYPE_LONG_DOUBLE_INT, PAIR_OPS, 0}};
/* clang-format on */

uint64_t oriel_type_multiplier, oriel_op_multiplier;
oriel_dense_t oriel_dense_types[1 << ORIEL_TYPE_HASH_BITS];
oriel_known_op_t oriel_known_ops[1 << ORIEL_OP_HASH_BITS];

/* For each slot, 1 plus an index into named_types and elements, or 0. */
static uint8_t slot_owners[ORIEL_LENGTH(oriel_dense_types)];
static oriel_element_t elements[ORIEL_LENGTH(named_types)];
static bool is_measured[ORIEL_LENGTH(named_types)];

static bool place_types(void)
{
    memset(slot_owners, 0, sizeof slot_owners);
    for (size_t i = 0; i < ORIEL_LENGTH(named_types); i++) {
        MPI_Datatype handle = named_types[i].handle;
        uint8_t *owner = &slot_owners[oriel_type_hash(handle)];
        if (handle == MPI_DATATYPE_NULL)
            continue;
        if (*owner == 0)
            *owner = (uint8_t)(i + 1);
        else if (named_types[*owner - 1].handle != handle)
            return false;
    }
    return true;
}

static bool place_ops(void)
{
    memset(oriel_known_ops, 0, sizeof oriel_known_ops);
    for (oriel_op_t op = 0; op < ORIEL_OP_COUNT; op++) {
        oriel_known_op_t *slot = oriel_op_slot(named_ops[op].handle);
        if (slot->bit != 0)
            return false;
        *slot = (oriel_known_op_t){named_ops[op].handle, op, (uint16_t)(1 << op)};
    }
    return true;
}

/* About one multiplier in fifty will do for the types, and one in four for the operations. */
static void choose_multiplier(uint64_t *multiplier, bool place(void))
{
    do
        *multiplier = *multiplier * UINT64_C(6364136223846793005) + UINT64_C(0x9e3779b97f4a7c15);
    while (!place());
}

void oriel_predefined_start(void)
{
    choose_multiplier(&oriel_type_multiplier, place_types);
    choose_multiplier(&oriel_op_multiplier, place_ops);
}

const char *oriel_op_name(oriel_op_t op)
{
    return named_ops[op].name;
}

static oriel_element_t measure(MPI_Datatype handle, const char *name, family_t family)
{
    int size = 0;
    MPI_Aint lower, extent = 0;
    PMPI_Type_size(handle, &size);
    PMPI_Type_get_extent(handle, &lower, &extent);
    oriel_element_t element = {name, ORIEL_TYPE_UINT8, ANY_OPS, (uint8_t)size, (uint8_t)extent, 0};
    for (size_t i = 0; i < ORIEL_LENGTH(meanings); i++) {
        if (meanings[i].size != size)
            continue;
        if (meanings[i].family == UNSIGNED && element.ops == ANY_OPS)
            element.type = meanings[i].type; /* so that a replacement is atomic as a whole */
        if (meanings[i].family == family) {
            element.type = meanings[i].type;
            element.ops = (uint16_t)meanings[i].ops;
            element.signature = (uint8_t)meanings[i].signature;
        }
    }
    if (element.type == ORIEL_TYPE_SHORT_INT)
        element.size = element.extent;
    return element;
}

static ORIEL_COLD void measure_known(size_t index)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const named_type_t *named = &named_types[index];
    oriel_element_t element = measure(named->handle, named->name, named->family);
    pthread_mutex_lock(&lock);
    if (!is_measured[index]) {
        elements[index] = element;
        if (element.size == element.extent && element.type != ORIEL_TYPE_SHORT_INT &&
            element.size > 0) {
            oriel_dense_t *dense = oriel_dense_slot(named->handle);
            dense->size = element.size;
            dense->ops = element.ops;
            dense->type = element.type;
            ORIEL_STORE(dense->handle, named->handle);
        }
        ORIEL_STORE(is_measured[index], true);
    }
    pthread_mutex_unlock(&lock);
}

const oriel_element_t *oriel_element_known(MPI_Datatype handle)
{
    size_t owner = slot_owners[oriel_type_hash(handle)];
    if (owner == 0 || named_types[owner - 1].handle != handle)
        return NULL;
    if (!ORIEL_LOAD(is_measured[owner - 1]))
        measure_known(owner - 1);
    return &elements[owner - 1];
}

/* Fortran compilers give the smallest kind that has the precision and the range, which may be the
 * x87's long double. */
static bool is_long_double(MPI_Datatype handle)
{
    int wanted[2] = {0, 0};
    MPI_Aint no_address;
    MPI_Datatype no_type;
    PMPI_Type_get_contents(handle, 2, 0, 0, wanted, &no_address, &no_type);
    return wanted[0] <= LDBL_DIG && (wanted[0] > DBL_DIG || wanted[1] > -DBL_MIN_10_EXP);
}

oriel_element_t oriel_element_learn(MPI_Datatype handle, int combiner)
{
    if (combiner == MPI_COMBINER_F90_INTEGER)
        return measure(handle, "a parameterised INTEGER", SIGNED);
    if (combiner == MPI_COMBINER_F90_REAL)
        return measure(handle, "a parameterised REAL", is_long_double(handle) ? LONG_REAL : REAL);
    if (combiner == MPI_COMBINER_F90_COMPLEX)
        return measure(handle, "a parameterised COMPLEX",
                       is_long_double(handle) ? LONG_COMPLEX : COMPLEX);
    char name[MPI_MAX_OBJECT_NAME + 1] = "";
    int length;
    PMPI_Type_get_name(handle, name, &length);
    for (size_t i = 0; i < ORIEL_LENGTH(named_types); i++) {
        if (strcmp(name, named_types[i].name) == 0)
            return measure(handle, named_types[i].name, named_types[i].family);
    }
    return measure(handle, "a type that Oriel has no arithmetic for", OPAQUE);
}
