/* Two chores that each layer has. */
#ifndef ORIEL_COMMON_LAYER_H
#define ORIEL_COMMON_LAYER_H

#include <internal/settings.h>
#include <oriel/device.h>

/* A blocking allgather. It drives `inner`, since a peer may need serving before it can join in. */
void oriel_gather(const oriel_device_v1_t *inner, const oriel_comm_t *comm, const void *mine,
                  void *all, size_t bytes);

/* The file that a setting names, or NULL. The path is absolute, because the program may change
 * directory before the file is written. It comes from malloc. */
char *oriel_setting_path(oriel_setting_id_t id);

#endif
