/* Decides where each exported symbol leads.
 *
 * A call passes through the tools in the order in which they were loaded, then Oriel's binding, and
 * then perhaps the host. That is what would happen if liboriel.so were loaded just ahead of the
 * host. It is in fact loaded earlier, so its symbols lead to the tools behind it, and a tool's
 * lookup of the host's routine leads to the binding. */
#ifndef ORIEL_FRONT_RESOLVE_H
#define ORIEL_FRONT_RESOLVE_H

#include <stdbool.h>

typedef struct oriel_symbol {
    const char *name;
    const char *binding; /* what serves it in the bindings; NULL if it only passes through */
    bool is_profiling;   /* a PMPI name */
    bool is_wrapper;     /* it is no one-sided routine, and its binding only adds to the host's */
    bool is_extension;   /* its binding also knows how to refuse under ORIEL_DEVICE=host */
} oriel_symbol_t;

/* Every symbol that has a binding, and then NULL. */
extern const oriel_symbol_t *const oriel_symbols[];

/* Returns the function that `symbol` should jump to, or ends the process with a message. The first
 * call finds the MPI library. Thread-safe. */
void *oriel_symbol_resolve(const oriel_symbol_t *symbol);

/* Whether this call of dlsym, made from `caller`, is a tool's search for a routine of the host's
 * that Oriel serves. If so, oriel_symbol_binding gives the answer. */
bool oriel_symbol_is_forwarded(void *handle, const char *name, const void *caller);
void *oriel_symbol_binding(const char *name);

#endif
