/* Ending the whole job. */
#ifndef ORIEL_BINDINGS_STOP_H
#define ORIEL_BINDINGS_STOP_H

#include "loader.h"

/* Each logs an error and ends the job through the host. Any thread may call them, at any time. */
_Noreturn void oriel_stop(const char *format, ...) ORIEL_PRINTF(1, 2);
__attribute__((noreturn)) void oriel_stop_with_text(const char *text);
_Noreturn void oriel_stop_with_status(const char *text, int exit_status);

#endif
