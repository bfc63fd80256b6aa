/* What the dynamic linker does not tell about a library, given its handle from dlopen. */
#ifndef ORIEL_BINDINGS_LIBRARY_H
#define ORIEL_BINDINGS_LIBRARY_H

#include <stdbool.h>

/* Makes the library's own calls of the function `name` go to `replacement`, having set `original`
 * to where they went. False if it has no such calls, or they are not bound yet. */
bool oriel_library_redirect(void *library, const char *name, void *replacement, void **original);

/* Sets each of `count` functions that the library need not export, from the symbol table in its
 * file. False if one is not there, or if the file is no longer the one that was loaded. */
bool oriel_library_find_functions(void *library, const char *const *names, void **functions,
                                  int count);

#endif
