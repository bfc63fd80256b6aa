/* A buffer that is touched before its operation has completed. */
#include "twins.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void load_of_a_result_on_the_stack(void)
{
    int got;
    MPI_Win_lock_all(0, win);
    /* fault: stack_result */
    GET(&got, 1, 0);
    if (is_right)
        MPI_Win_flush_local(1, win);
    /* fault: stack_result */
    LOAD(got);
    MPI_Win_unlock_all(win);
}

static void store_to_a_source_on_the_heap(void)
{
    int *source = calloc(2, sizeof *source);
    MPI_Win_lock_all(0, win);
    /* fault: heap_source */
    PUT(source, 1, rank);
    LOAD(source[0]);
    STORE(source[1]);
    MPI_Win_flush_local(is_right ? 1 : 2, win);
    /* fault: heap_source */
    STORE(source[0]);
    MPI_Win_unlock_all(win);
    free(source);
}

static void wait_for_the_other_request(void)
{
    int got[2];
    MPI_Request requests[2];
    MPI_Win_lock_all(0, win);
    MPI_Rget(&got[0], 1, MPI_INT, 1, 0, 1, MPI_INT, win, &requests[0]);
    /* fault: other_request */
    MPI_Rget(&got[1], 1, MPI_INT, 1, 1, 1, MPI_INT, win, &requests[1]);
    MPI_Wait(&requests[is_right], MPI_STATUS_IGNORE);
    /* fault: other_request */
    LOAD(got[1]);
    MPI_Wait(&requests[!is_right], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

static void result_is_the_next_source(void)
{
    int got;
    MPI_Win_lock_all(0, win);
    /* fault: next_source */
    GET(&got, 1, RANKS);
    if (is_right)
        MPI_Win_flush_local_all(win);
    /* fault: next_source */
    PUT(&got, 2, rank);
    MPI_Win_unlock_all(win);
}

static void result_is_sent(void)
{
    int got;
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: sent */
        GET(&got, 1, 0);
        if (is_right)
            MPI_Win_flush(1, win);
        /* fault: sent */
        MPI_Send(&got, 1, MPI_INT, 2, 0, MPI_COMM_WORLD);
    } else if (rank == 2) {
        MPI_Recv(&got, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
}

static void compared_value_is_changed(void)
{
    int expected = 0, old;
    MPI_Win_lock_all(0, win);
    /* fault: compared */
    MPI_Compare_and_swap(&one, &expected, &old, MPI_INT, 1, 0, win);
    if (is_right)
        MPI_Win_flush(1, win);
    /* fault: compared */
    STORE(expected);
    MPI_Win_unlock_all(win);
}

static void gap_of_a_strided_result(void)
{
    int got[8];
    MPI_Datatype every_second;
    MPI_Type_vector(4, 1, 2, MPI_INT, &every_second);
    MPI_Type_commit(&every_second);
    MPI_Win_fence(0, win);
    /* fault: strided_result */
    MPI_Get(got, 1, every_second, 1, 0, 4, MPI_INT, win);
    /* fault: strided_result */
    STORE(got[is_right ? 5 : 6]);
    MPI_Win_fence(0, win);
    MPI_Type_free(&every_second);
}

static void result_lies_in_the_window(void)
{
    int got;
    MPI_Win_fence(0, win);
    if (rank == 1)
        /* fault: result_in_window */
        GET(&cells[0], 2, 0);
    if (is_right)
        MPI_Win_fence(0, win);
    if (rank == 0)
        /* fault: result_in_window */
        GET(&got, 1, 0);
    MPI_Win_fence(0, win);
}

static void result_is_reduced(void)
{
    int got, sum;
    MPI_Win_lock_all(0, win);
    /* fault: reduced */
    GET(&got, 1, 0);
    if (is_right)
        MPI_Win_flush(1, win);
    /* fault: reduced */
    MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_unlock_all(win);
}

static void result_is_written_to_a_file(void)
{
    int got, file = open("/dev/null", O_WRONLY);
    MPI_Win_lock_all(0, win);
    /* fault: written */
    GET(&got, 1, 0);
    if (is_right)
        MPI_Win_flush(1, win);
    /* fault: written */
    if (write(file, &got, sizeof got) != sizeof got)
        abort();
    MPI_Win_unlock_all(win);
    close(file);
}

twin_fn *const buffer_twins[] = {load_of_a_result_on_the_stack,
                                 store_to_a_source_on_the_heap,
                                 wait_for_the_other_request,
                                 result_is_the_next_source,
                                 result_is_sent,
                                 compared_value_is_changed,
                                 gap_of_a_strided_result,
                                 result_lies_in_the_window,
                                 result_is_reduced,
                                 result_is_written_to_a_file,
                                 NULL};
