/* Notified operations in the model. Each zone has a counter at each rank. The routines are looked
 * up at run time, so that the test builds on any MPI. */
#ifndef CONFORMANCE_NOTICES_H
#define CONFORMANCE_NOTICES_H

#include "model.h"

/* Turns them on for every later model, or returns false if this MPI has none. */
bool notices_enable(void);

/* Collective. */
void notices_start(model_t *model);
/* Decides how many of the round's steps will notify: none, some or all that can. */
void notices_plan_round(model_t *model);
/* Every rank calls this for each step that is taken. Returns whether it notifies. */
bool notices_roll(model_t *model, const step_t *step);
int notices_call(const step_t *step, const operation_t *call, MPI_Request *request);

/* Before any flush: waits for each counter, and checks the zones whose every step has notified. */
void notices_await(const model_t *model);
/* After the round: checks the counters, and resets some. */
void notices_compare(model_t *model);

#endif
