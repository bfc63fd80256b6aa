/* The handlers of an access to a closed page, and of the single step that follows it. */
#ifndef ORIEL_CHECK_WATCH_FAULTS_H
#define ORIEL_CHECK_WATCH_FAULTS_H

#include "watch/signals.h"

oriel_handler_fn oriel_on_fault, oriel_on_step;

#endif
