/* Beyond the standard: as under the stock MPIs, a new shared window reads as zeros, and with
 * alloc_shared_noncontig each rank's part starts on a page. */
#include "window.h"

#include <string.h>
#include <unistd.h>

static void make_and_dirty(MPI_Aint bytes, bool is_apart)
{
    char *part;
    MPI_Win win;
    MPI_Info info = info_with("alloc_shared_noncontig", is_apart ? "true" : "false");
    check_case("%ld bytes%s", (long)bytes, is_apart ? ", apart" : "");
    MPI_Win_allocate_shared(bytes, 1, info, node_comm(), &part, &win);
    CHECK(part[0] == 0 && memcmp(part, part + 1, (size_t)bytes - 1) == 0);
    if (is_apart)
        CHECK_EQ((uintptr_t)part % getpagesize(), 0);
    memset(part, 1, (size_t)bytes);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void rule(void)
{
    static const MPI_Aint sizes[] = {3 << 20, 3 << 20, 100000, 8, 5000, 100000};
    char *base;
    MPI_Win small, allocated;
    MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, node_comm(), &base, &small);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        MPI_Win_allocate(sizes[i], 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &allocated);
        memset(base, 1, (size_t)sizes[i]);
        MPI_Win_free(&allocated);
        make_and_dirty(sizes[i], false);
        make_and_dirty(sizes[i], true);
    }
    MPI_Win_free(&small);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
