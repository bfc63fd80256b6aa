#ifndef CONFORMANCE_WORKERS_H
#define CONFORMANCE_WORKERS_H

#include "window.h"

/* Runs `body` in `count` threads at once, numbered from 0, and waits for them. */
void in_threads(int count, const window_t *w, void (*body)(const window_t *w, int thread));

#endif
