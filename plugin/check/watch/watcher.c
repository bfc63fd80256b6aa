#include "watch/watcher.h"

#include "base/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

/* The program's own handlers run on this stack too. */
enum { STACK_BYTES = 2 << 20, MOST_OWN_DATA = 1024 };

ORIEL_PER_THREAD oriel_watcher_t *oriel_watcher;
static oriel_watcher_t *all;
static oriel_spinlock_t lock;

/* A thread needs its watcher up to its very last system call, so it cannot give it back. */
static oriel_watcher_t *take_orphan(long thread_id)
{
    long process = ORIEL_SYSCALL(SYS_getpid);
    oriel_watcher_t *watcher = all;
    while (watcher != NULL && watcher->thread_id != thread_id &&
           ORIEL_SYSCALL(SYS_tgkill, process, watcher->thread_id, 0) != -ESRCH)
        watcher = watcher->next;
    return watcher;
}

void oriel_watcher_make(void)
{
    long thread_id = ORIEL_SYSCALL(SYS_gettid);
    oriel_spin_lock(&lock);
    oriel_watcher_t *watcher = take_orphan(thread_id);
    if (watcher == NULL) {
        watcher = oriel_reserve(sizeof *watcher);
        watcher->stack = oriel_reserve(STACK_BYTES);
        ORIEL_SYSCALL(SYS_mprotect, watcher->stack, ORIEL_PAGE, PROT_NONE);
        watcher->next = all;
        all = watcher;
        oriel_pages_add_holder(&watcher->holder);
    }
    watcher->thread_id = thread_id;
    oriel_spin_unlock(&lock);
    watcher->stepped_count = 0;
    /* The C library's own data for a thread follows the libraries', and is shorter than a page. */
    watcher->holder.own = (oriel_range_t){oriel_address(&oriel_thread) - MOST_OWN_DATA,
                                          (int64_t)pthread_self() + ORIEL_PAGE};
    stack_t stack = {.ss_sp = watcher->stack, .ss_size = STACK_BYTES};
    ORIEL_SYSCALL(SYS_sigaltstack, &stack, &watcher->programs_stack);
    oriel_watcher = watcher;
}
