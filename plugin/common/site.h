/* Sites: the places in a program where it calls MPI, or touches memory. */
#ifndef ORIEL_COMMON_SITE_H
#define ORIEL_COMMON_SITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { ORIEL_FUNCTION_BYTES = 256, ORIEL_PATH_BYTES = 1024 };

/* Plain data, which travels between ranks. What is not known is empty or zero. */
typedef struct oriel_site {
    uint64_t key;    /* the same on every rank, wherever the code was loaded */
    uint64_t offset; /* an address within the call, as the object file counts them */
    uint64_t stamp;  /* when the object file was last written */
    uint32_t line, in_library;
    char object[ORIEL_PATH_BYTES]; /* the executable or library; empty for Python */
    char function[ORIEL_FUNCTION_BYTES], file[ORIEL_PATH_BYTES];
} oriel_site_t;

/* The call that led this thread into MPI: the nearest outside Oriel, the host and PMPI tools. A
 * site is looked up once and lives for ever; it has only what the dynamic linker or Python knows.
 * Never NULL. Thread-safe. */
const oriel_site_t *oriel_site_of_caller(void);

/* The same, and quicker if the program made that call itself, which returns to `address`. It
 * passes over the library for coarrays too, to the statement that used one. */
const oriel_site_t *oriel_site_of_return(const void *address);

/* The site of one instruction, whoever it belongs to. */
const oriel_site_t *oriel_site_of_code(uintptr_t address);

static inline const char *oriel_path_tail(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

/* FNV-1a, which gives every rank the same key for a text. */
static inline uint64_t oriel_key_mix(uint64_t seed, const char *text)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    uint64_t key = (UINT64_C(0xcbf29ce484222325) ^ seed) * prime;
    for (; *text != '\0'; text++)
        key = (key ^ (unsigned char)*text) * prime;
    return key;
}

#endif
