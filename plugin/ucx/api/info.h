/* What a window says of itself: its hints, counters, members and name. */
#ifndef ORIEL_UCX_API_INFO_H
#define ORIEL_UCX_API_INFO_H

#include <oriel/device.h>

oriel_status_t oriel_win_set_info(oriel_dev_win_t *win, oriel_hints_t hints);
oriel_status_t oriel_win_get_info(oriel_dev_win_t *win, oriel_emit_fn *emit, void *context);
oriel_status_t oriel_win_get_group(oriel_dev_win_t *win, int *members);
void oriel_win_set_name(oriel_dev_win_t *win, const char *name);

#endif
