#include "watch/neighbours.h"

#include "base/system.h"
#include "common/layer.h"
#include "job/shadow.h"
#include "watch/arming.h"

#include <sys/uio.h>

#define LONGEST_WAIT (10 * ORIEL_SECOND)

/* Ranks on other nodes may have the same process id, so the mark tells which this is. */
typedef struct door {
    uint64_t mark;
    int64_t asked; /* for how long, until it has been done */
} door_t;

typedef struct card {
    long process;
    door_t *door;
    uint64_t mark;
} card_t;

static door_t own_door;
static card_t *cards;
static int card_count;

void oriel_neighbours_start(const oriel_comm_t *job)
{
    own_door.mark = oriel_mix((uint64_t)oriel_now() + (uint64_t)job->rank);
    card_t own = {ORIEL_SYSCALL(SYS_getpid), &own_door, own_door.mark};
    cards = oriel_reserve((size_t)job->size * sizeof *cards);
    oriel_gather(&oriel_inner, job, &own, cards, sizeof own);
    oriel_store_field(card_count, job->size);
}

static bool copy(long number, long process, void *here, void *there, size_t bytes)
{
    struct iovec local = {here, bytes}, remote = {there, bytes};
    return ORIEL_SYSCALL(number, process, &local, 1, &remote, 1) == (long)bytes;
}

bool oriel_neighbour_ask(long process, int64_t nanoseconds)
{
    for (int i = 0; i < oriel_load_field(card_count); i++) {
        const card_t *card = &cards[i];
        door_t door;
        if (card->process != process ||
            !copy(SYS_process_vm_readv, process, &door, card->door, sizeof door) ||
            door.mark != card->mark ||
            !copy(SYS_process_vm_writev, process, &nanoseconds, &card->door->asked,
                  sizeof nanoseconds))
            continue;
        for (int64_t end = oriel_now() + LONGEST_WAIT; oriel_now() < end;) {
            oriel_sleep(100 * ORIEL_MICROSECOND);
            if (!copy(SYS_process_vm_readv, process, &door, card->door, sizeof door))
                return false;
            if (door.asked == 0)
                return true;
        }
    }
    return false;
}

void oriel_neighbours_serve(void)
{
    int64_t asked = oriel_load_field(own_door.asked);
    if (asked == 0)
        return;
    oriel_arming_suspend(asked);
    oriel_store_field(own_door.asked, 0);
}
