#include "api/api.h"

#include "transport/transport.h"
#include "win/target.h"

#include <stdlib.h>

oriel_status_t oriel_win_set_info(oriel_dev_win_t *win, oriel_hints_t hints)
{
    oriel_engine_lock();
    oriel_win_hints_t old = win->hints;
    oriel_hints_read(&win->hints, hints);
    oriel_store_relaxed(&win->is_host_only, win->hints.is_host_only);
    /* The memory stays where it is. */
    win->hints.alignment = old.alignment;
    if (win->flavor == ORIEL_SHARED)
        win->hints.noncontiguous = old.noncontiguous;
    oriel_engine_unlock();
    return ORIEL_OK;
}

static int64_t bytes_for_unused_targets(const oriel_dev_win_t *win)
{
    size_t each = (win->infos != NULL ? sizeof *win->infos : 0) +
                  (win->shared.offsets != NULL ? sizeof *win->shared.offsets : 0);
    return (int64_t)each * (win->size - 1);
}

oriel_status_t oriel_win_get_info(oriel_dev_win_t *win, oriel_emit_fn *emit, void *context)
{
    oriel_gpu_look();
    oriel_engine_lock();
    oriel_win_hints_t hints = win->hints;
    if (hints.asserted_kinds != NULL)
        hints.asserted_kinds = oriel_must(strdup(hints.asserted_kinds));
    const struct {
        const char *key;
        int64_t value;
    } counters[] = {
        {"oriel_messages", win->stats.messages},
        {"oriel_message_bytes", win->stats.message_bytes},
        {"oriel_round_trips", win->stats.round_trips},
        {"oriel_rkey_bytes", win->stats.rkey_bytes},
        {"oriel_copy_bytes", oriel_load_relaxed(&win->stats.copy_bytes)},
        {"oriel_helped_bytes", oriel_load_relaxed(&win->stats.helped_bytes)},
        {"oriel_peers", win->target_count},
        {"oriel_peer_bytes", bytes_for_unused_targets(win)},
        {"oriel_process_messages", oriel_process_messages},
        {"oriel_lookup_messages", oriel_lookup_traffic.messages_sent},
        {"oriel_lookup_bytes", oriel_lookup_traffic.bytes_received},
        {"oriel_endpoints", oriel_ucp_facts().endpoints},
        {"oriel_segments", oriel_segment_count()},
    };
    oriel_engine_unlock();
    oriel_hints_emit(&hints, emit, context);
    free(hints.asserted_kinds);
    if (win->has_card_atomics || oriel_hints_ask_for_words(&hints))
        emit(context, "oriel_atomics", win->has_card_atomics ? "card" : "cpu");
    for (size_t i = 0; hints.counters && i < sizeof counters / sizeof *counters; i++)
        oriel_emit_number(emit, context, counters[i].key, counters[i].value);
    return ORIEL_OK;
}

/* This device keeps the communicator's order. */
oriel_status_t oriel_win_get_group(oriel_dev_win_t *win, int *members)
{
    for (int rank = 0; rank < win->size; rank++)
        members[rank] = rank;
    return ORIEL_OK;
}

void oriel_win_set_name(oriel_dev_win_t *win, const char *name)
{
    oriel_engine_lock();
    free(win->name);
    win->name = strdup(name);
    oriel_engine_unlock();
}
