/* A failure of the driver gives MPI_ERR_OTHER with its message, and leaves the window usable. Each
 * call that an operation makes of the driver fails in turn, first at the origin and then at the
 * target. An operation that reports no error must have been done in full. */
#include "promises.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT = 2, LONG = 70000, MAX_CALLS = 400 };

typedef struct trial {
    routine_t routine;
    int cells;
    gpu_memory_t memory; /* of the buffers */
    int failing_rank;
    const char *failing_calls;
} trial_t;

/* Returns the first error, from the call or from one that completes it. */
static int perform(const window_t *w, routine_t routine, const operation_t *call)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int codes[3];
    CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, call->rank, 0, w->win));
    codes[0] = operation_call(routine, call, &request);
    codes[1] = codes[0] == MPI_SUCCESS ? await(&request) : MPI_SUCCESS;
    codes[2] = MPI_Win_flush(call->rank, w->win);
    CHECK_OK(MPI_Win_unlock(call->rank, w->win));
    return codes[0] != MPI_SUCCESS ? codes[0] : codes[1] != MPI_SUCCESS ? codes[1] : codes[2];
}

static void check_error(int code, int class)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    CHECK_CLASS(code, class);
    if (strstr(text, "uncorrectable ECC error") == NULL)
        CHECK_TEXT(text, "... uncorrectable ECC error ...");
}

/* Returns whether there was an `nth` call to fail. Adds 1 to `errors` if that was reported. */
static bool fail_one_call(const window_t *w, const trial_t *trial, int nth, int *errors)
{
    size_t bytes = trial->cells * CELL;
    routine_t plain = routine_plain(trial->routine);
    void *sent = gpu_pattern(trial->memory, bytes, 1), *old = gpu_pattern(trial->memory, bytes, 2);
    void *got = gpu_pattern(trial->memory, bytes, 0);
    operation_t call = operation_on_cell(w, target_of(w), 0, got);
    call.origin = sent;
    call.compare = old;
    call.count = call.result_count = call.target_count = trial->cells;
    call.op = MPI_REPLACE;
    gpu_fill(w->base, bytes, 2);
    check_case("%s of %d cells from %s memory; call %d of %s* fails at rank %d",
               routine_name(trial->routine), trial->cells, gpu_memory_name(trial->memory), nth,
               trial->failing_calls, trial->failing_rank);
    int64_t injected = mock.count(MOCK_INJECTED);
    if (w->rank == trial->failing_rank)
        mock.fail(trial->failing_calls, nth, 1, CUDA_ERROR_ECC_UNCORRECTABLE);
    meet(w->comm);
    int code = w->rank == 0 ? perform(w, trial->routine, &call) : MPI_SUCCESS;
    bool has_failed = sum_over(w->comm, code != MPI_SUCCESS) > 0;
    mock.fail(NULL, 0, 0, CUDA_SUCCESS);
    bool was_injected = sum_over(w->comm, mock.count(MOCK_INJECTED) - injected) > 0;
    CHECK(was_injected || !has_failed);
    CHECK_EQ(mock.count(MOCK_PENDING_COPIES), 0);
    if (code != MPI_SUCCESS)
        check_error(code, MPI_ERR_OTHER);
    if (!has_failed && w->rank == call.rank)
        CHECK(gpu_holds(w->base, bytes, plain == GET ? 2 : 1));
    if (!has_failed && w->rank == 0 && plain != PUT && plain != ACCUMULATE)
        CHECK(gpu_holds(got, bytes, 2));
    *errors += has_failed;
    gpu_free(trial->memory, sent);
    gpu_free(trial->memory, old);
    gpu_free(trial->memory, got);
    return was_injected;
}

/* The last try has no failure, and so shows that the window still works. Returns the errors. */
static int fail_each_call(const window_t *w, const trial_t *trial)
{
    int errors = 0, nth = 1;
    while (nth <= MAX_CALLS && fail_one_call(w, trial, nth, &errors))
        nth++;
    CHECK(nth <= MAX_CALLS);
    return errors;
}

static void fail_each_routine(window_t *w)
{
    /* Left out is cuCtxPopCurrent, after whose failure nobody could restore the context. */
    static const char *const calls[] = {"cuMem", "cuStream", "cuPointerGet", "cuCtxPush"};
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (int turn = 0; turn < 2 * ROUTINES; turn++) {
        trial_t trial = {.routine = turn / 2, .memory = turn % 2 == 0 ? GPU_DEVICE : GPU_HOST};
        bool is_long = trial.routine % 3 == w->kind % 3 && trial.memory == GPU_DEVICE;
        int errors = 0;
        trial.cells = !routine_has_counts(trial.routine) ? 1 : is_long ? LONG : SHORT;
        for (int i = 0; i < 2 * COUNT_OF(calls); i++) {
            trial.failing_rank = i % 2 == 0 ? 0 : target_of(w);
            trial.failing_calls = calls[i / 2];
            if (!is_long || i / 2 < 2)
                errors += fail_each_call(w, &trial);
        }
        CHECK(errors > 0);
    }
}

/* Without a handle or a mapping the bytes can still go in messages. */
static void fail_to_map(window_t *w)
{
    int errors = 0;
    trial_t trial = {PUT, SHORT, GPU_DEVICE, window_is_dynamic(w) ? 0 : target_of(w), "cuIpc"};
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_EQ(fail_one_call(w, &trial, 1, &errors), all_are_neighbours());
    CHECK_EQ(errors, 0);
    check_round_trip(w, GPU_DEVICE, SHORT * CELL, 3);
}

/* In a new context Oriel has yet to make its stream and its pinned buffer. */
static void fail_to_set_up(window_t *w)
{
    static const char *const calls[] = {"cuStreamCreate", "cuMemHostAlloc"};
    CUcontext primary = gpu_context(), context;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT_OF(calls); i++) {
        int errors = 0;
        CU(cuCtxCreate_v2(&context, 0, 0));
        gpu_use_context(context);
        CHECK(fail_one_call(w, &(trial_t){ACCUMULATE, SHORT, GPU_DEVICE, 0, calls[i]}, 1, &errors));
        CHECK_EQ(errors, 1);
        check_round_trip(w, GPU_DEVICE, SHORT * CELL, 4);
        CU(cuCtxDestroy_v2(context));
    }
    gpu_use_context(primary);
}

/* A fence reports the target's failure to the origin alone, and the next epoch works. */
static void fail_in_a_fence(window_t *w)
{
    const int64_t one = 1;
    int target = target_of(w), code = MPI_SUCCESS;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    if (w->rank == target)
        mock.fail("cuStreamSynchronize", 1, 1, CUDA_ERROR_ECC_UNCORRECTABLE);
    CHECK_OK(MPI_Win_fence(0, w->win));
    if (w->rank == 0)
        code = add_to_cell(w, &one, target, 0);
    int closing = MPI_Win_fence(0, w->win);
    if (w->rank == 0)
        check_error(code != MPI_SUCCESS ? code : closing, MPI_ERR_OTHER);
    else
        CHECK_OK(closing);
    CHECK_OK(add_to_cell(w, &one, target, 1));
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
    CHECK_EQ(gpu_cell(w->cells + 1), w->rank == target ? w->size : 0);
}

/* If the driver cannot say what the memory is, no rank gets a window that would touch it. */
static void fail_to_make_a_window(void)
{
    MPI_Win win;
    void *base = gpu_pattern(GPU_DEVICE, CELL, 0);
    check_case("making a window");
    if (world_rank == 0)
        mock.fail("cuPointerGet", 1, INT32_MAX, CUDA_ERROR_ECC_UNCORRECTABLE);
    int code = MPI_Win_create(base, CELL, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK(code != MPI_SUCCESS);
    if (world_rank == 0)
        check_error(code, MPI_ERR_OTHER);
    REQUIRE_CLASS(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_SUCCESS);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (world_rank == 0)
        check_error(MPI_Win_attach(win, base, CELL), MPI_ERR_RMA_ATTACH);
    mock.fail(NULL, 0, 0, CUDA_SUCCESS);
    CHECK_OK(MPI_Win_attach(win, base, CELL));
    MPI_Win_free(&win);
    gpu_free(GPU_DEVICE, base);
}

void failure_promises(void)
{
    return_errors();
    on_device_windows(SHORT * CELL, fail_to_map);
    on_device_windows(LONG * CELL, fail_each_routine);
    on_device_windows(SHORT * CELL, fail_to_set_up);
    on_device_windows(SHORT * CELL, fail_in_a_fence);
    fail_to_make_a_window();
}
