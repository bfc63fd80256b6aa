/* Writes out the runs of a list, so that a device need not walk its blocks one by one. */
#ifndef ORIEL_BINDINGS_TABULATE_H
#define ORIEL_BINDINGS_TABULATE_H

#include <oriel/layout.h>
#include <stddef.h>

/* Sets the count and length of a list's table, and returns the bytes of memory that its arrays
 * need. Returns 0 if it should have none: its runs are long, or it has many for each block. */
size_t oriel_runs_measure(const oriel_layout_t *list, oriel_runs_t *runs);

/* Completes a table that has been measured, with its arrays in `memory`. */
void oriel_runs_fill(const oriel_layout_t *list, int64_t *memory, oriel_runs_t *runs);

#endif
