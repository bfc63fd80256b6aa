#include "shmem/fd_passing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { FDS = ORIEL_STORES * ORIEL_FILES, ANSWERS_PER_CALL = 64 };

#define TIMEOUT (30 * ORIEL_SECOND)
#define RETRY (100 * ORIEL_MILLISECOND)

/* A request's word is the secret. An answer's has a bit for each descriptor that comes with it. */
typedef struct datagram {
    uint64_t word;
    struct sockaddr_un peer;
    socklen_t peer_length;
    int fds[FDS], count;
    bool is_from_this_user;
} datagram_t;

typedef union control {
    size_t alignment;
    char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int[FDS]))];
} control_t;

static oriel_file_t server;
static uint64_t secret;
static oriel_store_t *const *stores;

static socklen_t name(const oriel_shm_handle_t *shm_handle, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "oriel-%016" PRIx64,
                          shm_handle->file.name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* With SO_PASSCRED every datagram names its sender, and a socket that connects gets an address. */
static int open_socket(void)
{
    int fd = oriel_descriptor_lift(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (fd >= 0)
        setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    return fd;
}

static void close_all(datagram_t *datagram)
{
    while (datagram->count > 0)
        close(datagram->fds[--datagram->count]);
}

static bool receive(int fd, datagram_t *datagram)
{
    control_t control;
    *datagram = (datagram_t){0};
    struct iovec data = {&datagram->word, sizeof datagram->word};
    struct msghdr message = {&datagram->peer, sizeof datagram->peer, &data, 1,
                             &control,        sizeof control,        0};
    if (recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return false;
    datagram->peer_length = message.msg_namelen;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS) {
            struct ucred sender;
            memcpy(&sender, CMSG_DATA(part), sizeof sender);
            datagram->is_from_this_user = sender.uid == getuid();
        } else if (part->cmsg_type == SCM_RIGHTS) {
            datagram->count = (int)oriel_min((part->cmsg_len - CMSG_LEN(0)) / sizeof(int), FDS);
            memcpy(datagram->fds, CMSG_DATA(part), datagram->count * sizeof(int));
        }
    }
    return true;
}

static void answer(int fd, datagram_t *datagram)
{
    datagram->word = 0;
    for (int i = 0; i < ORIEL_STORES && stores[i] != NULL; i++) {
        /* A neighbour asks only once, so it needs the files that are not in use yet too. */
        pthread_mutex_lock(&stores[i]->lock);
        oriel_store_make_files(stores[i]);
        pthread_mutex_unlock(&stores[i]->lock);
        for (int k = 0; k < ORIEL_FILES; k++) {
            const oriel_file_t *file = &stores[i]->own.files[k];
            if (!oriel_file_is(file, (int)file->fd))
                continue;
            datagram->fds[datagram->count++] = (int)file->fd;
            datagram->word |= 1U << (i * ORIEL_FILES + k);
        }
    }
    control_t control = {.bytes = {0}};
    size_t bytes = datagram->count * sizeof(int);
    struct iovec data = {&datagram->word, sizeof datagram->word};
    struct msghdr message = {&datagram->peer, datagram->peer_length, &data, 1,
                             &control,        CMSG_SPACE(bytes),     0};
    struct cmsghdr *part = CMSG_FIRSTHDR(&message);
    *part = (struct cmsghdr){CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(part), datagram->fds, bytes);
    sendmsg(fd, &message,
            MSG_DONTWAIT | MSG_NOSIGNAL); /* if this fails, the neighbour asks again */
}

static void stop_serving(void)
{
    if (oriel_file_is(&server, (int)server.fd))
        close((int)server.fd);
    server.name = 0;
}

void oriel_fd_passing_start(const oriel_shm_handle_t *shm_handle, oriel_store_t *const *served)
{
    struct sockaddr_un address;
    struct stat status;
    int fd = oriel_file_exists(&shm_handle->file) ? open_socket() : -1;
    if (fd < 0)
        return;
    socklen_t length = name(shm_handle, &address);
    if (bind(fd, (struct sockaddr *)&address, length) != 0 || fstat(fd, &status) != 0) {
        close(fd);
        return;
    }
    server = (oriel_file_t){shm_handle->file.name, status.st_dev, status.st_ino, fd};
    secret = shm_handle->secret;
    stores = served;
    pthread_atfork(NULL, NULL, stop_serving);
}

void oriel_fd_passing_serve(void)
{
    int fd = (int)server.fd;
    if (!oriel_file_is(&server, fd))
        return;
    datagram_t request;
    for (int i = 0; i < ANSWERS_PER_CALL && receive(fd, &request); i++) {
        close_all(&request);
        if (request.is_from_this_user && request.word == secret)
            answer(fd, &request);
        else /* so that the asker need not wait */
            sendto(fd, "", 0, MSG_NOSIGNAL, (struct sockaddr *)&request.peer, request.peer_length);
    }
}

static const char *ask(int fd, const oriel_shm_handle_t *shm_handle, void (*wait)(void *),
                       void *context, datagram_t *reply)
{
    for (int64_t now = oriel_now(), end = now + TIMEOUT, due = now; now < end; now = oriel_now()) {
        if (now >= due) {
            if (send(fd, &shm_handle->secret, sizeof shm_handle->secret, MSG_NOSIGNAL) >= 0)
                due = now + RETRY;
            else if (errno != EAGAIN)
                return "/proc does not show it, and its socket has closed";
        }
        oriel_fd_passing_serve(); /* the owner may be asking this process */
        if (receive(fd, reply))
            return NULL;
        wait(context);
    }
    return "/proc does not show it, and its socket gave no answer in 30 s";
}

const char *oriel_fd_passing_fetch(const oriel_shm_handle_t *shm_handle, void (*wait)(void *),
                                   void *context, int fds[FDS])
{
    struct sockaddr_un address;
    socklen_t length = name(shm_handle, &address);
    datagram_t reply = {0};
    int fd = open_socket();
    if (fd < 0)
        return "/proc does not show it, and no socket can be opened; check ulimit -n";
    const char *cause = connect(fd, (struct sockaddr *)&address, length) == 0
                            ? ask(fd, shm_handle, wait, context, &reply)
                            : "/proc does not show it, and its socket is out of reach; ranks on a "
                              "node must share a PID namespace or a network namespace";
    close(fd);
    if (cause == NULL && (!reply.is_from_this_user || reply.count == 0))
        cause = "it belongs to another user; ranks on a node must share one";
    else if (cause == NULL && reply.count != __builtin_popcountll(reply.word))
        cause = "no file descriptor is left; raise ulimit -n";
    if (cause != NULL) {
        close_all(&reply);
        return cause;
    }
    for (int i = 0, next = 0; i < FDS; i++)
        fds[i] = (reply.word >> i & 1) != 0 ? oriel_descriptor_lift(reply.fds[next++]) : -1;
    return NULL;
}
