#include "data/acc_lock.h"

void oriel_acc_lock_wait(oriel_acc_lock_t *lock)
{
    unsigned attempts = 0;
    do
        oriel_back_off(&attempts);
    while (oriel_load_relaxed(&lock->held) != 0 || !oriel_acc_lock_try(lock));
}

oriel_word_t oriel_acc_lock_next_word(oriel_acc_lock_t *lock, int64_t offset)
{
    oriel_word_t next = {INT64_MAX, INT64_MAX};
    for (int i = 0; i < lock->word_count; i++) {
        uint64_t key = oriel_load_relaxed(&lock->words[i]);
        int64_t start = (int64_t)(key / 4), end = start + (int64_t)(key % 4 * 4);
        if (end > offset && start < next.start)
            next = (oriel_word_t){start, end};
    }
    return next;
}

/* A wait for another word takes a vote away, so updates all over a table list none of it. */
void oriel_acc_lock_vote(oriel_acc_lock_t *lock, int64_t offset, int64_t width)
{
    uint64_t key = oriel_acc_lock_key(offset, width);
    if (lock->word_count == ORIEL_ACC_LOCK_WORDS ||
        oriel_acc_lock_next_word(lock, offset).start < offset + width)
        return;
    if (lock->votes == 0)
        lock->candidate = key;
    lock->votes += lock->candidate == key ? 1 : -1;
    if (lock->votes == ORIEL_ACC_LOCK_VOTES) {
        lock->votes = 0;
        oriel_store_release(&lock->words[lock->word_count], key);
        lock->word_count++;
    }
}
