/* Where each thread is: in the program, or in MPI. */
#ifndef ORIEL_CHECK_BASE_THREAD_H
#define ORIEL_CHECK_BASE_THREAD_H

#include "base/system.h"

typedef struct oriel_thread {
    /* calls/entry.c reaches the first two from assembly. */
    int depth;        /* of calls into MPI or the checker, whose accesses are not the program's */
    int owes_arming;  /* the watch is to be armed as the outermost call returns */
    bool is_hosts;    /* MPI started this thread, so none of its accesses is the program's */
    bool is_creating; /* it is in pthread_create, which will tell the checker of the new thread */
    bool is_in_callback; /* it has called MPI from within another routine of MPI's */
    const char *routine; /* of the outermost call */
    const void *caller;  /* where that returns to */
    const void *frame;   /* and where its arguments lie on the stack */
} oriel_thread_t;

extern ORIEL_HIDDEN ORIEL_PER_THREAD oriel_thread_t oriel_thread;

/* From MPI_Init to MPI_Finalize, and not in a forked child. */
extern ORIEL_HIDDEN bool oriel_check_is_on;

static inline bool oriel_thread_is_in_program(void)
{
    return oriel_thread.depth == 0 && !oriel_thread.is_hosts;
}

#endif
