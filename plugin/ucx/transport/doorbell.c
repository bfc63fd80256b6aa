#include "transport/doorbell.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int own = -1;

static struct sockaddr_un address_of(uint64_t uid)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "oriel-bell-%016" PRIx64, uid);
    return address;
}

/* A socket that `join`, which is bind or connect, has joined to a doorbell's name, or -1. */
static int open_socket(uint64_t uid, __typeof__(bind) *join)
{
    struct sockaddr_un address = address_of(uid);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || join(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

int oriel_doorbell_open(void)
{
    return own = open_socket(oriel_config.uid, bind);
}

/* Each sleep earns one ring at most, and any that is left makes the socket readable again. */
void oriel_doorbell_silence(void)
{
    recv(own, NULL, 0, 0);
}

bool oriel_doorbell_is_in_reach(uint64_t uid)
{
    int fd = open_socket(uid, connect);
    return fd >= 0 && close(fd) == 0;
}

void oriel_doorbell_ring(const oriel_process_t *process)
{
    oriel_mailbox_t *mailbox = process->mailbox;
    if (mailbox == NULL || !atomic_load(&mailbox->needs_doorbell) ||
        !atomic_exchange(&mailbox->needs_doorbell, false))
        return;
    struct sockaddr_un address = address_of(process->info.uid);
    if (sendto(own, NULL, 0, MSG_NOSIGNAL, (struct sockaddr *)&address, sizeof address) < 0)
        atomic_store(&mailbox->needs_doorbell, true); /* the caller is watching, and rings again */
}
