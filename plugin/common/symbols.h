/* Functions, files and lines of sites, from binutils' addr2line. */
#ifndef ORIEL_COMMON_SYMBOLS_H
#define ORIEL_COMMON_SYMBOLS_H

#include "site.h"

enum { ORIEL_SYMBOLS_MOST_SITES = 512 };

/* Adds what the object files know to each of `count` sites, running addr2line once for each file.
 * A site stays as it is if there is no addr2line on PATH, or its file is gone or has changed. */
void oriel_symbols_resolve(oriel_site_t *const *sites, size_t count);

#endif
