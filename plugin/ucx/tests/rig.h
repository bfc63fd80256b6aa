/* Both ends of one window in a single process, with a simulated network and card between them. A
 * test decides when messages arrive and when transfers end, so each protocol can be watched step by
 * step. */
#ifndef ORIEL_UCX_TESTS_RIG_H
#define ORIEL_UCX_TESTS_RIG_H

#include <oriel/device.h>

/* Where rank 1, the target, is from rank 0, the origin. */
typedef enum rig_place {
    RIG_MAPPED,
    RIG_PRIVATE,
    RIG_TCP,
    RIG_RDMA,
    RIG_ATOMICS,
    RIG_PLACES
} rig_place_t;

typedef struct rig {
    oriel_dev_win_t *origin, *target;
    char *memory; /* the target's; a dynamic window's displacements are offsets in it too */
    int messages; /* that have been delivered */
    int dropped;  /* of those, as malformed */
    int transfers_running, registrations;
    int rival_additions; /* another origin adds 1 just before each of so many compare-and-swaps */
    int waits;           /* turns that waits have given the host, each of which calls rig_run */
    char failure[512];
} rig_t;

extern rig_t rig;

/* The first starts the device, once. A dynamic window has nothing attached. */
void rig_open(rig_place_t place, bool is_dynamic, int64_t bytes);
void rig_close(void);

/* Delivers one message, whose header names the window that is to get it. */
void rig_dispatch(const char *message, int64_t length);
/* Delivers the messages and ends the transfers that are under way, until there are none. */
void rig_run(void);
/* Loses the messages that are under way. */
void rig_discard(void);

#endif
