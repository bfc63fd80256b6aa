#include "proto/thresholds.h"

#include "transport/registration.h"

#include <inttypes.h>
#include <stdio.h>

oriel_thresholds_t oriel_thresholds;

void oriel_thresholds_init(void)
{
#define SET(field, value, meaning) oriel_thresholds.field = (value);
    ORIEL_THRESHOLDS(SET)
}

static void emit_one(oriel_emit_fn *emit, void *context, const char *key, int64_t value,
                     const char *meaning)
{
    char text[128];
    snprintf(text, sizeof text, "%-8" PRId64 " %s", value, meaning);
    emit(context, key, text);
}

void oriel_thresholds_emit(oriel_emit_fn *emit, void *context)
{
#define EMIT(field, value, meaning)                                                                \
    emit_one(emit, context, "threshold " #field, oriel_thresholds.field, meaning);
    ORIEL_THRESHOLDS(EMIT)
}
