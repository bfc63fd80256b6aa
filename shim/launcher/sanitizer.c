/* Part of liboriel.so. The sanitizer calls this before it has set up its shadow memory. */
#include "sanitizer.h"

__attribute__((visibility("default"), no_sanitize_address)) const char *__asan_default_options(void)
{
    return ORIEL_ASAN_OPTION;
}
