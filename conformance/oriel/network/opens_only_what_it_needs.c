/* A window between nodes works, and adds only two TCP ports, both on an address that starts with
 * the argument, and no System V segment that others may open. With `none` it adds no port. */
#include "window.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DESCRIPTORS = 1024, WORKERS = 2, BYTES = 1 << 18 };

typedef struct opened {
    int ports, ports_elsewhere, open_segments;
} opened_t;

static const char *network;
static opened_t before;

static int count_open_segments(void)
{
    char line[512];
    int count = 0;
    FILE *file = fopen("/proc/sysvipc/shm", "r");
    REQUIRE(file != NULL);
    while (fgets(line, sizeof line, file) != NULL) {
        long fields[5]; /* key, id, mode, size and creator */
        char *next = line;
        for (int i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strtol(next, &next, i == 2 ? 8 : 10);
        count += fields[4] == getpid() && (fields[2] & 077) != 0;
    }
    fclose(file);
    return count;
}

static opened_t look(void)
{
    opened_t opened = {.open_segments = count_open_segments()};
    for (int fd = 0; fd < DESCRIPTORS; fd++) {
        int listens = 0;
        struct sockaddr_in address = {0};
        char text[INET_ADDRSTRLEN];
        getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
        if (!listens || (address.sin_family != AF_INET && address.sin_family != AF_INET6))
            continue;
        inet_ntop(AF_INET, &address.sin_addr, text, sizeof text);
        opened.ports++;
        opened.ports_elsewhere += strncmp(text, network, strlen(network)) != 0;
    }
    return opened;
}

static void put_and_look(window_t *w)
{
    static char sent[BYTES], wanted[BYTES];
    fill_pattern(sent, BYTES, w->rank);
    fill_pattern(wanted, BYTES, w->previous);
    MPI_Win_fence(0, w->win);
    MPI_Put(sent, BYTES, MPI_BYTE, w->next, 0, BYTES, MPI_BYTE, w->win);
    MPI_Win_fence(0, w->win);
    CHECK_BYTES(w->base, wanted, BYTES);
    opened_t now = look();
    CHECK_EQ(now.ports - before.ports, strcmp(network, "none") == 0 ? 0 : WORKERS);
    CHECK_EQ(now.ports_elsewhere, before.ports_elsewhere);
    CHECK_EQ(now.open_segments, before.open_segments);
}

static void rule(void)
{
    meet(MPI_COMM_WORLD);
    before = look();
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, put_and_look);
}

int main(int argc, char **argv)
{
    network = argc > 1 ? argv[1] : "none";
    return check_run(argc, argv, rule);
}
