/* Error codes that the host issues for Oriel's messages. */
#ifndef ORIEL_BINDINGS_CODES_H
#define ORIEL_BINDINGS_CODES_H

#include "abi.h"

enum { ORIEL_CLASS_LIMIT = 128 };

/* A code of class `class` whose string is `text`, or if the host won't make one, the class. */
int oriel_code_for(int class, const char *text);

/* The host's number for ORIEL_CLASS_NOTIFICATION, which the first call registers. */
int oriel_notification_class(void);

/* Copies the string of such a code, and returns false for any other. */
bool oriel_code_text(int code, char *text);

/* Drops the codes, before the host shuts down. */
void oriel_codes_forget(void);

#endif
