/* MPI-IO works beside Oriel, on window memory too. ROMIO calls back into routines that Oriel wraps,
 * and the file's communicator carries attributes that it deletes. */
#include "long_window.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 4096 };

/* Ranks own alternate longs, so that collective I/O has data to exchange. */
static MPI_File open_interleaved(const char *path, int rank, int size)
{
    MPI_File file;
    MPI_Info hints;
    MPI_Datatype mine;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_cb_write", "enable");
    MPI_Info_set(hints, "romio_cb_read", "enable");
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  hints, &file);
    MPI_Info_free(&hints);
    MPI_Type_vector(CELLS, 1, size, MPI_LONG, &mine);
    MPI_Type_commit(&mine);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(long), MPI_LONG, mine, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&mine);
    return file;
}

static void shared_pointer_orders_writes(MPI_File file, int rank, int size)
{
    long mark = 100 + rank, seen = 0;
    MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(file, &mark, 1, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_read_at(file, (rank + 1) % size, &seen, 1, MPI_LONG, MPI_STATUS_IGNORE);
    REQUIRE(seen == 100 + (rank + 1) % size);
}

int main(int argc, char **argv)
{
    char path[PATH_MAX];
    int rank, size;
    long *cells, *copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    REQUIRE(getenv("TMPDIR") != NULL);
    snprintf(path, sizeof path, "%s/interleaved", getenv("TMPDIR"));

    MPI_File file = open_interleaved(path, rank, size);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, CELLS, &cells);
    MPI_Alloc_mem(CELLS * sizeof(long), MPI_INFO_NULL, &copy);
    int next = (rank + 1) % size;
    for (int i = 0; i < CELLS; i++)
        copy[i] = i * size + next;
    MPI_Win_fence(0, win);
    MPI_Put(copy, CELLS, MPI_LONG, next, 0, CELLS, MPI_LONG, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    MPI_File_write_at_all(file, 0, cells, CELLS, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "native", MPI_INFO_NULL);
    MPI_File_read_at_all(file, rank * CELLS, copy, CELLS, MPI_LONG, MPI_STATUS_IGNORE);
    for (int i = 0; i < CELLS; i++)
        REQUIRE(copy[i] == rank * CELLS + i);
    shared_pointer_orders_writes(file, rank, size);
    MPI_File_close(&file);

    require_working(win, MPI_COMM_WORLD);
    MPI_Free_mem(copy);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
