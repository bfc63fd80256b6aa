#include "targets.h"

#include <stdlib.h>
#include <string.h>

int oriel_target_by_identity(const void *a, const void *b)
{
    const oriel_target_t *left = a, *right = b;
    return (left->identity > right->identity) - (left->identity < right->identity);
}

int oriel_target_busiest_first(const void *a, const void *b)
{
    const oriel_target_t *left = a, *right = b;
    if (left->flow.operations != right->flow.operations)
        return left->flow.operations > right->flow.operations ? -1 : 1;
    return oriel_target_by_identity(a, b);
}

oriel_team_t *oriel_team_create(size_t size)
{
    oriel_team_t *team = calloc(1, sizeof *team);
    if (team == NULL)
        return NULL;
    team->size = size;
    team->members = calloc(size, sizeof *team->members);
    team->flows = calloc(size, sizeof *team->flows);
    if (team->members == NULL || team->flows == NULL) {
        oriel_team_destroy(team);
        return NULL;
    }
    return team;
}

void oriel_team_destroy(oriel_team_t *team)
{
    if (team == NULL)
        return;
    free(team->members);
    free(team->flows);
    free(team);
}

oriel_team_t *oriel_targets_join(oriel_targets_t *targets, oriel_team_t *team)
{
    for (oriel_team_t *known = targets->teams; known != NULL; known = known->next) {
        if (known->size == team->size &&
            memcmp(known->members, team->members, team->size * sizeof *team->members) == 0) {
            oriel_team_destroy(team);
            known->users++;
            return known;
        }
    }
    team->users = 1;
    team->next = targets->teams;
    targets->teams = team;
    return team;
}

static void combine_equal_items(oriel_targets_t *targets)
{
    size_t kept = 0;
    qsort(targets->items, targets->count, sizeof *targets->items, oriel_target_by_identity);
    for (size_t i = 0; i < targets->count; i++) {
        const oriel_target_t *item = &targets->items[i];
        if (kept > 0 && targets->items[kept - 1].identity == item->identity) {
            targets->items[kept - 1].flow.operations += item->flow.operations;
            targets->items[kept - 1].flow.bytes += item->flow.bytes;
        } else {
            targets->items[kept++] = *item;
        }
    }
    targets->count = kept;
}

static void settle_team(oriel_targets_t *targets, oriel_team_t *team)
{
    oriel_target_t *items = realloc(targets->items, (targets->count + team->size) * sizeof *items);
    if (items == NULL) {
        targets->partial = true;
        return;
    }
    targets->items = items;
    for (size_t rank = 0; rank < team->size; rank++) {
        oriel_target_t item = {.identity = team->members[rank]};
        for (int lane = 0; lane < ORIEL_LANE_COUNT; lane++) {
            item.flow.operations += team->flows[rank][lane].operations;
            item.flow.bytes += team->flows[rank][lane].bytes;
        }
        if (item.flow.operations > 0) {
            items[targets->count++] = item;
            memset(team->flows[rank], 0, sizeof team->flows[rank]);
        }
    }
    combine_equal_items(targets);
}

void oriel_targets_leave(oriel_targets_t *targets, oriel_team_t *team)
{
    if (--team->users > 0)
        return;
    oriel_team_t **link = &targets->teams;
    while (*link != team)
        link = &(*link)->next;
    *link = team->next;
    settle_team(targets, team);
    oriel_team_destroy(team);
}

void oriel_targets_settle(oriel_targets_t *targets)
{
    for (oriel_team_t *team = targets->teams; team != NULL; team = team->next)
        settle_team(targets, team);
}
