/* The target's side of the message route: applies a batch and replies. Under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_SERVE_H
#define ORIEL_UCX_ROUTE_SERVE_H

#include "data/wire.h"
#include "state/window.h"

void oriel_serve_batch(oriel_dev_win_t *win, oriel_header_t header, const char *records,
                       int64_t length);

/* Logs that something which no honest rank would send has been ignored. */
void oriel_serve_drop(const char *what, int rank);

#endif
