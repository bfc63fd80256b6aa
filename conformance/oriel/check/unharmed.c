/* A right program behaves as it would have while the pages of its windows and buffers are closed:
 * its system calls, signals, children and long messages all work. */
#include "window.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 18, SHORT = 6000 };

/* Any call of MPI closes the pages again. */
static void arm(const window_t *w)
{
    MPI_Win_sync(w->win);
}

static void make_system_calls(const window_t *w)
{
    int ends[2];
    unsigned char *from = w->base + 100, *to = w->base + BYTES / 2;
    fill_pattern(from, SHORT, 1);
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    arm(w);
    CHECK_EQ(write(ends[0], from, SHORT), SHORT);
    CHECK_EQ(recv(ends[1], to, SHORT, 0), SHORT);
    CHECK_BYTES(to, from, SHORT);
    struct iovec halves[] = {{to + SHORT, SHORT / 2}, {to + SHORT + SHORT / 2, SHORT / 2}};
    arm(w);
    CHECK_EQ(writev(ends[0], &(struct iovec){from, SHORT}, 1), SHORT);
    CHECK_EQ(recvmsg(ends[1], &(struct msghdr){.msg_iov = halves, .msg_iovlen = 2}, 0), SHORT);
    CHECK_BYTES(to + SHORT, from, SHORT);
    arm(w);
    CHECK_EQ(fstat(ends[0], (struct stat *)w->base), 0);
    void *volatile nowhere = (void *)8;
    CHECK(write(ends[0], nowhere, 1) == -1 && errno == EFAULT);
    close(ends[0]);
    close(ends[1]);
}

/* The C library writes and reads a long buffer in place, by calls of its own. */
static void use_a_stream(const window_t *w)
{
    FILE *file = tmpfile();
    REQUIRE(file != NULL);
    fill_pattern(w->base + BYTES / 2 - SHORT, SHORT, 2);
    arm(w);
    CHECK_EQ(fwrite(w->base, 1, BYTES / 2, file), BYTES / 2);
    rewind(file);
    arm(w);
    CHECK_EQ(fread(w->base + BYTES / 2, 1, BYTES / 2, file), BYTES / 2);
    CHECK_BYTES(w->base + BYTES - SHORT, w->base + BYTES / 2 - SHORT, SHORT);
    fclose(file);
}

static void have_children(const window_t *w)
{
    int status = -1;
    w->base[0] = 42;
    arm(w);
    pid_t child = fork();
    if (child == 0)
        _exit(write(open("/dev/null", O_WRONLY), w->base, BYTES) == BYTES ? w->base[0] : 1);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(WEXITSTATUS(status), 42);
    arm(w);
    status = system("exit 3"); /* NOLINT(cert-env33-c) */
    CHECK_EQ(WEXITSTATUS(status), 3);
}

/* A host may copy these straight from, or to, the other rank's memory. */
static void pass_long_messages(const window_t *w)
{
    for (int round = 0; round < 3; round++) {
        MPI_Request requests[2];
        w->base[BYTES / 2 - 1] = (unsigned char)(w->rank + round);
        MPI_Irecv(w->base + BYTES / 2, BYTES / 2, MPI_BYTE, w->previous, 0, w->comm, &requests[0]);
        MPI_Isend(w->base, BYTES / 2, MPI_BYTE, w->next, 0, w->comm, &requests[1]);
        CHECK_OK(await(&requests[0]));
        CHECK_OK(await(&requests[1]));
        CHECK_EQ(w->base[BYTES - 1], w->previous + round);
    }
}

static void use_the_window(window_t *w)
{
    MPI_Win_lock_all(0, w->win);
    make_system_calls(w);
    use_a_stream(w);
    have_children(w);
    pass_long_messages(w);
    MPI_Win_unlock_all(w->win);
}

static sigjmp_buf escape;
static volatile sig_atomic_t signals_seen;

static void count_signal(int number)
{
    signals_seen += number == SIGUSR1 && getppid() > 0;
}

static void escape_from_fault(int number)
{
    siglongjmp(escape, number); /* NOLINT(bugprone-signal-handler) */
}

static void *load_with_signals_blocked(void *cell)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return (void *)(intptr_t)(*(volatile int64_t *)cell + (getppid() > 0));
}

static void *sleep_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* The stack is closed throughout, for the sake of `got`. */
static void handle_signals(window_t *w)
{
    int64_t got;
    struct sigaction action = {.sa_handler = count_signal}, old, seen;
    sigset_t only, but;
    sigfillset(&action.sa_mask);
    MPI_Win_lock_all(0, w->win);
    get_cell(w, &got, w->next, 1);
    sigaction(SIGUSR1, &action, &old);
    raise(SIGUSR1);
    CHECK_EQ(signals_seen, 1);
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    raise(SIGUSR1);
    CHECK_EQ(signals_seen, 1);
    sigfillset(&but);
    sigdelset(&but, SIGUSR1);
    sigsuspend(&but);
    CHECK_EQ(signals_seen, 2);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    sigaction(SIGUSR1, &old, NULL);

    volatile char *guard = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = escape_from_fault}, &old);
    if (sigsetjmp(escape, true) == 0) {
        CHECK_EQ(w->cells[0], 0);
        *guard = 1;
        CHECK(!"the store faults");
    }
    sigaction(SIGSEGV, &old, &seen);
    CHECK(seen.sa_handler == escape_from_fault);

    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, load_with_signals_blocked, w->cells);
    pthread_join(thread, &result);
    CHECK_EQ((intptr_t)result, 1);
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    usleep(1000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED);
    MPI_Win_unlock_all(w->win);
}

/* A page that was read-only, or that becomes so, must stay so. */
static void keep_rights(window_t *w)
{
    int zeros = open("/dev/zero", O_RDONLY);
    int64_t *page = mmap(NULL, CELL, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < 2; round++) {
        put_cell(w, page, w->next, 0);
        CHECK_EQ(*(volatile int64_t *)page, 0);
        MPI_Win_flush(w->next, w->win);
        if (round == 0)
            mprotect(page, CELL, PROT_READ);
        CHECK(read(zeros, page, CELL) == -1 && errno == EFAULT);
    }
    MPI_Win_unlock_all(w->win);
    munmap(page, CELL);
    close(zeros);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, handle_signals);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, keep_rights);
    on_window(WINDOW_ALLOCATE, BYTES, MPI_INFO_NULL, use_the_window);
    on_window(WINDOW_CREATE_MALLOC, BYTES, MPI_INFO_NULL, use_the_window);
    on_window(WINDOW_DYNAMIC_STACK, BYTES, MPI_INFO_NULL, use_the_window);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
