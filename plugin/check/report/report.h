/* Tells the user. The rank that finds something prints it at its next call of MPI, unless another
 * has claimed that pair of places at rank 0. Rank 0 gives the summary. */
#ifndef ORIEL_CHECK_REPORT_REPORT_H
#define ORIEL_CHECK_REPORT_REPORT_H

#include <oriel/device.h>

/* Rank 0's status in place of 0, if the job has a race. */
enum { ORIEL_EXIT_FOUND = 66 };

/* Before the shadow window opens. */
void oriel_report_start(void);

/* Reports what is queued. The caller holds none of the checker's locks. */
void oriel_report_findings(void);

/* Collective, after the last findings and before the shadow window closes. */
void oriel_report_collect(const oriel_comm_t *job);

/* A callback of MPI_Finalize may still free a window that was found to be left. */
void oriel_report_late_free(uint64_t window);

/* Gives the summary, once after oriel_report_collect. Otherwise it does nothing. */
void oriel_report_close(void);

/* In place of those, for a process that exits while the check is on. */
void oriel_report_abandon(void);

#endif
