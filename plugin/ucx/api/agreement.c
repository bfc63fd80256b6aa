#include "api/agreement.h"

#include "route/dispatch.h"
#include "wireup/full.h"
#include "wireup/trouble.h"

#include <stdlib.h>

/* For two ranks an allgather is no more than a maximum, and saves every later question. */
enum { SPARSE_RANKS_MIN = 3 };

/* What one rank tells all the others in an allgather. */
typedef struct offer {
    oriel_membership_t membership;
    uint64_t id;
    oriel_part_t part;
    int64_t trouble;
    uint8_t status, flavor, alignment_bits, noncontiguous, unused[4];
} offer_t;

static offer_t make_offer(const oriel_dev_win_t *win, oriel_status_t status)
{
    static _Atomic(uint64_t) serial;
    return (offer_t){
        .id = oriel_mix(oriel_config.uid + atomic_fetch_add(&serial, 1)) | ORIEL_WINDOW_ID_BIT,
        .part = {win->extent, oriel_segment_place(win->control, sizeof *win->control)},
        .trouble = oriel_trouble_note(win->rank),
        .status = (uint8_t)status,
        .flavor = (uint8_t)win->flavor,
        .alignment_bits = (uint8_t)__builtin_ctzll((uint64_t)oriel_max(win->hints.alignment, 1)),
        .noncontiguous = win->hints.noncontiguous,
    };
}

/* The id is rank 0's: a maximum of many random ones would have few random bits. */
static oriel_terms_t terms_of(const offer_t *offer, int rank)
{
    return (oriel_terms_t){
        .failure = oriel_vote(offer->status != ORIEL_OK, rank, offer->status),
        .id = rank == 0 ? (int64_t)offer->id : INT64_MIN,
        .trouble = offer->trouble,
        .alignment = offer->alignment_bits == 0 ? 0 : INT64_C(1) << offer->alignment_bits,
        .wants_contiguous = !offer->noncontiguous,
        .flavor = oriel_span_of((int64_t)offer->flavor << 32 | rank),
        .size = oriel_span_of(offer->part.extent.size),
        .unit = oriel_span_of(offer->part.extent.unit),
    };
}

static oriel_terms_t terms_of_all(const offer_t *offers, int size)
{
    enum { WORDS = sizeof(oriel_terms_t) / sizeof(int64_t) };
    union {
        oriel_terms_t terms;
        int64_t words[WORDS];
    } all = {terms_of(offers, 0)}, one;
    for (int rank = 1; rank < size; rank++) {
        one.terms = terms_of(&offers[rank], rank);
        for (int i = 0; i < WORDS; i++)
            all.words[i] = oriel_max(all.words[i], one.words[i]);
    }
    return all.terms;
}

static oriel_status_t judge(const oriel_terms_t *terms)
{
    if (terms->failure != 0)
        return oriel_fail((uint8_t)terms->failure, "rank %d could not make its part of the window",
                          oriel_voter(terms->failure));
    int64_t high = terms->flavor.high, low = ~terms->flavor.inverted_low;
    if (high >> 32 != low >> 32)
        return oriel_fail(ORIEL_ERR_OTHER, "ranks %d and %d ask for different kinds of window",
                          (int)oriel_min((int)low, (int)high), (int)oriel_max((int)low, (int)high));
    return ORIEL_OK;
}

static void adopt(oriel_dev_win_t *win, const oriel_terms_t *terms)
{
    win->id = (uint64_t)terms->id;
    win->is_uniform = oriel_span_is_point(terms->size) && oriel_span_is_point(terms->unit);
    if (win->flavor == ORIEL_SHARED) {
        win->hints.noncontiguous = !terms->wants_contiguous;
        win->hints.alignment = oriel_max(win->hints.alignment, terms->alignment);
    }
    /* Only a rank that shares its node loses anything by a refused mapping. */
    if (win->group->neighbour_count > 1 || win->group->roster.count > 1)
        oriel_trouble_compare(terms->trouble, win->rank);
}

static void keep_parts(oriel_dev_win_t *win, const offer_t *offers)
{
    const oriel_group_t *group = win->group;
    win->controls = oriel_must(calloc((size_t)group->neighbour_count, sizeof *win->controls));
    for (int i = 0; i < group->neighbour_count; i++)
        win->controls[i] = offers[group->neighbours[i]].part.control;
    if (win->is_uniform)
        return;
    win->extents = oriel_must(calloc((size_t)win->size, sizeof *win->extents));
    for (int rank = 0; rank < win->size; rank++)
        win->extents[rank] = offers[rank].part.extent;
}

static oriel_status_t agree_in_full(oriel_wait_t *wait, const oriel_comm_t *comm,
                                    oriel_dev_win_t *win, offer_t *mine)
{
    mine->membership = oriel_full_membership();
    offer_t *offers = oriel_allgather(wait, comm, mine, sizeof *mine);
    oriel_terms_t terms = terms_of_all(offers, comm->size);
    oriel_status_t status = mine->status != ORIEL_OK ? mine->status : judge(&terms);
    if (status == ORIEL_OK)
        status = oriel_full_join(wait, comm, &offers->membership, sizeof *offers, oriel_dispatch,
                                 &win->group);
    if (status == ORIEL_OK) {
        adopt(win, &terms);
        keep_parts(win, offers);
    }
    free(offers);
    return status;
}

/* If this succeeds and gives the window no group, it does so on all ranks. */
static oriel_status_t agree_sparsely(oriel_wait_t *wait, const oriel_comm_t *comm,
                                     oriel_dev_win_t *win, const offer_t *mine)
{
    oriel_shelf_t *shelf = oriel_process_shelf(&oriel_self);
    oriel_stake_t stake;
    oriel_proposal_t all = {terms_of(mine, comm->rank), oriel_sparse_bid(comm, &stake)};
    /* A shared window's layout takes every rank's size. */
    if (win->flavor != ORIEL_SHARED && !all.bid.needs_full)
        win->slot = oriel_shelf_claim(shelf);
    all.bid.needs_full = win->slot == ORIEL_SHELF_NO_SLOT;
    oriel_status_t status = ORIEL_OK;
    if (oriel_maximize(wait, comm, &all, sizeof all)) {
        status = mine->status != ORIEL_OK ? mine->status : judge(&all.terms);
        if (status == ORIEL_OK)
            status = oriel_sparse_join(wait, comm, &all.bid, (uint64_t)all.terms.id, oriel_dispatch,
                                       &win->group);
    }
    if (win->group != NULL) {
        adopt(win, &all.terms);
        oriel_shelf_put(shelf, win->slot, win->id, mine->part);
    }
    oriel_sparse_withdraw(&stake);
    return status;
}

oriel_status_t oriel_agree(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_dev_win_t *win,
                           oriel_status_t status)
{
    offer_t mine = make_offer(win, status);
    status = comm->size < SPARSE_RANKS_MIN ? ORIEL_OK : agree_sparsely(wait, comm, win, &mine);
    return status != ORIEL_OK || win->group != NULL ? status
                                                    : agree_in_full(wait, comm, win, &mine);
}
