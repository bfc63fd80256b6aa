/* Functions, files and lines of sites, from binutils' addr2line. */
#ifndef ORIEL_PROFILE_SYMBOLS_H
#define ORIEL_PROFILE_SYMBOLS_H

#include "ledger.h"

/* Adds what the object files know to the site of each row, running addr2line once for each file.
 * A site stays as it is if there is no addr2line on PATH, or its file is gone or has changed. */
void oriel_symbols_resolve(oriel_ledger_t *ledger);

#endif
