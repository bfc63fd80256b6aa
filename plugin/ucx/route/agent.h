/* The thread that serves requests while the application computes. It never calls MPI. */
#ifndef ORIEL_UCX_BASE_AGENT_H
#define ORIEL_UCX_BASE_AGENT_H

#include "route/progress.h"

/* Under the progress lock, once the workers exist. Does nothing if it runs or is switched off. */
oriel_status_t oriel_agent_start(void);

/* Under the progress lock: whether the agent sleeps too deeply for such work. If so the caller
 * must wake it, best after unlocking. */
bool oriel_agent_assign(oriel_urgency_t urgency);
void oriel_agent_wake(void);

#endif
