/* Takes a datatype apart with the host's help, and builds its shape. */
#ifndef ORIEL_BINDINGS_DECODE_H
#define ORIEL_BINDINGS_DECODE_H

#include "host/predefined.h"
#include "shape.h"

/* Constructors may be nested this deep, whatever their layout collapses to. */
enum { ORIEL_DECODE_MAX_NESTING = 100000 };

typedef struct oriel_datatype {
    oriel_shape_t shape;
    oriel_element_t element; /* of an empty type, meaningless */
    bool is_predefined;
} oriel_datatype_t;

/* What the runs of a shape hold. The two differ only for MPI_SHORT_INT. */
typedef enum oriel_grain { ORIEL_GRAIN_BYTES, ORIEL_GRAIN_ELEMENTS } oriel_grain_t;

void oriel_decode_element(const oriel_element_t *element, oriel_grain_t grain,
                          oriel_datatype_t *type);

/* `handle` must be valid. A failure is left in the builder; with a buffer, ORIEL_SHAPE_NO_ROOM
 * says that the type is too elaborate to decode without the heap. */
void oriel_decode(oriel_builder_t *builder, MPI_Datatype handle, oriel_grain_t grain,
                  oriel_datatype_t *type);

#endif
