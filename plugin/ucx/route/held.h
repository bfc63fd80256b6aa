/* Short puts and gets that could go by rkey are held back until their flush. A few then go by rkey,
 * in two packets each and with no help from the target. More of them, or any message that must be
 * sent anyway, turn them into records of a batch. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_HELD_H
#define ORIEL_UCX_ROUTE_HELD_H

#include "route/keys.h"

enum { ORIEL_HELD_MAX = 4, ORIEL_HELD_BYTES_MAX = 8 << 10 };

/* Copies a put's data. */
void oriel_held_add(oriel_key_t *key, oriel_action_t action, int issuer, int64_t offset,
                    char *buffer, int64_t bytes);

/* Ends the holding, if anything is held: by rkey as far as the keys are valid, or into the batch.
 */
void oriel_held_release(oriel_peer_t *peer, bool by_rkey);

#endif
