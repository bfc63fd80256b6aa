#include "route/parking.h"

#include "base/engine.h"
#include "fabric/message.h"
#include "route/serve.h"

#include <stdlib.h>

/* What may wait for one lock: far more than an honest origin's credit. */
#define PARKED_MAX (INT64_C(256) << 20)

typedef struct parked {
    ucs_list_link_t link;
    oriel_dev_win_t *win;
    oriel_claim_t claim;
    int origin;
    ucs_list_link_t batches; /* the first no longer asks for the lock */
    int64_t bytes;
} parked_t;

static UCS_LIST_HEAD(all_parked);

static int grant_what_is_free(oriel_effort_t effort);
static oriel_duty_t granting = {.poll = grant_what_is_free};

void oriel_parking_init(void)
{
    oriel_duty_add(&granting);
}

/* A neighbour that lets go of the lock rings the doorbell, but a reader's patience just runs out.
 */
static parked_t *park(oriel_dev_win_t *win, int origin, oriel_claim_t claim)
{
    parked_t *parked = oriel_must(malloc(sizeof *parked));
    *parked = (parked_t){.win = win, .claim = claim, .origin = origin};
    ucs_list_head_init(&parked->batches);
    ucs_list_add_tail(&all_parked, &parked->link);
    oriel_table_put(&win->parked, (uint64_t)origin, parked);
    atomic_fetch_add(&win->control->parked, 1);
    oriel_duty_need(&granting, ORIEL_NEED_POLLS | ORIEL_NEED_TICKS);
    return parked;
}

static void unpark(parked_t *parked, bool serves)
{
    oriel_dev_win_t *win = parked->win;
    ucs_list_del(&parked->link);
    oriel_table_take(&win->parked, (uint64_t)parked->origin);
    atomic_fetch_sub(&win->control->parked, 1);
    if (ucs_list_is_empty(&all_parked))
        oriel_duty_need(&granting, 0);
    for (oriel_message_t *batch; (batch = oriel_message_pop(&parked->batches)) != NULL;) {
        if (serves)
            oriel_parking_admit(win, batch->data, batch->length);
        oriel_message_free(batch);
    }
    free(parked);
}

void oriel_parking_admit(oriel_dev_win_t *win, const char *batch, int64_t length)
{
    oriel_header_t header;
    memcpy(&header, batch, sizeof header);
    parked_t *parked = oriel_table_count(&win->parked) == 0
                           ? NULL
                           : oriel_table_get(&win->parked, (uint64_t)header.rank);
    if (parked == NULL && (header.flags & ORIEL_FLAG_LOCK) != 0) {
        oriel_claim_t claim;
        header.flags &= (uint8_t)~ORIEL_FLAG_LOCK;
        if (oriel_lockword_take(&win->control->lock, oriel_header_lock_kind(&header), &claim))
            win->lent[oriel_header_lock_kind(&header)]++;
        else
            parked = park(win, header.rank, claim);
    }
    if (ORIEL_LIKELY(parked == NULL)) {
        oriel_serve_batch(win, header, batch + sizeof header, length - (int64_t)sizeof header);
    } else if ((parked->bytes += length) <= PARKED_MAX) {
        oriel_message_t *copy = oriel_message_copy(batch, length, length);
        memcpy(copy->data, &header, sizeof header);
        ucs_list_add_tail(&parked->batches, &copy->link);
    } else {
        oriel_serve_drop("a batch beyond its credit", header.rank);
    }
}

static int grant_what_is_free(oriel_effort_t effort)
{
    (void)effort;
    int granted = 0;
    parked_t *parked, *next;
    ucs_list_for_each_safe (parked, next, &all_parked, link) {
        if (oriel_lockword_retry(&parked->win->control->lock, &parked->claim)) {
            parked->win->lent[parked->claim.kind]++;
            unpark(parked, true);
            granted++;
        }
    }
    return granted;
}

void oriel_parking_clear(oriel_dev_win_t *win)
{
    parked_t *parked;
    for (size_t at = 0; (parked = oriel_table_next(&win->parked, &at)) != NULL;)
        unpark(parked, false);
    oriel_table_clear(&win->parked, NULL);
}
