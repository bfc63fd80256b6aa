#include "team.h"

#include "bootstrap.h"
#include "map.h"

#include <stdlib.h>

static oriel_map_t teams;
static oriel_team_t *recent[2];

oriel_badge_t oriel_team_badge(void)
{
    oriel_badge_t badge = {.uid = oriel_config.uid};
    oriel_progress_lock();
    for (int i = 0; i < 2; i++)
        badge.recent[i] = recent[i] == NULL ? 0 : recent[i]->hash;
    oriel_progress_unlock();
    return badge;
}

static oriel_team_t *create(uint64_t hash, const uint64_t *uids, int size)
{
    size_t members = (size_t)size * sizeof(oriel_process_t *);
    oriel_team_t *team = oriel_must(calloc(1, sizeof *team + members));
    int count = 0;
    for (int rank = 0; rank < size; rank++) {
        team->members[rank] = oriel_process_find(uids[rank]);
        count += team->members[rank]->is_neighbour;
    }
    team->hash = hash;
    team->size = size;
    team->neighbours = oriel_must(calloc((size_t)oriel_max(count, 1), sizeof(int)));
    for (int rank = 0; rank < size; rank++)
        if (team->members[rank]->is_neighbour)
            team->neighbours[team->neighbour_count++] = rank;
    oriel_map_put(&teams, hash, team);
    return team;
}

static void remember(oriel_team_t *team)
{
    if (team == recent[0] || team->size == 1)
        return;
    team->references++;
    if (recent[1] != NULL)
        oriel_team_leave(recent[1]);
    recent[1] = recent[0];
    recent[0] = team;
}

static const oriel_badge_t *badge_of(const oriel_badge_t *badges, size_t stride, int rank)
{
    return (const oriel_badge_t *)((const char *)badges + (size_t)rank * stride);
}

oriel_team_t *oriel_team_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                              const oriel_badge_t *badges, size_t stride)
{
    uint64_t hash = 0, *uids = oriel_must(calloc((size_t)comm->size, sizeof *uids));
    for (int rank = 0; rank < comm->size; rank++) {
        uids[rank] = badge_of(badges, stride, rank)->uid;
        hash = oriel_mix(hash + uids[rank]);
    }
    /* Every rank decides from the same badges, so all enter wire-up or none does. */
    bool is_known = true;
    for (int rank = 0; rank < comm->size; rank++) {
        const oriel_badge_t *badge = badge_of(badges, stride, rank);
        is_known &= badge->recent[0] == hash || badge->recent[1] == hash;
    }
    if (!is_known && comm->size > 1)
        oriel_bootstrap(wait, comm, uids);

    oriel_progress_lock();
    oriel_team_t *team = oriel_map_get(&teams, hash);
    if (team == NULL)
        team = create(hash, uids, comm->size);
    team->references++;
    remember(team);
    oriel_progress_unlock();
    free(uids);
    return team;
}

void oriel_team_leave(oriel_team_t *team)
{
    if (--team->references > 0)
        return;
    oriel_map_take(&teams, team->hash);
    free(team->neighbours);
    free(team);
}

static int by_rank(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int oriel_team_neighbour(const oriel_team_t *team, int rank)
{
    const int *found =
        bsearch(&rank, team->neighbours, (size_t)team->neighbour_count, sizeof rank, by_rank);
    return found == NULL ? -1 : (int)(found - team->neighbours);
}
