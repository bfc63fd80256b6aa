/* The command line that starts a spawned program under Oriel, with this process's settings. A child
 * gets its environment from mpiexec, not from its parent, and hosts share no way to add to it. */
#ifndef ORIEL_BINDINGS_CHILD_H
#define ORIEL_BINDINGS_CHILD_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Notes where the installation keeps its devices, which tells where its launcher is. */
void oriel_child_set_directory(const char *devices);

typedef struct oriel_child {
    const char *command;
    char *const *arguments;  /* or NULL */
    const char *wdir, *path; /* MPI's info keys, or NULL */
    unsigned job;            /* tells this process's spawns apart */
} oriel_child_t;

/* Gives the words of the new command line, as an argz vector for the caller to free. Gives NULL if
 * the host should get the command as it is: for one that can't be found, the host has the error. */
char *oriel_child_command(const oriel_child_t *child, size_t *length);

#ifdef __cplusplus
}
#endif

#endif
