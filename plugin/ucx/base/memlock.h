/* RLIMIT_MEMLOCK, which bounds the memory that a network card may pin. */
#ifndef ORIEL_UCX_BASE_MEMLOCK_H
#define ORIEL_UCX_BASE_MEMLOCK_H

#include <stdbool.h>
#include <stddef.h>

enum { ORIEL_MEMLOCK_TEXT = 32 };

/* The limit, as "unlimited" or "8192 KiB". */
void oriel_memlock_describe(char text[ORIEL_MEMLOCK_TEXT]);
/* Whether it is below this machine's memory, so that a window might not fit. */
bool oriel_memlock_is_low(void);
/* Whether this process may pin `bytes` more. */
bool oriel_memlock_allows(size_t bytes);
/* Whether half of a low limit would still be free after that. */
bool oriel_memlock_leaves_half(size_t bytes);
/* Warns of what could not be pinned, and names the limit. Only a process's first call warns. */
__attribute__((format(printf, 1, 2))) void oriel_memlock_warn(const char *format, ...);

#endif
