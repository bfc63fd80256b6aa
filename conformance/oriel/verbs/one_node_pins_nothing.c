/* A job on one node has no use for a network card, so its windows pin no memory beyond what the
 * host has pinned for its own messages. A job on several nodes skips this. */
#include "process.h"
#include "window.h"

enum { BYTES = 1 << 20 };

static int64_t host_kib;

static void put_and_look(window_t *w)
{
    static unsigned char sent[BYTES];
    fill_pattern(sent, BYTES, w->kind);
    epoch_open(w, w->next);
    MPI_Put(sent, BYTES, MPI_BYTE, w->next, byte_at(w, w->next, 0), BYTES, MPI_BYTE, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(w->base, sent, BYTES);
    CHECK_EQ(process_figure("VmPin"), host_kib);
}

static void rule(void)
{
    int neighbours;
    MPI_Comm_size(node_comm(), &neighbours);
    if (neighbours < world_size)
        return;
    meet(MPI_COMM_WORLD);
    host_kib = process_figure("VmPin");
    CHECK(host_kib >= 0);
    on_every_window(BYTES, put_and_look);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
