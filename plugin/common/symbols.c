#include "symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SITES = ORIEL_SYMBOLS_MOST_SITES, FIXED_WORDS = 3 };

static bool has_symbol_table(int file)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (pread(file, &header, sizeof header, 0) != sizeof header)
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        off_t at = (off_t)(header.e_shoff + i * sizeof section);
        if (pread(file, &section, sizeof section, at) == sizeof section &&
            section.sh_type == SHT_SYMTAB)
            return true;
    }
    return false;
}

/* Not popen: a fork would copy the program, and a shell would read the path. The child gets none of
 * the preloads, and says nothing of its own. Returns its output, or NULL. */
static FILE *start(char **command, pid_t *child)
{
    int ends[2];
    char *environment[] = {"LC_ALL=C", NULL, NULL};
    posix_spawn_file_actions_t actions;
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strncmp(*variable, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) == 0)
            environment[1] = *variable;
    }
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawnp(child, command[0], &actions, NULL, command, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = error == 0 ? fdopen(ends[0], "r") : NULL;
    if (output == NULL)
        close(ends[0]);
    return output;
}

/* `place` is FILE:LINE, where either may be question marks, and a remark may follow. In a stripped
 * file addr2line names the last exported function before the address, wherever that one ends. */
static void take_answer(char *function, char *place, bool stripped, oriel_site_t *site)
{
    char *colon = strrchr(place, ':');
    site->line = colon != NULL ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (site->line > 0)
        snprintf(site->file, sizeof site->file, "%.*s", (int)(colon - place), place);
    bool certain = site->line > 0 || !stripped || site->function[0] != '\0';
    if (certain && function[0] != '?')
        snprintf(site->function, sizeof site->function, "%.*s", (int)strcspn(function, "\n"),
                 function);
}

static void ask(oriel_site_t **sites, size_t count, bool stripped)
{
    char addresses[MOST_SITES][24], *function = NULL, *place = NULL;
    char *command[FIXED_WORDS + MOST_SITES + 1] = {"addr2line", "-Cfe", sites[0]->object};
    size_t function_bytes = 0, place_bytes = 0;
    pid_t child;
    for (size_t i = 0; i < count; i++) {
        snprintf(addresses[i], sizeof addresses[i], "0x%" PRIx64, sites[i]->offset);
        command[FIXED_WORDS + i] = addresses[i];
    }
    FILE *output = start(command, &child);
    if (output == NULL)
        return;
    for (size_t i = 0; i < count && getline(&function, &function_bytes, output) > 0 &&
                       getline(&place, &place_bytes, output) > 0;
         i++)
        take_answer(function, place, stripped, sites[i]);
    free(function);
    free(place);
    fclose(output);
    waitpid(child, NULL, 0);
}

/* A program may be rebuilt while a job runs it. */
static void resolve_object(oriel_site_t **sites, size_t count)
{
    struct stat status;
    int file = open(sites[0]->object, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    if (fstat(file, &status) == 0 && (uint64_t)status.st_mtime == sites[0]->stamp)
        ask(sites, count, !has_symbol_table(file));
    close(file);
}

void oriel_symbols_resolve(oriel_site_t *const *sites, size_t count)
{
    bool asked[MOST_SITES] = {false};
    for (size_t first = 0; first < count; first++) {
        oriel_site_t *of_object[MOST_SITES];
        size_t found = 0;
        for (size_t i = first; i < count; i++) {
            if (!asked[i] && strcmp(sites[i]->object, sites[first]->object) == 0) {
                asked[i] = true;
                of_object[found++] = sites[i];
            }
        }
        if (found > 0 && of_object[0]->object[0] != '\0')
            resolve_object(of_object, found);
    }
}
