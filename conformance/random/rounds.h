/* The rounds of the random test. Each is collective, holds only accesses whose outcome the
 * standard defines, and ends by comparing the window with the model. */
#ifndef CONFORMANCE_ROUNDS_H
#define CONFORMANCE_ROUNDS_H

#include "model.h"

/* One epoch of a random kind. In it each zone is used by one origin, or reduced into by all. */
void round_of_operations(model_t *model);
/* Read-modify-writes of a record under exclusive locks, among readers under shared ones. */
void round_of_locks(model_t *model);
/* Operations that leave the window. They must be refused, which goes beyond the standard. */
void round_of_refusals(model_t *model);

#endif
