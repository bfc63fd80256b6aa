/* Predefined types and operations. Their handles are small numbers in two ABIs and addresses in
 * the third, so each is found through a hash that is made collision-free at start-up. */
#ifndef ORIEL_BINDINGS_PREDEFINED_H
#define ORIEL_BINDINGS_PREDEFINED_H

#include "abi.h"

/* A type's `ops` has one bit for each oriel_op_t, and this one for compare-and-swap. */
enum { ORIEL_CAN_SWAP = 1 << ORIEL_OP_COUNT };

typedef struct oriel_element {
    const char *name;
    oriel_type_t type; /* ORIEL_TYPE_COUNT for a mixture */
    uint16_t ops;
    uint8_t size, extent; /* `size` is that of oriel_type_t, inner padding included */
    /* Two that are not 0 and differ, such as those of int and float, can't match. */
    uint8_t signature;
} oriel_element_t;

/* A type without padding that has been used before. An unused slot is all zero. */
typedef struct oriel_dense {
    _Alignas(16) MPI_Datatype handle;
    uint16_t size, ops;
    oriel_type_t type;
} oriel_dense_t;

typedef struct oriel_known_op {
    _Alignas(16) MPI_Op handle;
    oriel_op_t op;
    uint16_t bit; /* 0 in an unused slot */
} oriel_known_op_t;

enum { ORIEL_TYPE_HASH_BITS = 9, ORIEL_OP_HASH_BITS = 6 };

extern ORIEL_HIDDEN uint64_t oriel_type_multiplier, oriel_op_multiplier;
extern ORIEL_HIDDEN oriel_dense_t oriel_dense_types[1 << ORIEL_TYPE_HASH_BITS];
extern ORIEL_HIDDEN oriel_known_op_t oriel_known_ops[1 << ORIEL_OP_HASH_BITS];

ORIEL_INLINE size_t oriel_type_hash(MPI_Datatype handle)
{
    return ORIEL_HANDLE_BITS(handle) * oriel_type_multiplier >> (64 - ORIEL_TYPE_HASH_BITS);
}

/* The only slot that could hold `handle`. */
ORIEL_INLINE oriel_dense_t *oriel_dense_slot(MPI_Datatype handle)
{
    return &oriel_dense_types[oriel_type_hash(handle)];
}

ORIEL_INLINE oriel_known_op_t *oriel_op_slot(MPI_Op handle)
{
    return &oriel_known_ops[ORIEL_HANDLE_BITS(handle) * oriel_op_multiplier >>
                            (64 - ORIEL_OP_HASH_BITS)];
}

void oriel_predefined_start(void);

const char *oriel_op_name(oriel_op_t op);

/* NULL unless this build's header names `handle`. Asks the host only at a type's first use. */
const oriel_element_t *oriel_element_known(MPI_Datatype handle);

/* For any other type that has no parts: one that a newer host names, or a parameterised one of
 * Fortran's. */
oriel_element_t oriel_element_learn(MPI_Datatype handle, int combiner);

#endif
