#include "counters.h"

#include <stdlib.h>

void require_oriel(MPI_Win win)
{
    MPI_Info hints = info_with("oriel_counters", "true");
    REQUIRE(MPI_Win_set_info(win, hints) == MPI_SUCCESS);
    MPI_Info_free(&hints);
    REQUIRE(oriel_count(win, "oriel_peers") >= 0);
}

int64_t oriel_count(MPI_Win win, const char *name)
{
    MPI_Info hints;
    char text[32], *end;
    int window_is_oriels;
    REQUIRE(MPI_Win_get_info(win, &hints) == MPI_SUCCESS);
    MPI_Info_get(hints, name, sizeof text - 1, text, &window_is_oriels);
    MPI_Info_free(&hints);
    REQUIRE(window_is_oriels);
    int64_t value = strtoll(text, &end, 10);
    REQUIRE(end != text && *end == '\0');
    return value;
}

counters_t counters_since(const window_t *w, counters_t before)
{
    return (counters_t){
        oriel_count(w->win, "oriel_messages") - before.messages,
        oriel_count(w->win, "oriel_message_bytes") - before.message_bytes,
        oriel_count(w->win, "oriel_round_trips") - before.round_trips,
        oriel_count(w->win, "oriel_rkey_bytes") - before.rkey_bytes,
        oriel_count(w->win, "oriel_copy_bytes") - before.copy_bytes,
    };
}

counters_t counters_of(const window_t *w)
{
    return counters_since(w, (counters_t){0});
}

counters_t cost_of(window_t *w, window_fn *action)
{
    counters_t least = {.messages = INT64_MAX};
    for (int i = 0; i < TRIES; i++) {
        counters_t before = counters_of(w);
        action(w);
        counters_t used = counters_since(w, before);
        if (used.messages < least.messages)
            least = used;
    }
    return least;
}

void on_counted_window(window_kind_t kind, MPI_Aint bytes, window_fn *body)
{
    MPI_Info info = info_with("oriel_counters", "true");
    on_window(kind, bytes, info, body);
    MPI_Info_free(&info);
}
