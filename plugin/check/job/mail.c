#include "job/mail.h"

#include "base/gaps.h"
#include "job/shadow.h"
#include "race/lock.h"
#include "race/memory.h"
#include "race/snapshots.h"

#include <string.h>

enum { MOST_LETTERS = 1 << 18, MANY_LETTERS = 1024, SMALLEST_RING = 128 << 10, CLOCKS_IN_RING = 8 };

/* A ring holds items: one of these words, and then a clock or a touch that began with that clock.
 */
enum { ITEM_CLOCK, ITEM_TOUCH };

/* Counts of bytes since the start, for one pair of ranks. */
typedef struct peer {
    uint64_t sent, known_read; /* to it */
    uint64_t snapshot;         /* of the last clock from it */
} peer_t;

static oriel_supply_t supply = {.size = sizeof(oriel_letter_t), .capacity = MOST_LETTERS};
static oriel_letter_t *posted, **posted_end = &posted;
static int posted_count;

static int64_t ring_bytes, rings_at, written_at, read_at;
static peer_t *peers;
static oriel_spinlock_t sending; /* guards the batch, and the first two counts of each peer */
static char *batch;

void oriel_mail_start(void)
{
    int64_t ranks = oriel_clocks.ranks, counts = ranks * (int64_t)sizeof(uint64_t);
    ring_bytes = oriel_max(SMALLEST_RING, CLOCKS_IN_RING * (int64_t)oriel_clocks.bytes);
    written_at = oriel_shadow_claim(counts, counts);
    read_at = oriel_shadow_claim(counts, counts);
    rings_at = oriel_shadow_claim(ranks * ring_bytes, 0);
    peers = oriel_reserve((size_t)ranks * sizeof *peers);
    batch = oriel_reserve((size_t)ring_bytes);
}

oriel_letter_t *oriel_letter_new(void)
{
    oriel_letter_t *letter = oriel_supply_take(&supply);
    if (letter == NULL)
        oriel_gap_note(ORIEL_GAP_TOO_MANY_PENDING);
    return letter;
}

static void discard(oriel_letter_t *letter)
{
    oriel_supply_give(&supply, letter);
}

void oriel_letter_post(oriel_letter_t *letter)
{
    if (letter->owner == oriel_clocks.rank) {
        oriel_memory_enter_operation(&letter->touch, letter->snapshot);
        discard(letter);
        return;
    }
    letter->next = NULL;
    *posted_end = letter;
    posted_end = &letter->next;
    oriel_store_field(posted_count, posted_count + 1);
}

static int64_t append(int64_t used, uint64_t kind, const void *item, size_t bytes)
{
    memcpy(batch + used, &kind, sizeof kind);
    memcpy(batch + used + sizeof kind, item, bytes);
    return used + (int64_t)(sizeof kind + bytes);
}

/* Moves the first letters, as long as they have one owner, into the batch. Returns its bytes. */
static int64_t fill_batch(int *owner)
{
    int64_t used = 0;
    uint64_t last_snapshot = 0;
    *owner = posted->owner;
    for (oriel_letter_t *letter;
         (letter = posted) != NULL && letter->owner == *owner && used < ring_bytes / 4;) {
        const uint64_t *clock = oriel_snapshot_clock(letter->snapshot);
        if (clock == NULL) {
            oriel_gap_note(ORIEL_GAP_TOO_MANY_PENDING);
        } else {
            if (letter->snapshot != last_snapshot)
                used = append(used, ITEM_CLOCK, clock, oriel_clocks.bytes);
            used = append(used, ITEM_TOUCH, &letter->touch, sizeof letter->touch);
            last_snapshot = letter->snapshot;
        }
        posted = letter->next;
        oriel_store_field(posted_count, posted_count - 1);
        discard(letter);
    }
    if (posted == NULL)
        posted_end = &posted;
    return used;
}

/* The count goes last, and stays as it is until the flush that the next batch makes. */
static void send_batch(int owner, int64_t bytes)
{
    peer_t *peer = &peers[owner];
    int64_t own_count = oriel_clocks.rank * (int64_t)sizeof(uint64_t);
    for (int tries = 0; (int64_t)(peer->sent - peer->known_read) + bytes > ring_bytes; tries++) {
        if (tries > 0)
            oriel_sleep(100 * ORIEL_MICROSECOND);
        oriel_shadow_update(owner, read_at + own_count, ORIEL_OP_NO_OP, NULL, &peer->known_read, 1);
        oriel_shadow_flush();
    }
    int64_t ring = rings_at + oriel_clocks.rank * ring_bytes, at = (int64_t)peer->sent % ring_bytes;
    int64_t before_end = oriel_min(bytes, ring_bytes - at);
    oriel_shadow_put(owner, ring + at, batch, before_end);
    if (before_end < bytes)
        oriel_shadow_put(owner, ring, batch + before_end, bytes - before_end);
    oriel_shadow_flush();
    peer->sent += (uint64_t)bytes;
    oriel_shadow_update(owner, written_at + own_count, ORIEL_OP_REPLACE, &peer->sent, NULL, 1);
}

void oriel_mail_send(void)
{
    oriel_spin_lock(&sending);
    while (oriel_load_field(posted_count) > 0) {
        int owner;
        oriel_race_lock();
        int64_t bytes = fill_batch(&owner);
        oriel_race_unlock();
        if (bytes > 0)
            send_batch(owner, bytes);
    }
    oriel_spin_unlock(&sending);
}

void oriel_mail_send_if_many(void)
{
    if (oriel_load_field(posted_count) >= MANY_LETTERS)
        oriel_mail_send();
}

static void copy_out(const char *ring, uint64_t *position, void *to, size_t bytes)
{
    size_t at = *position % (uint64_t)ring_bytes;
    size_t before_end = (size_t)oriel_min((int64_t)bytes, ring_bytes - (int64_t)at);
    memcpy(to, ring + at, before_end);
    memcpy((char *)to + before_end, ring, bytes - before_end);
    *position += bytes;
}

static void receive_from(int origin, uint64_t *read, uint64_t written)
{
    const char *ring = oriel_shadow_at(rings_at + origin * ring_bytes);
    uint64_t position = *read;
    while (position < written) {
        uint64_t kind, *clock;
        oriel_touch_t touch;
        copy_out(ring, &position, &kind, sizeof kind);
        if (kind == ITEM_CLOCK) {
            peers[origin].snapshot = oriel_snapshot_add(&clock);
            copy_out(ring, &position, clock, oriel_clocks.bytes);
        } else {
            copy_out(ring, &position, &touch, sizeof touch);
            oriel_memory_enter_operation(&touch, peers[origin].snapshot);
        }
    }
    oriel_store_field(*read, position);
}

bool oriel_mail_receive(void)
{
    uint64_t *written = oriel_shadow_at(written_at), *read = oriel_shadow_at(read_at);
    bool has_received = false;
    for (int origin = 0; origin < oriel_clocks.ranks; origin++) {
        uint64_t count = oriel_load_field(written[origin]);
        if (count > read[origin]) {
            receive_from(origin, &read[origin], count);
            has_received = true;
        }
    }
    return has_received;
}
