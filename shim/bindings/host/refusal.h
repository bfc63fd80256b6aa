/* Describing a failure, which whoever detects it does once, and naming its error class. */
#ifndef ORIEL_BINDINGS_REFUSAL_H
#define ORIEL_BINDINGS_REFUSAL_H

#include "abi.h"
#include "loader.h"

/* Describes a failure of class `class`, and returns that. */
ORIEL_COLD int oriel_refuse(int class, const char *format, ...) ORIEL_PRINTF(2, 3);
ORIEL_COLD int oriel_refuse_null(const char *argument);
ORIEL_COLD int oriel_refuse_memory(void);

/* Stands for the class of a bad notification counter, whose number is known only at run time. */
enum { ORIEL_CLASS_NOTIFICATION = 120 };

int oriel_status_class(oriel_status_t status);
const char *oriel_class_name(int class);

#endif
