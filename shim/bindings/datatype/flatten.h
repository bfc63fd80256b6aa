/* Brings a shape of any depth within the limit that devices rely on. */
#ifndef ORIEL_BINDINGS_FLATTEN_H
#define ORIEL_BINDINGS_FLATTEN_H

#include "shape.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Rebuilds `shape` if it is deeper than ORIEL_LAYOUT_MAX_DEPTH, with the same bytes in the same
 * order. No repetition is unrolled. Fails only for lack of memory. */
void oriel_shape_flatten(oriel_builder_t *builder, oriel_shape_t *shape);

#ifdef __cplusplus
}
#endif

#endif
