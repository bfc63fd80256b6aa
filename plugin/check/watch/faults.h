/* The handlers of an access to a closed page, and of the single step that follows it. */
#ifndef ORIEL_CHECK_WATCH_FAULTS_H
#define ORIEL_CHECK_WATCH_FAULTS_H

#include "watch/signals.h"

#include <stdbool.h>

oriel_handler_fn oriel_on_fault, oriel_on_step;

/* Enters an access by the instruction that the handler has interrupted, or by the program's call
 * that led to it. `is_vector` is for a load of a whole vector. */
void oriel_faults_enter(uintptr_t instruction, int64_t address, int64_t bytes, bool writes,
                        bool is_vector);

#endif
