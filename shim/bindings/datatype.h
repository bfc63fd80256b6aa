/* From a datatype's handle to its description: the checks, and the cache. */
#ifndef ORIEL_BINDINGS_DATATYPE_H
#define ORIEL_BINDINGS_DATATYPE_H

#include "decode.h"

/* Describes `handle` in `type`, whose nodes live as long as both the handle and the builder, which
 * must have a buffer. Needs the private communicator. A failure is described, with `role` for the
 * argument, and its class returned. */
int oriel_datatype_describe(oriel_builder_t *builder, const char *role, MPI_Datatype handle,
                            oriel_grain_t grain, oriel_datatype_t *type);

/* Drops the cache and the host's keyval, before the host shuts down. */
void oriel_datatype_forget_all(void);

#endif
