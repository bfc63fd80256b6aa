/* The plugins' inline helpers, and three more that the device needs. */
#ifndef ORIEL_UCX_BASE_UTIL_H
#define ORIEL_UCX_BASE_UTIL_H

#include <assert.h>
#include <internal/util.h>

/* One step of waiting for a short critical section, whose holder may share this core. */
void oriel_back_off(unsigned *attempts);

uint64_t oriel_hash_text(uint64_t seed, const char *text);

bool oriel_has_address_space(int64_t size);

#endif
