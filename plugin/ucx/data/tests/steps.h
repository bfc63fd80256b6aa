/* The sources of data/ are compiled behind this header. The scheduler may then switch threads at
 * each atomic instruction, and between any two bytes of a plain load or store. */
#ifndef ORIEL_UCX_DATA_TESTS_STEPS_H
#define ORIEL_UCX_DATA_TESTS_STEPS_H

#include "progress/tests/atomic_steps.h"

#include <string.h>

void *sim_copy(void *to, const void *from, size_t bytes);

#define memcpy sim_copy
#define memmove sim_copy
#define memory_order_acquire (sim_step(), memory_order_seq_cst)

#endif
