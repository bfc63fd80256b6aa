/* Every rank puts to every other, in two windows one after the other. The second must not leave
 * more descriptors open than the first did.
 *
 *   all_to_all [soft|hard]    first lowers that limit on open files, so that few are left */
#include "window.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

enum { SPARE = 24, DESCRIPTORS = 1024 };

static const char *limit_kind;

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void put_to_all(window_t *w)
{
    int64_t mine = w->rank + 1;
    MPI_Win_fence(0, w->win);
    for (int target = 0; target < w->size; target++)
        MPI_Put(&mine, 1, MPI_INT64_T, target, (MPI_Aint)w->rank * CELL, 1, MPI_INT64_T, w->win);
    MPI_Win_fence(0, w->win);
    for (int origin = 0; origin < w->size; origin++)
        CHECK_EQ(w->cells[origin], origin + 1);
}

static void rule(void)
{
    for (int step = 1, word = 0; step < world_size; step++) /* the host connects now */
        MPI_Sendrecv_replace(&word, 1, MPI_INT, (world_rank + step) % world_size, 0,
                             (world_rank + world_size - step) % world_size, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    struct rlimit limit, after;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit_kind != NULL) {
        limit.rlim_cur = count_descriptors() + SPARE;
        limit.rlim_max = strcmp(limit_kind, "hard") == 0 ? limit.rlim_cur : limit.rlim_max;
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    }
    on_window(WINDOW_ALLOCATE, (MPI_Aint)world_size * CELL, MPI_INFO_NULL, put_to_all);
    int open = count_descriptors();
    on_window(WINDOW_ALLOCATE, (MPI_Aint)world_size * CELL, MPI_INFO_NULL, put_to_all);
    CHECK(count_descriptors() <= open);
    getrlimit(RLIMIT_NOFILE, &after);
    CHECK(limit_kind != NULL || after.rlim_cur == limit.rlim_cur);
}

int main(int argc, char **argv)
{
    limit_kind = argc > 1 ? argv[1] : NULL;
    return check_run(argc, argv, rule);
}
