/* The job warns once that the mapped route is refused. Ranks compare notes when they meet. */
#ifndef ORIEL_UCX_WIREUP_TROUBLE_H
#define ORIEL_UCX_WIREUP_TROUBLE_H

#include <stddef.h>
#include <stdint.h>

/* A neighbour's memory could not be mapped, for a reason that lasts. */
void oriel_trouble_add(const char *cause);

/* This rank's note: whether it has a cause to tell, and whether the job has been told. */
uint8_t oriel_trouble_note(void);
/* Given the notes of `size` ranks, `stride` bytes apart, the lowest with a cause tells it. */
void oriel_trouble_compare(const uint8_t *notes, size_t stride, int size, int rank);

#endif
