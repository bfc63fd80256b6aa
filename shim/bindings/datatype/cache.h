/* From a datatype's handle to its description: the checks, and the cache. */
#ifndef ORIEL_BINDINGS_CACHE_H
#define ORIEL_BINDINGS_CACHE_H

#include "decode.h"

typedef struct oriel_cached {
    oriel_builder_t builder;
    oriel_datatype_t grains[2];
} oriel_cached_t;

/* Saves asking the host. A slot is never taken from a type that lives, so one that matches is safe
 * to read without a lock. */
typedef struct oriel_shortcut {
    MPI_Datatype handle;
    oriel_cached_t *cached;
} oriel_shortcut_t;

extern ORIEL_HIDDEN oriel_shortcut_t oriel_shortcuts[1 << ORIEL_TYPE_HASH_BITS];

/* The description of a type that is in regular use, or NULL. */
ORIEL_INLINE const oriel_datatype_t *oriel_datatype_recall(MPI_Datatype handle, oriel_grain_t grain)
{
    const oriel_shortcut_t *shortcut = &oriel_shortcuts[oriel_type_hash(handle)];
    bool matches = ORIEL_HANDLE_BITS(handle) != 0 && ORIEL_LOAD(shortcut->handle) == handle;
    return matches ? &shortcut->cached->grains[grain] : NULL;
}

/* Describes any type. The nodes of `type` live as long as both the handle and the builder, which
 * must have a buffer. Needs the private communicator. A failure is described, with `role` for the
 * argument, and its class returned. */
int oriel_datatype_describe(oriel_builder_t *builder, const char *role, MPI_Datatype handle,
                            oriel_grain_t grain, oriel_datatype_t *type);

/* Drops the cache and the host's keyval, before the host shuts down. */
void oriel_datatype_forget_all(void);

#endif
