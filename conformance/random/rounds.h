/* The rounds of the random test. Each is collective, and ends by comparing memory with the model.
 * Unless it says otherwise, it holds only accesses whose outcome the standard defines. */
#ifndef CONFORMANCE_ROUNDS_H
#define CONFORMANCE_ROUNDS_H

#include "model.h"

/* One epoch of a random kind. In it each zone is used by one origin, or reduced into by all. */
void round_of_operations(model_t *model);
/* Read-modify-writes of a record under exclusive locks, among readers under shared ones. */
void round_of_locks(model_t *model);
/* Long transfers between pairs of ranks, in both directions at once, on two windows of its own.
 * Those span MPI_COMM_WORLD, so the model's window must too. */
void round_of_long_transfers(model_t *model);
/* Transactions on the accounts of several ranks, under several locks or MPI_Win_lock_all. They need
 * a lock to be held when its call returns, which goes beyond the standard. */
void round_of_transactions(model_t *model);
/* Operations that leave the window. They must be refused, which goes beyond the standard. */
void round_of_refusals(model_t *model);
/* Two operations with one element in common, and nothing to order them. */
void round_with_a_race(model_t *model);

#endif
