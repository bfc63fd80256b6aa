/* The recent touches of this process's memory. Each new one is compared with those that it
 * overlaps, and two that conflict are a race unless one was done before the other began. That holds
 * in whichever order they arrive. Needs the race lock. */
#ifndef ORIEL_CHECK_RACE_HISTORY_H
#define ORIEL_CHECK_RACE_HISTORY_H

#include "race/touch.h"

enum { ORIEL_HISTORY_TOUCHES = 1 << 18 };

typedef struct oriel_entry oriel_entry_t;

/* In each, `snapshot` names the clock with which the touch began. */

/* Compares it, and remembers it. */
void oriel_history_add(const oriel_touch_t *touch, uint64_t snapshot);

/* Only compares it. */
void oriel_history_compare(const oriel_touch_t *touch, uint64_t snapshot);

/* Adds a touch that is not done yet. Gives NULL if there is no room. */
oriel_entry_t *oriel_history_open(const oriel_touch_t *touch, uint64_t snapshot);
const oriel_touch_t *oriel_entry_touch(const oriel_entry_t *entry);
bool oriel_entry_has_raced(const oriel_entry_t *entry);
/* Either ends it, and frees the entry. */
void oriel_history_close(oriel_entry_t *entry, oriel_moment_t done);
void oriel_history_erase(oriel_entry_t *entry);

/* Ends the touches that await this window's MPI_Win_wait. */
void oriel_history_end_exposure(uint64_t window, oriel_moment_t done);

/* The program reads a flag at this address by loads, as another would by accumulates. */
void oriel_history_note_poll(int64_t address);

/* Forgets the finished touches that overlap [low, high), unless `keeps` their own bounds. */
void oriel_history_forget(int64_t low, int64_t high, bool (*keeps)(int64_t low, int64_t high));

#endif
