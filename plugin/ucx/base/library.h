/* Libraries that are loaded only when a job first needs them. */
#ifndef ORIEL_UCX_BASE_LIBRARY_H
#define ORIEL_UCX_BASE_LIBRARY_H

/* The library in this process that defines `symbol`, whatever its name, or NULL. */
void *oriel_library_find(const char *symbol);

/* Loads `name` for good from `directory`, or if it is not there, from where the dynamic linker
 * would. On failure it gives NULL, and a cause that lasts until this thread's next such call. */
void *oriel_library_load(const char *name, const char *directory, const char **cause);

/* What a call of `symbol` would reach had the device been linked to `library`, or NULL. */
void *oriel_library_symbol(void *library, const char *symbol);

#endif
