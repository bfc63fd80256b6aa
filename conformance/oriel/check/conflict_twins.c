/* Which accesses to a window conflict, by their bytes, their types and the kind of window. */
#include "twins.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void two_puts(void)
{
    MPI_Win_fence(0, win);
    /* fault: two_puts */
    PUT(&one, 1, is_right ? rank : 0);
    MPI_Win_fence(0, win);
}

static void get_and_store(void)
{
    int got;
    MPI_Win_fence(0, win);
    if (rank == 0)
        /* fault: get_and_store */
        GET(&got, 1, 5);
    if (rank == 1 && is_right)
        LOAD(cells[5]);
    if (rank == 1 && !is_right)
        /* fault: get_and_store */
        STORE(cells[5]);
    MPI_Win_fence(0, win);
}

static void last_byte_of_a_load(void)
{
    MPI_Win_fence(0, win);
    if (rank == 0)
        /* fault: last_byte */
        MPI_Put(&one, 1, MPI_BYTE, 1, is_right ? 2 : 1, 1, MPI_BYTE, win);
    if (rank == 1)
        /* fault: last_byte */
        (void)*(volatile int64_t *)cells;
    MPI_Win_fence(0, win);
}

static void accumulates_of_two_types(void)
{
    const float half = 0.5F;
    MPI_Win_fence(0, win);
    if (rank != 2 || is_right)
        /* fault: two_types */
        ADD(1, 0);
    else
        /* fault: two_types */
        MPI_Accumulate(&half, 1, MPI_FLOAT, 1, 0, 1, MPI_FLOAT, MPI_SUM, win);
    MPI_Win_fence(0, win);
}

static void accumulates_out_of_step(void)
{
    const int64_t ones[2] = {1, 1};
    MPI_Aint at = is_right ? 2 * rank : rank;
    MPI_Win_fence(0, win);
    /* fault: out_of_step */
    MPI_Accumulate(ones, 2, MPI_INT64_T, 1, at, 2, MPI_INT64_T, MPI_SUM, win);
    MPI_Win_fence(0, win);
}

/* The columns interleave, and in the faulty twin two of them meet in one element. */
static void columns(void)
{
    enum { ROWS = 20 };
    const int data[ROWS] = {0};
    MPI_Datatype column;
    MPI_Type_vector(ROWS, 1, is_right || rank != 2 ? 30 : 28, MPI_INT, &column);
    MPI_Type_commit(&column);
    MPI_Win_fence(0, win);
    /* fault: columns */
    MPI_Put(data, ROWS, MPI_INT, 1, rank, 1, column, win);
    MPI_Win_fence(0, win);
    MPI_Type_free(&column);
}

static void store_beside_an_indexed_type(void)
{
    const int lengths[] = {2, 1, 3}, starts[] = {9, 0, 4}, data[6] = {0};
    MPI_Datatype type;
    MPI_Type_indexed(3, lengths, starts, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Win_fence(0, win);
    if (rank == 0)
        /* fault: indexed */
        MPI_Put(data, 6, MPI_INT, 1, 0, 1, type, win);
    if (rank == 1)
        /* fault: indexed */
        STORE(cells[is_right ? 7 : 6]);
    MPI_Win_fence(0, win);
    MPI_Type_free(&type);
}

static void copy_out_of_the_window(void)
{
    static int copy[CELLS];
    volatile size_t bytes = (is_right ? CELLS - 2 : CELLS) * sizeof *cells;
    MPI_Win_fence(0, win);
    if (rank == 0)
        /* fault: copy */
        PUT(&one, 1, CELLS - 2);
    if (rank == 1)
        /* fault: copy */
        memcpy(copy, cells, bytes);
    MPI_Win_fence(0, win);
    LOAD(copy[0]);
}

static void two_windows_over_one_memory(void)
{
    MPI_Win other;
    MPI_Win_create(cells + 1, sizeof *cells, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &other);
    MPI_Win_fence(0, win);
    MPI_Win_fence(0, other);
    if (rank == 0)
        /* fault: two_windows */
        PUT(&one, 1, is_right ? 0 : 1);
    if (rank == 2)
        /* fault: two_windows */
        MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, other);
    MPI_Win_fence(0, other);
    MPI_Win_fence(0, win);
    MPI_Win_free(&other);
}

/* Rank 0 puts to the first of two cells, and rank 1 stores. It is a macro so that each use has a
 * place of its own. */
#define PUT_AND_STORE(window, memory, disp)                                                        \
    (MPI_Win_fence(0, window),                                                                     \
     rank == 0 ? MPI_Put(&one, 1, MPI_INT, 1, disp, 1, MPI_INT, window)                            \
               : STORE((memory)[is_right]),                                                        \
     MPI_Win_fence(0, window), MPI_Win_free(&(window)))

static void created_windows(void)
{
    static int in_data[2];
    int on_stack[2], *on_heap = malloc(sizeof on_stack);
    MPI_Win made;
    MPI_Win_create(in_data, sizeof in_data, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &made);
    /* fault: static_memory */
    PUT_AND_STORE(made, in_data, 0);
    MPI_Win_create(on_stack, sizeof on_stack, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &made);
    /* fault: stack_memory */
    PUT_AND_STORE(made, on_stack, 0);
    MPI_Win_create(on_heap, sizeof on_stack, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &made);
    /* fault: heap_memory */
    PUT_AND_STORE(made, on_heap, 0);
    free(on_heap);
}

static void dynamic_window(void)
{
    int *region = malloc(2 * sizeof *region);
    MPI_Aint address;
    MPI_Win made;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &made);
    MPI_Win_attach(made, region, 2 * sizeof *region);
    MPI_Get_address(region, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    /* fault: dynamic */
    PUT_AND_STORE(made, region, address);
    free(region);
}

static void shared_window(void)
{
    int *part;
    MPI_Win made;
    MPI_Win_allocate_shared(2 * sizeof *part, 1, MPI_INFO_NULL, MPI_COMM_SELF, &part, &made);
    MPI_Win_fence(0, made);
    /* fault: shared */
    MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, made);
    /* fault: shared */
    LOAD(part[is_right]);
    MPI_Win_fence(0, made);
    MPI_Win_free(&made);
}

twin_fn *const conflict_twins[] = {two_puts,
                                   get_and_store,
                                   last_byte_of_a_load,
                                   accumulates_of_two_types,
                                   accumulates_out_of_step,
                                   columns,
                                   store_beside_an_indexed_type,
                                   copy_out_of_the_window,
                                   two_windows_over_one_memory,
                                   created_windows,
                                   dynamic_window,
                                   shared_window,
                                   NULL};
