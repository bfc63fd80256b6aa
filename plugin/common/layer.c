#include "layer.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { SPINS_BEFORE_YIELD = 64 };

void oriel_gather(const oriel_device_v1_t *inner, const oriel_comm_t *comm, const void *mine,
                  void *all, size_t bytes)
{
    if (comm->size == 1) {
        memcpy(all, mine, bytes);
        return;
    }
    comm->allgather(comm->context, mine, all, bytes);
    for (unsigned spins = 0; !comm->finished(comm->context); spins++) {
        if (inner->MPID_Progress() == 0 && spins >= SPINS_BEFORE_YIELD)
            sched_yield();
    }
}

char *oriel_setting_path(oriel_setting_id_t id)
{
    size_t length;
    const char *text = oriel_text_trim(oriel_setting_text(id), &length);
    if (length == 0)
        return NULL;
    char *path = NULL, *directory = *text == '/' ? NULL : getcwd(NULL, 0);
    if (asprintf(&path, "%s%s%.*s", directory ? directory : "", directory ? "/" : "", (int)length,
                 text) < 0)
        path = NULL;
    free(directory);
    return path;
}
