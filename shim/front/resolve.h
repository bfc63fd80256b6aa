/* Decides where each exported symbol leads. */
#ifndef ORIEL_FRONT_RESOLVE_H
#define ORIEL_FRONT_RESOLVE_H

#include <stdbool.h>

typedef struct oriel_symbol {
    const char *name;
    const char *binding; /* what serves it in the bindings; NULL if it only passes through */
    bool is_profiling;   /* a PMPI name, which no tool may see */
    bool is_wrapper;     /* the host's routine will do where Oriel can't run */
    bool is_extension;   /* its binding also knows how to refuse under ORIEL_DEVICE=host */
} oriel_symbol_t;

/* Returns the function that `symbol` should jump to, or ends the process with a message. The first
 * call finds the MPI library. Thread-safe. */
void *oriel_symbol_resolve(const oriel_symbol_t *symbol);

#endif
