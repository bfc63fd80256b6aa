/* The last rank runs out of something, before its first window or after some. Each window then
 * either works or fails on every rank, and once the shortage ends all of them work.
 *
 *   resources_run_out memory|descriptors|segments|registration early|late */
#include "attempt.h"
#include "process.h"
#include "window.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

enum {
    SPARE_KIB = 16 << 10,
    UCS_ERR_NO_MEMORY = -4,
    MAX_SEGMENTS = 1 << 16,
    FEW_DESCRIPTORS = 256
};

static const char *resource;
static bool late;
static atomic_bool refusing_registration;
static atomic_int registrations_refused;

/* The program exports this, so a device that calls UCX gets it first. UCX's status is one byte. */
signed char ucp_mem_map(void *context, const void *params, void *handle)
{
    if (refusing_registration) {
        registrations_refused++;
        return UCS_ERR_NO_MEMORY;
    }
    signed char (*real)(void *, const void *, void *);
    *(void **)&real = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_mem_map");
    return real(context, params, handle);
}

static void set_limit(int kind, bool scarce, rlim_t value)
{
    static struct rlimit usual;
    if (scarce)
        getrlimit(kind, &usual);
    CHECK_EQ(setrlimit(kind, &(struct rlimit){scarce ? value : usual.rlim_cur, usual.rlim_max}), 0);
}

static void hoard_descriptors(bool scarce)
{
    static int held[FEW_DESCRIPTORS], count;
    set_limit(RLIMIT_NOFILE, scarce, FEW_DESCRIPTORS);
    while (scarce && count < FEW_DESCRIPTORS && (held[count] = open("/dev/null", O_RDONLY)) >= 0)
        count++;
    CHECK(!scarce || errno == EMFILE);
    while (!scarce && count > 0)
        close(held[--count]);
}

/* This starves everything in the IPC namespace, so the job must have one of its own. */
static void hoard_segments(bool scarce)
{
    static int held[MAX_SEGMENTS], count;
    while (scarce && count < MAX_SEGMENTS && (held[count] = shmget(IPC_PRIVATE, 1, 0600)) >= 0)
        count++;
    CHECK(!scarce || errno == ENOSPC);
    while (!scarce && count > 0)
        shmctl(held[--count], IPC_RMID, NULL);
}

static void make_scarce(bool scarce)
{
    if (strcmp(resource, "memory") == 0) {
        set_limit(RLIMIT_AS, scarce, (process_figure("VmSize") + SPARE_KIB) * 1024);
    } else if (strcmp(resource, "descriptors") == 0) {
        hoard_descriptors(scarce);
    } else if (strcmp(resource, "segments") == 0) {
        hoard_segments(scarce);
    } else {
        refusing_registration = scarce;
        CHECK(scarce || registrations_refused > 0);
    }
}

static void make_scarce_on_last_rank(bool scarce)
{
    meet(MPI_COMM_WORLD);
    if (world_rank == world_size - 1)
        make_scarce(scarce);
    meet(MPI_COMM_WORLD);
}

static void rule(void)
{
    return_errors();
    MPI_Comm_set_errhandler(node_comm(), MPI_ERRORS_RETURN);
    if (late)
        CHECK_EQ(attempt_each_flavor(ATTEMPT_BYTES), 0);
    make_scarce_on_last_rank(true);
    int failed = attempt_each_flavor(ATTEMPT_BYTES) + attempt_each_flavor(4 * SPARE_KIB * 1024);
    if (strcmp(resource, "memory") == 0)
        CHECK(sum_over(MPI_COMM_WORLD, failed) > 0);
    make_scarce_on_last_rank(false);
    CHECK_EQ(attempt_each_flavor(ATTEMPT_BYTES), 0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    resource = argv[1];
    late = strcmp(argv[2], "late") == 0;
    return check_run(argc, argv, rule);
}
