/* Beyond the standard: windows of every kind, with datatypes, requests and attributes, are made
 * and freed thousands of times. After a warm-up, memory grows by less than 256 bytes a cycle, and
 * descriptors, mappings and threads stay level. */
#include "process.h"
#include "window.h"

enum { WARM_UP = 1200, CYCLES = 3600, BYTES_PER_CYCLE = 256, SPARE_MAPPINGS = 8 };

static void use_once(window_t *w)
{
    int key;
    int64_t got[2];
    MPI_Datatype type;
    MPI_Group group;
    MPI_Request request;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &key, NULL);
    MPI_Win_set_attr(w->win, key, NULL);
    MPI_Win_free_keyval(&key);
    MPI_Win_get_group(w->win, &group);
    MPI_Group_free(&group);
    MPI_Type_vector(2, 1, 2, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Win_lock_all(0, w->win);
    MPI_Rget(got, 2, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, type, w->win, &request);
    await(&request);
    MPI_Win_unlock_all(w->win);
    MPI_Type_free(&type);
    check_untouched_and_usable(w);
}

static void cycle(int count)
{
    for (int i = 0; i < count; i++)
        on_window(i % WINDOW_KINDS, 4096, MPI_INFO_NULL, use_once);
}

static void rule(void)
{
    cycle(WARM_UP);
    /* Private memory only: the host's shared queues are touched bit by bit. */
    int64_t kib = process_figure("RssAnon"), threads = process_figure("Threads");
    int64_t descriptors = count_entries("/proc/self/fd"), mappings = count_lines("/proc/self/maps");
    cycle(CYCLES);
    int64_t grown = process_figure("RssAnon") - kib;
    check_case("grew by %lld KiB", (long long)grown);
    CHECK(kib > 0 && grown * 1024 < CYCLES * BYTES_PER_CYCLE);
    CHECK_EQ(process_figure("Threads"), threads);
    CHECK_EQ(count_entries("/proc/self/fd"), descriptors);
    CHECK(count_lines("/proc/self/maps") <= mappings + SPARE_MAPPINGS);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
