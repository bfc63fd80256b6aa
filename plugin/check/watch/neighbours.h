/* A host, or the device, may copy straight from another rank's memory, and the kernel refuses that
 * for a closed page. The rank that copies then asks the other to open its pages for a moment. */
#ifndef ORIEL_CHECK_WATCH_NEIGHBOURS_H
#define ORIEL_CHECK_WATCH_NEIGHBOURS_H

#include <oriel/device.h>

/* Collective. */
void oriel_neighbours_start(const oriel_comm_t *job);

/* Waits until `process` has opened them. False if it is no rank of this job, or does not answer. */
bool oriel_neighbour_ask(long process, int64_t nanoseconds);

/* Does what another rank has asked. */
void oriel_neighbours_serve(void);

#endif
