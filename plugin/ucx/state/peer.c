#include "state/peer.h"

#include "base/engine.h"
#include "fabric/link.h"
#include "wireup/local.h"

#include <stdlib.h>

/* Fills empty slots, so that the fast path needs no test for NULL. */
static oriel_peer_t nobody = {.rank = -1};

/* An outgrown table stays readable, so the slot after a table's last remembers the one before. */
static oriel_view_table_t *new_table(uint64_t slots, oriel_view_table_t *outgrown)
{
    oriel_view_table_t *table =
        oriel_must(malloc(sizeof *table + (slots + 1) * sizeof *table->slots));
    table->mask = slots - 1;
    for (uint64_t i = 0; i < slots; i++)
        table->slots[i] = &nobody.view;
    table->slots[slots] = (void *)outgrown;
    return table;
}

void oriel_peers_init(oriel_dev_win_t *win)
{
    win->views.table = new_table(8, NULL);
    win->views.pass = 1;
    ucs_list_head_init(&win->pending);
}

/* Ranks a power of two apart, as in a barrier, share a first slot; each then goes its own way. */
static oriel_view_t **slot_for(oriel_view_table_t *table, int rank, oriel_peer_t **peer)
{
    for (uint32_t at = (uint32_t)rank;; at += (uint32_t)oriel_mix((uint64_t)rank) | 1) {
        *peer = (oriel_peer_t *)oriel_acquire_field(table->slots[at & table->mask]);
        if ((*peer)->rank == rank || *peer == &nobody)
            return &table->slots[at & table->mask];
    }
}

oriel_peer_t *oriel_peer_find(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer;
    slot_for(oriel_acquire_field(win->views.table), rank, &peer);
    return peer == &nobody ? NULL : peer;
}

oriel_peer_t *oriel_peer_next(oriel_dev_win_t *win, uint32_t *position)
{
    oriel_view_table_t *table = oriel_acquire_field(win->views.table);
    while (*position <= table->mask) {
        oriel_view_t *view = oriel_acquire_field(table->slots[(*position)++]);
        if (view != &nobody.view)
            return (oriel_peer_t *)view;
    }
    return NULL;
}

static void place(oriel_view_table_t *table, oriel_peer_t *peer)
{
    oriel_peer_t *occupant;
    oriel_release_field(*slot_for(table, peer->rank, &occupant), &peer->view);
}

static void insert(oriel_dev_win_t *win, oriel_peer_t *peer)
{
    oriel_view_table_t *table = win->views.table;
    if (2 * (uint64_t)win->peer_count++ > table->mask) {
        table = new_table(2 * (table->mask + 1), table);
        oriel_peer_t *old;
        for (uint32_t position = 0; (old = oriel_peer_next(win, &position)) != NULL;)
            place(table, old);
    }
    place(table, peer);
    oriel_release_field(win->views.table, table);
}

static void map_peer(oriel_dev_win_t *win, oriel_peer_t *peer, oriel_place_t control)
{
    bool is_self = peer->rank == win->rank;
    if (!is_self && (!peer->process->is_neighbour || oriel_config.force != ORIEL_FORCE_NOTHING))
        return;
    peer->control = oriel_process_reach(peer->process, control);
    if (peer->control == NULL)
        return;
    if (win->flavor == ORIEL_SHARED)
        peer->view.base = oriel_address(win->shared.base) + win->shared.offsets[peer->rank];
    else if (peer->size > 0)
        peer->view.base = oriel_address(oriel_process_reach(peer->process, peer->control->memory));
    if (is_self || peer->view.base != 0)
        peer->view.size = peer->size;
}

static void note_mapping_failure(const oriel_process_t *process)
{
    const char *cause =
        process->mappings == NULL ? NULL : oriel_mappings_trouble(process->mappings);
    if (cause != NULL)
        oriel_local_note_failure(cause);
}

static oriel_peer_t *add(oriel_dev_win_t *win, int rank, oriel_process_t *process,
                         oriel_win_info_t info)
{
    oriel_peer_t *peer = oriel_must(malloc(sizeof *peer));
    *peer = (oriel_peer_t){.view = {.unit = info.extent.unit, .region.sequence = 1},
                           .rank = rank,
                           .size = info.extent.size,
                           .win = win,
                           .process = process};
    ucs_list_head_init(&peer->unsent);
    ucs_list_head_init(&peer->stream.requests);
    ucs_list_head_init(&peer->rdma.held);
    ucs_list_head_init(&peer->rdma.running);
    ucs_list_head_init(&peer->rdma.queries);
    map_peer(win, peer, info.control);
    note_mapping_failure(peer->process);
    /* A neighbour may reply through the inbox even where requests cannot go that way. */
    peer->stream.limit =
        peer->process->is_neighbour ? ORIEL_INBOX_MESSAGE_MAX : ORIEL_NETWORK_MESSAGE_MAX;
    insert(win, peer);
    return peer;
}

/* Whether the two ranks tell each other their extents. Both come to the same answer. */
static bool must_ask(const oriel_dev_win_t *win, int rank)
{
    return win->infos == NULL && !win->is_uniform && !oriel_group_is_neighbour(win->group, rank);
}

/* Finds what can be had without asking. False until a neighbour has put the window in its table. */
static bool find_info(const oriel_dev_win_t *win, int rank, const oriel_process_t *process,
                      oriel_win_info_t *info)
{
    const oriel_window_table_t *table = oriel_process_windows(process);
    const oriel_win_info_t unmapped = {.extent = win->extent};
    const oriel_win_info_t *found = win->infos != NULL ? &win->infos[rank]
                                    : table != NULL    ? oriel_window_table_find(table, win->id)
                                                       : &unmapped;
    if (found != NULL)
        *info = *found;
    return found != NULL;
}

oriel_peer_t *oriel_peer_get_locked(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_find(win, rank);
    if (peer != NULL || must_ask(win, rank))
        return peer;
    oriel_win_info_t info;
    oriel_process_t *process = oriel_group_member(win->group, rank);
    return find_info(win, rank, process, &info) ? add(win, rank, process, info) : NULL;
}

static void send_extent(const oriel_dev_win_t *win, oriel_process_t *process, uint8_t flags)
{
    struct {
        oriel_header_t header;
        oriel_extent_t extent;
    } note = {{win->id, 0, win->rank, ORIEL_KIND_EXTENT, flags, 0}, win->extent};
    oriel_lookup_traffic.messages_sent++;
    oriel_link_send(process, ORIEL_ORIGIN, oriel_message_copy(&note, sizeof note, sizeof note),
                    NULL);
}

void oriel_peer_take_extent(oriel_dev_win_t *win, int rank, oriel_extent_t extent, bool is_asking)
{
    oriel_win_info_t info;
    oriel_process_t *process = oriel_group_member(win->group, rank);
    oriel_lookup_traffic.bytes_received += sizeof(oriel_header_t) + sizeof extent;
    if (oriel_peer_find(win, rank) != NULL || !find_info(win, rank, process, &info))
        return;
    if (is_asking)
        send_extent(win, process, 0);
    add(win, rank, process, (oriel_win_info_t){extent, info.control});
}

static ORIEL_OUT_OF_LINE oriel_peer_t *look_up(oriel_dev_win_t *win, int rank)
{
    oriel_wait_t wait = {.call = "the first access to a rank", .subject = win};
    oriel_peer_t *peer;
    oriel_engine_lock();
    if (must_ask(win, rank) && oriel_peer_find(win, rank) == NULL)
        send_extent(win, oriel_group_member(win->group, rank), ORIEL_FLAG_ACK);
    while ((peer = oriel_peer_get_locked(win, rank)) == NULL)
        oriel_wait_step_locked(&wait, "the size of the window", rank);
    oriel_engine_unlock();
    return peer;
}

oriel_peer_t *oriel_peer_get(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_find(win, rank);
    if (ORIEL_LIKELY(peer != NULL))
        return peer;
    oriel_engine_lock();
    peer = oriel_peer_get_locked(win, rank);
    oriel_engine_unlock();
    return peer != NULL ? peer : look_up(win, rank);
}

void oriel_peer_set_pending(oriel_peer_t *peer, bool is_pending)
{
    oriel_dev_win_t *win = peer->win;
    if (oriel_acquire_field(peer->view.is_pending) == is_pending)
        return;
    if (is_pending)
        ucs_list_add_tail(&win->pending, &peer->pending);
    else
        ucs_list_del(&peer->pending);
    oriel_release_field(win->views.has_pending, !ucs_list_is_empty(&win->pending));
    oriel_release_field(peer->view.is_pending, is_pending);
}

void oriel_peers_destroy(oriel_dev_win_t *win)
{
    oriel_peer_t *peer;
    for (uint32_t position = 0; (peer = oriel_peer_next(win, &position)) != NULL;) {
        if (peer->process->mappings != NULL)
            oriel_mappings_sweep(peer->process->mappings);
        free(peer->stream.landing.sites);
        free(peer);
    }
    for (oriel_view_table_t *table = win->views.table, *next; table != NULL; table = next) {
        next = (void *)table->slots[table->mask + 1];
        free(table);
    }
}
