/* Spawning, so that the children run under Oriel too. Only the root has commands to change. */
#include "host/child.h"
#include "host/runtime.h"
#include "host/stop.h"

#include <argz.h>
#include <stdlib.h>

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory == NULL)
        oriel_stop("no memory for the command line of a spawned program");
    return memory;
}

static bool is_root(int root, MPI_Comm comm)
{
    int rank = -1;
    return comm != MPI_COMM_NULL && oriel_runtime_has_mpi() &&
           PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

static unsigned next_job(void)
{
    static unsigned jobs;
    return __atomic_add_fetch(&jobs, 1, __ATOMIC_RELAXED);
}

static const char *read_key(MPI_Info info, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    int found = 0;
    if (info != MPI_INFO_NULL)
        PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    return found ? value : NULL;
}

/* The new command and its arguments, then NULL; or NULL to keep the old. For free_words. */
static char **rewrite(const char *command, char **arguments, MPI_Info info, unsigned job)
{
    char wdir[MPI_MAX_INFO_VAL + 1], path[MPI_MAX_INFO_VAL + 1];
    oriel_child_t child = {command, arguments, read_key(info, "wdir", wdir),
                           read_key(info, "path", path), job};
    size_t length;
    char *text = oriel_child_command(&child, &length);
    if (text == NULL)
        return NULL;
    char **words = (char **)allocate(argz_count(text, length) + 1, sizeof *words);
    argz_extract(text, length, words);
    return words;
}

static void free_words(char **words)
{
    if (words != NULL)
        free(words[0]);
    free((void *)words);
}

ORIEL_EXPORT int oriel_MPI_Comm_spawn(const char *command, char **arguments, int processes,
                                      MPI_Info info, int root, MPI_Comm comm, MPI_Comm *children,
                                      int *codes)
{
    char **words = is_root(root, comm) ? rewrite(command, arguments, info, next_job()) : NULL;
    int code = oriel_mpi.Comm_spawn(words != NULL ? words[0] : command,
                                    words != NULL ? words + 1 : arguments, processes, info, root,
                                    comm, children, codes);
    free_words(words);
    return code;
}

ORIEL_EXPORT int oriel_MPI_Comm_spawn_multiple(int count, char **commands, char ***arguments,
                                               const int *processes, const MPI_Info *infos,
                                               int root, MPI_Comm comm, MPI_Comm *children,
                                               int *codes)
{
    static char *none[] = {NULL};
    if (!is_root(root, comm) || count <= 0 || commands == NULL || infos == NULL)
        return oriel_mpi.Comm_spawn_multiple(count, commands, arguments, processes, infos, root,
                                             comm, children, codes);
    char **new_commands = (char **)allocate(count, sizeof *new_commands);
    char ***new_arguments = (char ***)allocate(count, sizeof *new_arguments);
    char ***words = (char ***)allocate(count, sizeof *words);
    unsigned job = next_job();
    for (int i = 0; i < count; i++) {
        char **given = arguments != NULL ? arguments[i] : none;
        words[i] = rewrite(commands[i], given, infos[i], job);
        new_commands[i] = words[i] != NULL ? words[i][0] : commands[i];
        new_arguments[i] = words[i] != NULL ? words[i] + 1 : given;
    }
    int code = oriel_mpi.Comm_spawn_multiple(count, new_commands, new_arguments, processes, infos,
                                             root, comm, children, codes);
    for (int i = 0; i < count; i++)
        free_words(words[i]);
    free((void *)words);
    free((void *)new_arguments);
    free((void *)new_commands);
    return code;
}
