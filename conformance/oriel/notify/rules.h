/* The rules of notified access, and what they share. */
#ifndef CONFORMANCE_NOTIFY_RULES_H
#define CONFORMANCE_NOTIFY_RULES_H

#include "operation.h"

#include <oriel/notify.h>

/* Each is collective over MPI_COMM_WORLD. */
void counter_rules(void);
void arrival_rules(void);
void crowd_rules(void);
void refusal_rules(void);
void intel_rules(void);

enum { FORMS = 16 }; /* four operations, with and without a request, with small and large counts */

routine_t form_routine(int form);
/* Calls the notified routine, waits for any request, and returns its error code. */
int form_start(int form, const operation_t *call, int counter);

int put_cell_notify(const window_t *w, const int64_t *value, int rank, MPI_Aint cell, int counter);
MPI_Count value_of(const window_t *w, int counter);
/* Calls nothing but MPIX_Win_get_notify_value until the counter has got there. */
MPI_Count await_value(const window_t *w, int counter, MPI_Count least);

/* Collective: sets the number of counters and locks all; and unlocks once all ranks are done. */
void begin(const window_t *w, int counters);
void end(const window_t *w);

#endif
