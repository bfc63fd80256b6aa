/* Accesses to memory that is not attached, in the dynamic windows that serve them. Only the owner
 * applies one, after asking the kernel whether its addresses are good. */
#ifndef ORIEL_UCX_WIN_UNATTACHED_H
#define ORIEL_UCX_WIN_UNATTACHED_H

#include "common/cursor.h"

/* Whether this process can read every byte of a vector, and write it too if `writes`. It changes
 * none of them. The first time that the answer is yes, it warns. */
bool oriel_unattached_admit(const oriel_vector_t *vector, bool writes);

#endif
