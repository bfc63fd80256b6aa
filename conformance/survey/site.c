/* Describes the job that it runs in, one "NAME: VALUE" to a line. It makes no window. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

static const unsigned long long UNLIMITED = 1ULL << 62;

static unsigned long long least_lock_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    unsigned long long mine = limit.rlim_cur < UNLIMITED ? limit.rlim_cur : UNLIMITED, least;
    MPI_Allreduce(&mine, &least, 1, MPI_UNSIGNED_LONG_LONG, MPI_MIN, MPI_COMM_WORLD);
    return least;
}

static int count_nodes(void)
{
    int node_rank, nodes;
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_free(&node);
    int leads = node_rank == 0;
    MPI_Allreduce(&leads, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return nodes;
}

int main(int argc, char **argv)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, size, length;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_library_version(version, &length);
    /* What follows tells who built the library, and how. */
    version[strcspn(version, ",\n")] = '\0';
    int nodes = count_nodes();
    unsigned long long limit = least_lock_limit();
    if (rank == 0) {
        printf("MPI: %s\nranks: %d\nnodes: %d\n", version, size, nodes);
        if (limit == UNLIMITED)
            puts("least memlock limit: unlimited");
        else
            printf("least memlock limit: %llu KiB\n", limit / 1024);
    }
    MPI_Finalize();
    return 0;
}
