/* Makes fork safe for memory that the child must get a private copy of.
 *
 * From the system call until a subscriber's child handler has run, the child still shares that
 * memory with its parent, and must not write to it. Three things would: other fork handlers, the C
 * library's cleanup of thread descriptors, and the calling thread's use of its own stack. */
#include "subscribers.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

/* glibc exports the lock of its list of streams, but no header declares it. It is recursive. */
extern void _IO_list_lock(void), _IO_list_unlock(void), _IO_list_resetlock(void);

typedef void handler_fn(void);
typedef int register_fn(handler_fn *prepare, handler_fn *parent, handler_fn *child, void *library);

/* Of the fork that this thread is making. */
static _Thread_local const oriel_memory_hooks_t *prepared;
static _Thread_local sigset_t usual_signals;

/* fork takes the lock of the streams after every handler. Its holder may be waiting for a thread
 * that is in malloc, so it must be taken before the shared heap's lock. */
static void before_fork(void)
{
    if ((prepared = oriel_subscribers) == NULL)
        return;
    sigset_t all;
    sigfillset(&all);
    _IO_list_lock();
    pthread_sigmask(SIG_SETMASK, &all, &usual_signals);
    for (const oriel_memory_hooks_t *hooks = prepared; hooks != NULL; hooks = hooks->next)
        hooks->before_fork(hooks->context);
}

static void in_parent(void)
{
    if (prepared == NULL)
        return;
    for (const oriel_memory_hooks_t *hooks = prepared; hooks != NULL; hooks = hooks->next)
        hooks->in_parent(hooks->context);
    _IO_list_unlock();
    pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
}

static void in_child(void)
{
    if (prepared == NULL)
        return;
    for (const oriel_memory_hooks_t *hooks = prepared; hooks != NULL; hooks = hooks->next)
        hooks->in_child(hooks->context);
    _IO_list_resetlock();
    pthread_sigmask(SIG_SETMASK, &usual_signals, NULL);
}

static register_fn *_Atomic next_register;
static pid_t (*_Atomic next_fork)(void);

/* The handlers that are registered first prepare last, and run first after the fork. */
__attribute__((constructor)) static void register_first(void)
{
    if (next_register != NULL)
        return;
    next_fork = oriel_next_definition("fork");
    register_fn *next = oriel_next_definition("__register_atfork");
    if (atomic_exchange(&next_register, next) == NULL)
        next(before_fork, in_parent, in_child, NULL);
}

/* What pthread_atfork calls. A library's constructor may do so before this library's has run. */
ORIEL_INTERCEPTS register_fn __register_atfork;
int __register_atfork(handler_fn *prepare, handler_fn *parent, handler_fn *child, void *library)
{
    register_first();
    return next_register(prepare, parent, child, library);
}

/* The C library keeps a thread's descriptor at the top of its stack, and a child rewrites every
 * descriptor. So a stack becomes private memory. Its last, partial page may hold other blocks,
 * which must stay shared, so the stack then ends below that page. */
ORIEL_INTERCEPTS int pthread_attr_setstack(pthread_attr_t *attributes, void *base, size_t size)
{
    int (*next)(pthread_attr_t *, void *, size_t) = oriel_next_definition("pthread_attr_setstack");
    int64_t page = getpagesize(), low = (intptr_t)base, least = PTHREAD_STACK_MIN;
    if ((int64_t)size < least || !oriel_subscribers_copy(oriel_pages_of(base, size)))
        return next(attributes, base, size);
    int64_t high = (low + (int64_t)size) & -page;
    oriel_subscribers_unshare((oriel_pages_t){(low + page - 1) & -page, high});
    if (high - low < least)
        low = high - least; /* the C library refuses a smaller size, and never touches the bottom */
    return next(attributes, (void *)(intptr_t)low, (size_t)(high - low));
}

static _Thread_local pid_t forked;

static void call_next_fork(void)
{
    forked = next_fork();
}

static pid_t fork_on_private_stack(void)
{
    enum { STACK = 1 << 20 };
    ucontext_t caller, callee;
    void *stack =
        mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return -1;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    callee.uc_link = &caller;
    makecontext(&callee, call_next_fork, 0);
    swapcontext(&caller, &callee);
    munmap(stack, STACK);
    return forked;
}

/* A coroutine or a signal handler may run on a stack that came from malloc. */
ORIEL_INTERCEPTS pid_t fork(void)
{
    register_first();
    bool is_stack_shared = oriel_subscribers_copy(oriel_pages_of(__builtin_frame_address(0), 1));
    return is_stack_shared ? fork_on_private_stack() : next_fork();
}
