/* The thread that runs the agent, and the descriptors that it sleeps on. */
#ifndef ORIEL_UCX_PROGRESS_AGENT_THREAD_H
#define ORIEL_UCX_PROGRESS_AGENT_THREAD_H

#include <oriel/device.h>

/* Under the engine's lock. Does nothing if the agent runs or is switched off. */
oriel_status_t oriel_agent_start(void);
/* For good. Windows may be used inside MPI_Finalize and in the program's exit handlers, so this
 * comes after both, but before UCX's destructors. */
void oriel_agent_stop(void);

#endif
