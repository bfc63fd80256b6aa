#include "errhandler.h"

#include "host/refusal.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>

typedef struct oriel_errhandler {
    MPI_Errhandler handle;
    long given;                /* references that the application has yet to free */
    long held;                 /* by windows, and by calls in progress */
    oriel_callback_t callback; /* of the predefined handlers, only that of C++ has one */
} oriel_errhandler_t;

static pthread_mutex_t handlers_lock = PTHREAD_MUTEX_INITIALIZER;
static void *handlers; /* a search tree */

/* MPICH's C++ bindings throw when a call returns an error. Open MPI's ignore the code, and have a
 * handler that throws through the C routine, which therefore holds no lock when it raises. */
static void throw_exception(MPI_Win *handle, int *code, ...)
{
    void *bindings = dlopen("libmpi_cxx.so.40", RTLD_LAZY | RTLD_NOLOAD);
    MPI_Win_errhandler_function *function = (MPI_Win_errhandler_function *)dlsym(
        bindings != NULL ? bindings : RTLD_DEFAULT, "ompi_mpi_cxx_win_throw_excptn_fctn");
    if (bindings != NULL)
        dlclose(bindings);
    if (function != NULL)
        function(handle, code);
}

static oriel_errhandler_t are_fatal = {.handle = MPI_ERRORS_ARE_FATAL, .held = 1};
static oriel_errhandler_t do_abort = {.handle = ORIEL_ERRORS_ABORT, .held = 1};
static oriel_errhandler_t do_return = {.handle = MPI_ERRORS_RETURN, .held = 1};
static oriel_errhandler_t do_throw = {
    .handle = ORIEL_ERRORS_THROW_EXCEPTIONS, .held = 1, .callback.c = throw_exception};

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = ORIEL_HANDLE_BITS(((const oriel_errhandler_t *)left)->handle);
    uintptr_t b = ORIEL_HANDLE_BITS(((const oriel_errhandler_t *)right)->handle);
    return (a > b) - (a < b);
}

static oriel_errhandler_t *find(MPI_Errhandler handle)
{
    if (ORIEL_HANDLE_BITS(handle) == 0)
        return NULL;
    if (handle == are_fatal.handle)
        return &are_fatal;
    if (handle == do_abort.handle)
        return &do_abort;
    if (handle == do_return.handle)
        return &do_return;
    if (handle == do_throw.handle)
        return &do_throw;
    oriel_errhandler_t **found =
        tfind(&(oriel_errhandler_t){.handle = handle}, &handlers, by_handle);
    return found != NULL ? *found : NULL;
}

/* A window starts with none, which stands for MPI_ERRORS_ARE_FATAL and holds no reference. */
static oriel_errhandler_t *handler_of(const oriel_win_t *win)
{
    return win->errhandler != NULL ? win->errhandler : &are_fatal;
}

static void unlock_and_collect(oriel_errhandler_t *handler)
{
    bool is_unused = handler != NULL && handler->given == 0 && handler->held == 0;
    if (is_unused)
        tdelete(handler, &handlers, by_handle);
    pthread_mutex_unlock(&handlers_lock);
    if (!is_unused)
        return;
    oriel_mpi.Errhandler_free(&handler->handle);
    if (handler->callback.destructor != NULL)
        handler->callback.destructor(handler->callback.state);
    free(handler); /* NOLINT(clang-analyzer-unix.Malloc): a predefined one is always held */
}

static void do_nothing(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

int oriel_errhandler_create(oriel_callback_t callback, MPI_Errhandler *handle)
{
    if (callback.c == NULL && callback.fortran == NULL && callback.extended == NULL)
        return oriel_refuse_null("the function");
    if (handle == NULL)
        return oriel_refuse_null("errhandler");
    oriel_errhandler_t model = {.given = 1, .callback = callback};
    if (PMPI_Comm_create_errhandler(do_nothing, &model.handle) != MPI_SUCCESS)
        return oriel_refuse(MPI_ERR_OTHER, "the host could not make an error handler");
    oriel_errhandler_t *handler = malloc(sizeof *handler);
    bool is_listed = false;
    if (handler != NULL) {
        *handler = model;
        pthread_mutex_lock(&handlers_lock);
        is_listed = tsearch(handler, &handlers, by_handle) != NULL;
        pthread_mutex_unlock(&handlers_lock);
    }
    if (!is_listed) {
        free(handler);
        oriel_mpi.Errhandler_free(&model.handle);
        return oriel_refuse_memory();
    }
    *handle = model.handle; /* NOLINT(clang-analyzer-unix.Malloc): the tree has the handler */
    return MPI_SUCCESS;
}

/* References to a predefined handler are all alike, so the host never sees as many of them freed
 * as MPI_Win_get_errhandler has handed out. */
oriel_release_t oriel_errhandler_release(MPI_Errhandler handle)
{
    pthread_mutex_lock(&handlers_lock);
    oriel_errhandler_t *handler = find(handle);
    bool is_predefined = handler == &are_fatal || handler == &do_abort || handler == &do_return ||
                         handler == &do_throw;
    bool was_given = handler != NULL && handler->given > 0;
    if (was_given)
        handler->given--;
    unlock_and_collect(handler);
    if (was_given)
        return ORIEL_RELEASE_DONE;
    return handler == NULL || is_predefined ? ORIEL_RELEASE_FOREIGN : ORIEL_RELEASE_STALE;
}

/* Takes over the lock, and lets it go. */
static void replace_and_unlock(oriel_win_t *win, oriel_errhandler_t *handler)
{
    oriel_errhandler_t *old = win->errhandler;
    ORIEL_STORE(win->errhandler, handler);
    if (handler != NULL)
        handler->held++;
    if (old != NULL)
        old->held--;
    unlock_and_collect(old);
}

int oriel_errhandler_set(oriel_win_t *win, MPI_Errhandler errhandler)
{
    pthread_mutex_lock(&handlers_lock);
    oriel_errhandler_t *handler = find(errhandler);
    if (handler == NULL) {
        pthread_mutex_unlock(&handlers_lock);
        return oriel_refuse(MPI_ERR_ARG, "%#zx is not an error handler for windows",
                            (size_t)ORIEL_HANDLE_BITS(errhandler));
    }
    replace_and_unlock(win, handler);
    return MPI_SUCCESS;
}

void oriel_errhandler_detach(oriel_win_t *win)
{
    if (win->errhandler == NULL)
        return;
    pthread_mutex_lock(&handlers_lock);
    replace_and_unlock(win, NULL);
}

MPI_Errhandler oriel_errhandler_get(oriel_win_t *win)
{
    pthread_mutex_lock(&handlers_lock);
    handler_of(win)->given++;
    MPI_Errhandler handle = handler_of(win)->handle;
    pthread_mutex_unlock(&handlers_lock);
    return handle;
}

bool oriel_errhandler_is_fatal(oriel_win_t *win)
{
    const oriel_errhandler_t *handler = ORIEL_LOAD(win->errhandler);
    return handler == NULL || handler == &are_fatal || handler == &do_abort;
}

void oriel_errhandler_invoke(oriel_win_t *win, int code)
{
    MPI_Win handle = win->handle; /* the handler may free the window */
    pthread_mutex_lock(&handlers_lock);
    oriel_errhandler_t *handler = handler_of(win);
    handler->held++;
    pthread_mutex_unlock(&handlers_lock);

    const oriel_callback_t *callback = &handler->callback;
    if (callback->c != NULL)
        callback->c(&handle, &code);
    else if (callback->extended != NULL)
        callback->extended(handle, code, callback->state);
    else if (callback->fortran != NULL)
        callback->fortran(&(oriel_fint_t){oriel_win_to_int(handle)}, &(oriel_fint_t){code});

    pthread_mutex_lock(&handlers_lock);
    handler->held--;
    unlock_and_collect(handler);
}
