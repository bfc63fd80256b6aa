#include "transport/shm.h"

#include "progress/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BURST = 32 }; /* messages for one hold of the lock */

static int doorbell = -1;
static UCS_LIST_HEAD(watched);
static int64_t backlog_bytes;
static int64_t burst_bytes; /* read or sent in this poll of the inbox */

static struct sockaddr_un doorbell_of(uint64_t uid)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "oriel-bell-%016" PRIx64, uid);
    return address;
}

/* A socket that `join`, which is bind or connect, has joined to a doorbell's name, or -1. */
static int open_doorbell(uint64_t uid, __typeof__(bind) *join)
{
    struct sockaddr_un address = doorbell_of(uid);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || join(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool oriel_shm_can_wake(uint64_t uid)
{
    int fd = open_doorbell(uid, connect);
    return fd >= 0 && close(fd) == 0;
}

void oriel_transport_wake(const oriel_process_t *process)
{
    oriel_mailbox_t *mailbox = process->mailbox;
    if (mailbox == NULL || !atomic_load(&mailbox->needs_doorbell) ||
        !atomic_exchange(&mailbox->needs_doorbell, false))
        return;
    struct sockaddr_un address = doorbell_of(process->info.uid);
    if (sendto(doorbell, NULL, 0, MSG_NOSIGNAL, (struct sockaddr *)&address, sizeof address) < 0)
        atomic_store(&mailbox->needs_doorbell, true); /* the caller is watching, and rings again */
}

static int read_inbox(oriel_poll_mode_t mode)
{
    (void)mode;
    oriel_inbox_t *inbox = &oriel_self.mailbox->inbox;
    const char *message;
    uint32_t length;
    int count = 0;
    /* Long work ends the burst, so that a poller can keep up its heartbeat. */
    for (burst_bytes = 0; count < BURST && burst_bytes <= ORIEL_INBOX_MESSAGE_MAX / 2 &&
                          (message = oriel_inbox_front(inbox, &length)) != NULL;
         count++) {
        oriel_receive(message, oriel_min(length, ORIEL_NETWORK_MESSAGE_MAX));
        oriel_inbox_pop(inbox);
        burst_bytes += length;
    }
    return count;
}

static bool announce_sleep(void)
{
    oriel_store_relaxed(&oriel_self.mailbox->needs_doorbell, true);
    oriel_fence();
    return true;
}

static void end_sleep(bool has_rung)
{
    oriel_store_relaxed(&oriel_self.mailbox->needs_doorbell, false);
    /* Each sleep earns one ring at most, and any that is left makes the socket readable again. */
    if (has_rung)
        recv(doorbell, NULL, 0, 0);
}

static int watch(oriel_poll_mode_t mode);

static oriel_callback_t reading = {.poll = read_inbox, .arm = announce_sleep, .disarm = end_sleep};
static oriel_callback_t watching = {.poll = watch};

static void update_needs(void)
{
    oriel_callback_set_needs(&watching, backlog_bytes > 0             ? ORIEL_NEED_THREAD
                                        : ucs_list_is_empty(&watched) ? 0
                                                                      : ORIEL_NEED_TICKS);
}

static bool push(const oriel_process_t *process, const oriel_message_t *message)
{
    return oriel_inbox_push(&process->mailbox->inbox, message->data, (uint32_t)message->length);
}

static int push_backlog(oriel_process_t *process)
{
    int count = 0;
    for (; !ucs_list_is_empty(&process->backlog) &&
           push(process, ucs_list_head(&process->backlog, oriel_message_t, link));
         count++) {
        oriel_message_t *message = oriel_message_pop(&process->backlog);
        backlog_bytes -= message->length;
        oriel_message_complete(message);
    }
    return count;
}

static void wake_unless_polling(oriel_process_t *process, int64_t now)
{
    if (ucs_list_is_empty(&process->backlog) && oriel_inbox_is_drained(&process->mailbox->inbox)) {
        ucs_list_del(&process->watched);
        ucs_list_head_init(&process->watched);
    } else if (!oriel_heartbeat_is_fresh(&process->mailbox->heartbeat, now)) {
        oriel_transport_wake(process);
    }
}

static int watch(oriel_poll_mode_t mode)
{
    if (ucs_list_is_empty(&watched))
        return 0;
    int64_t now = mode >= ORIEL_POLL_THOROUGH ? oriel_now() : 0;
    int count = 0;
    oriel_process_t *process, *next;
    ucs_list_for_each_safe (process, next, &watched, watched) {
        count += push_backlog(process);
        if (mode >= ORIEL_POLL_THOROUGH)
            wake_unless_polling(process, now);
    }
    update_needs();
    return count;
}

oriel_status_t oriel_shm_start(void)
{
    if (doorbell >= 0)
        return ORIEL_OK;
    if ((doorbell = open_doorbell(oriel_config.uid, bind)) < 0)
        return oriel_fail(ORIEL_ERR_OTHER, "no socket for the doorbell: %s", strerror(errno));
    reading.fd = doorbell;
    reading.peek = oriel_engine.peek;
    oriel_callback_register(&reading);
    oriel_callback_register(&watching);
    return ORIEL_OK;
}

void oriel_shm_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    burst_bytes += message->length;
    if (ORIEL_LIKELY(ucs_list_is_empty(&process->backlog) && push(process, message))) {
        oriel_message_free(message);
        if (side == ORIEL_SERVICE)
            return; /* an origin that wants its reply is polling */
    } else {
        oriel_message_queue(&process->backlog, message);
        backlog_bytes += message->length;
    }
    if (ucs_list_is_empty(&process->watched))
        ucs_list_add_tail(&watched, &process->watched);
    update_needs();
}

/* With no window left, the backlog holds only replies that nobody waits for. */
void oriel_shm_disconnect(oriel_process_t *process)
{
    for (oriel_message_t *message; (message = oriel_message_pop(&process->backlog)) != NULL;) {
        backlog_bytes -= message->length;
        oriel_message_complete(message);
    }
    ucs_list_del(&process->watched);
    ucs_list_head_init(&process->watched);
    update_needs();
    if (process->mappings != NULL)
        oriel_mappings_close(process->mappings);
    process->mappings = NULL;
    process->mailbox = NULL;
    process->has_tried_mapping = false;
}
