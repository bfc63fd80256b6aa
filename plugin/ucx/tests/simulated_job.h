/* A job of any size around one real rank, which is alone on its node. The host's collectives, the
 * network and all other ranks are simulated. Those lie on nodes of JOB_NODE_RANKS, and do what the
 * real rank does. It checks what it is sent, and exits if that is wrong. */
#ifndef ORIEL_UCX_TESTS_SIMULATED_JOB_H
#define ORIEL_UCX_TESTS_SIMULATED_JOB_H

#include <oriel/device.h>

enum { JOB_NODE_RANKS = 48 };

typedef struct job {
    int rank, size;
    bool sizes_differ; /* set before making a window */
    /* Of the real rank, so far. */
    int64_t collectives, host_bytes, messages_sent, network_bytes, endpoints;
    int64_t entries_sent; /* of the address table */
} job_t;

extern job_t job;
extern const oriel_host_t job_host;

oriel_comm_t job_comm(void);
/* The size of a rank's part of the window. */
int64_t job_window_size(int rank);

void job_require(bool condition, const char *what);

#endif
