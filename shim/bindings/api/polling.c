#include "polling.h"

ORIEL_PER_THREAD oriel_watch_t oriel_watch;
