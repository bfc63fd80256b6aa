#include "subscribers.h"

_Atomic(oriel_memory_hooks_t *) oriel_subscribers;

void oriel_memory_subscribe(oriel_memory_hooks_t *hooks)
{
    hooks->next = oriel_subscribers;
    while (!atomic_compare_exchange_weak(&oriel_subscribers, &hooks->next, hooks))
        continue;
}

enum { WATCHED_WORDS = 3 };
static _Atomic(uint64_t *) watched_words[WATCHED_WORDS];

void oriel_memory_watch_loading(uint64_t *word)
{
    int i = 0;
    while (i < WATCHED_WORDS - 1 && watched_words[i] != NULL)
        i++;
    watched_words[i] = word;
}

void oriel_subscribers_note_loading(void)
{
    for (int i = 0; i < WATCHED_WORDS; i++) {
        uint64_t *word = watched_words[i];
        if (word != NULL)
            __atomic_add_fetch(word, 1, __ATOMIC_SEQ_CST);
    }
}

bool oriel_subscribers_copy(oriel_pages_t pages)
{
    for (const oriel_memory_hooks_t *hooks = oriel_subscribers; hooks; hooks = hooks->next)
        if (hooks->is_copied(hooks->context, pages))
            return true;
    return false;
}

void oriel_subscribers_unshare(oriel_pages_t pages)
{
    for (const oriel_memory_hooks_t *hooks = oriel_subscribers; hooks; hooks = hooks->next)
        hooks->unshare(hooks->context, pages);
}
