/* Oriel uses a driver exactly when the program has loaded one, and says so in its hints.
 *
 *   gpu_discovery            starts without a driver, and loads the mock while windows exist
 *   gpu_discovery LIBRARY    loads that stand-in for another runtime, on the last rank only */
#include "process.h"
#include "promises.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 1 << 16 };

static const char *const SERVED = "mpi_memory_alloc_kinds";
static const char *const ASSERTED = "mpi_assert_memory_alloc_kinds";
static const char *other_runtime;

/* Every routine, on host memory alone, with no call of the driver by the test. */
static void use_host_memory(window_t *w)
{
    int64_t result;
    MPI_Win_lock_all(0, w->win);
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        operation_t call = operation_on_cell(w, w->next, 1 + routine, &result);
        CHECK_OK(operation_start(routine, &call));
        MPI_Win_flush_all(w->win);
    }
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    CHECK_EQ(w->cells[1 + PUT], -1);
    CHECK_EQ(w->cells[1 + RACCUMULATE], -1);
}

static void use_the_second_page(window_t *w)
{
    int64_t sent = 1 + w->rank, cell = sysconf(_SC_PAGESIZE) / CELL;
    epoch_open(w, w->next);
    put_cell(w, &sent, w->next, cell);
    epoch_close(w, w->next);
    CHECK_EQ(w->cells[cell], 1 + w->previous);
    w->cells[cell] = 0;
}

/* A page that nobody may read looks like device memory, but only the driver can tell. */
static void window_may_begin_with_a_guard_page(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED && mprotect(pages, page, PROT_NONE) == 0);
    on_memory(WINDOW_CREATE_MALLOC, pages, 2 * page, use_the_second_page);
    on_memory(WINDOW_DYNAMIC_MALLOC, pages, 2 * page, use_the_second_page);
    munmap(pages, 2 * page);
}

static void check_no_driver(window_t *w)
{
    use_host_memory(w);
    CHECK_TEXT(hint_of(w->win, SERVED), "mpi,system");
    CHECK_EQ(mapped_files_named("libcuda"), 0);
}

static window_t *allocated, *created;

/* The driver comes in three steps, and three windows that are older than it see each. */
static void load_the_driver(window_t *dynamic)
{
    window_t *windows[] = {allocated, created, dynamic};
    for (int i = 0; i < COUNT_OF(windows); i++)
        check_no_driver(windows[i]);
    mock_load();
    for (int i = 0; i < COUNT_OF(windows); i++) {
        memset(windows[i]->base, 0, BYTES);
        window_settle(windows[i]);
        use_host_memory(windows[i]);
    }
    int count;
    CHECK_EQ(cu.cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    gpu_use_device(0);
    for (int i = 0; i < COUNT_OF(windows); i++) {
        check_round_trip(windows[i], GPU_DEVICE, CELL, 1);
        check_round_trip(windows[i], GPU_DEVICE, BYTES, 2);
        CHECK_TEXT(hint_of(windows[i]->win, SERVED),
                   "mpi,system,cuda,cuda:device,cuda:managed,cuda:host");
    }
    window_t on_device = *dynamic;
    on_device.base = gpu_pattern(GPU_DEVICE, BYTES, 0);
    MPI_Win_attach(dynamic->win, on_device.base, BYTES);
    gather_addresses(dynamic->comm, on_device.base, on_device.starts);
    check_round_trip(&on_device, GPU_HOST, BYTES, 3);
    check_round_trip(&on_device, GPU_DEVICE, BYTES, 4);
    MPI_Win_detach(dynamic->win, on_device.base);
    gpu_free(GPU_DEVICE, on_device.base);
}

static void make_the_third(window_t *w)
{
    created = w;
    on_window(WINDOW_DYNAMIC_MIXED, BYTES, MPI_INFO_NULL, load_the_driver);
}

static void make_the_second(window_t *w)
{
    allocated = w;
    on_window(WINDOW_CREATE_MALLOC, BYTES, MPI_INFO_NULL, make_the_third);
}

static const char *assertion;

static void check_assertion(window_t *w)
{
    CHECK_TEXT(hint_of(w->win, ASSERTED), assertion);
    use_host_memory(w);
    if (strstr(assertion, "device") != NULL)
        check_round_trip(w, GPU_DEVICE, BYTES, 5);
}

static void assertions_come_back_and_spare_queries(void)
{
    static const char *const values[] = {"system,mpi", "mpi:alloc_mem,mpi:win_allocate,system",
                                         "cuda:host,system,mpi", "system,cuda:device,mpi"};
    for (int i = 0; i < COUNT_OF(values); i++) {
        MPI_Info info = info_with(ASSERTED, assertion = values[i]);
        int64_t queries = mock.count(MOCK_QUERIES);
        on_window(WINDOW_ALLOCATE, BYTES, info, check_assertion);
        on_window(WINDOW_CREATE_MALLOC, BYTES, info, check_assertion);
        on_window(WINDOW_DYNAMIC_MIXED, BYTES, info, check_assertion);
        check_case("%s", assertion);
        CHECK_EQ(mock.count(MOCK_QUERIES) > queries, strstr(assertion, "device") != NULL);
        MPI_Info_free(&info);
    }
}

static void driver_comes_and_goes(void)
{
    window_may_begin_with_a_guard_page();
    on_main_windows(BYTES, check_no_driver);
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, make_the_second);
    window_may_begin_with_a_guard_page();
    assertions_come_back_and_spare_queries();
    mock.deinitialize();
    on_main_windows(BYTES, use_host_memory);
}

static bool is_oriels(const window_t *w)
{
    MPI_Info info = info_with("oriel_counters", "true");
    MPI_Win_set_info(w->win, info);
    MPI_Info_free(&info);
    return strcmp(hint_of(w->win, "oriel_messages"), "(unset)") != 0;
}

static void check_left_to_the_host(window_t *w)
{
    CHECK(!is_oriels(w));
    check_untouched_and_usable(w);
}

static void check_kept(window_t *w)
{
    CHECK(is_oriels(w));
    check_untouched_and_usable(w);
}

static void other_runtime_comes(void)
{
    MPI_Info host_only = info_with(ASSERTED, "mpi,system");
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, check_kept);
    if (world_rank == world_size - 1)
        REQUIRE(dlopen(other_runtime, RTLD_NOW) != NULL);
    /* MPICH 4.0 misplaces the parts of an allocated window unless they are multiples of 16 bytes.
     */
    on_main_windows(BYTES, check_left_to_the_host);
    on_window(WINDOW_CREATE_MALLOC, CELL, host_only, check_kept);
    MPI_Info_free(&host_only);
}

int main(int argc, char **argv)
{
    other_runtime = argc > 1 ? argv[1] : NULL;
    return check_run(argc, argv,
                     other_runtime != NULL ? other_runtime_comes : driver_comes_and_goes);
}
