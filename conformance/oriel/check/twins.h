/* Programs with a fault for --check to find, each with a right twin that differs in one step.
 *
 * A comment of the form "fault: NAME" marks the next line. The two lines of one name, or its only
 * line twice, are a pair of places that the faulty run must report. It must report no other, and
 * the right run none. They need three ranks. */
#ifndef ORIEL_TESTS_TWINS_H
#define ORIEL_TESTS_TWINS_H

#include <mpi.h>
#include <stdbool.h>

enum { CELLS = 4096, RANKS = 3 };

/* Each twin gets a new allocated window of CELLS integers. */
extern MPI_Win win;
extern int *cells;
extern int rank;
extern bool is_right;

typedef void twin_fn(void);

/* Each list ends in NULL. */
extern twin_fn *const conflict_twins[],
    *const buffer_twins[], *const epoch_twins[], *const flag_twins[],
                                                     *const message_twins[],
                                                         *const collective_twins[],
                                                             *const pthread_twins[],
                                                                 *const openmp_twins[],
                                                                     *const assertion_twins[];

extern const int one;

/* Macros, so that the place is the line that uses them. */
#define PUT(from, target, cell) MPI_Put(from, 1, MPI_INT, target, cell, 1, MPI_INT, win)
#define GET(to, target, cell) MPI_Get(to, 1, MPI_INT, target, cell, 1, MPI_INT, win)
#define ADD(target, cell) MPI_Accumulate(&one, 1, MPI_INT, target, cell, 1, MPI_INT, MPI_SUM, win)
#define LOAD(place) ((void)*(volatile int *)&(place))
#define STORE(place) (*(volatile int *)&(place) = 7)

/* Rank 0 puts to rank 1's first cell, and the put is complete. */
#define PUT_AND_FLUSH() (PUT(&one, 1, 0), MPI_Win_flush(1, win))

#endif
