/* MPI-5.0 11.8, "The Dynamic Process Model", and 11.9, "Establishing Communication": windows work
 * among jobs that were spawned or connected. A child has its parent's settings and its own
 * arguments.
 *
 *   spawned_job one|multiple|connect     with ORIEL_POOL_KEEP=3M set in the parents alone */
#include "long_window.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static void share_window(MPI_Comm inter, bool is_child)
{
    long *cells;
    MPI_Comm all;
    MPI_Intercomm_merge(inter, is_child, &all);
    MPI_Win win = window_of_longs(all, 1, &cells);
    require_working(win, all);
    MPI_Win_free(&win);
    MPI_Comm_free(&all);
}

static void connect_anew(MPI_Comm inter, bool is_child)
{
    char port[MPI_MAX_PORT_NAME] = "";
    int rank;
    MPI_Comm joined;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (is_child) {
        MPI_Recv(port, sizeof port, MPI_CHAR, 0, 0, inter, MPI_STATUS_IGNORE);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &joined);
    } else {
        if (rank == 0) {
            MPI_Open_port(MPI_INFO_NULL, port);
            MPI_Send(port, sizeof port, MPI_CHAR, 0, 0, inter);
        }
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &joined);
    }
    share_window(joined, is_child);
    MPI_Comm_disconnect(&joined);
    if (!is_child && rank == 0)
        MPI_Close_port(port);
}

/* The second command is a bare name, to be found in its working directory. */
static void spawn_two(char *program, char **arguments, MPI_Comm *inter)
{
    char *directory = strdup(program), *name = strdup(program);
    MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    MPI_Info_create(&infos[1]);
    MPI_Info_set(infos[1], "wdir", dirname(directory));
    MPI_Comm_spawn_multiple(2, (char *[]){program, basename(name)},
                            (char **[]){arguments, arguments}, (const int[]){1, 1}, infos, 0,
                            MPI_COMM_WORLD, inter, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&infos[1]);
    free(directory);
    free(name);
}

int main(int argc, char **argv)
{
    MPI_Comm inter;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&inter);
    const bool is_child = inter != MPI_COMM_NULL;
    const char *keep = getenv("ORIEL_POOL_KEEP");
    REQUIRE(keep != NULL && strcmp(keep, "3M") == 0);
    REQUIRE(argc == 2 + is_child && (!is_child || strcmp(argv[2], "--help") == 0));
    char *arguments[] = {argv[1], "--help", NULL};
    if (!is_child && strcmp(argv[1], "multiple") == 0)
        spawn_two(argv[0], arguments, &inter);
    else if (!is_child)
        MPI_Comm_spawn(argv[0], arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                       MPI_ERRCODES_IGNORE);
    if (strcmp(argv[1], "connect") == 0)
        connect_anew(inter, is_child);
    else
        share_window(inter, is_child);
    MPI_Comm_disconnect(&inter);
    return MPI_Finalize();
}
