#include "errhandler.h"

#include "error.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

typedef void extended_fn(MPI_Win handle, int code, void *state);

/* At most one of the three functions is set; a predefined handler has none. */
typedef struct oriel_errhandler {
    MPI_Errhandler handle;
    long given; /* references that the application has yet to free */
    long held;  /* by windows, and by calls in progress */
    MPI_Win_errhandler_function *c;
    oriel_fortran_errhandler_fn *fortran;
    extended_fn *extended;
    void (*destructor)(void *state);
    void *state;
} oriel_errhandler_t;

static pthread_mutex_t handlers_lock = PTHREAD_MUTEX_INITIALIZER;
static void *handlers; /* a search tree */
static oriel_errhandler_t are_fatal = {.handle = MPI_ERRORS_ARE_FATAL, .held = 1};
static oriel_errhandler_t do_abort = {.handle = ORIEL_ERRORS_ABORT, .held = 1};
static oriel_errhandler_t do_return = {.handle = MPI_ERRORS_RETURN, .held = 1};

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
    if (handler->destructor != NULL)
        handler->destructor(handler->state);
    free(handler); /* NOLINT(clang-analyzer-unix.Malloc): a predefined one is always held */
}

static void do_nothing(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static int create(const char *call, oriel_errhandler_t model, MPI_Errhandler *handle)
{
    if (model.c == NULL && model.fortran == NULL && model.extended == NULL)
        return oriel_raise(call, NULL, oriel_refuse_null("the function"));
    if (handle == NULL)
        return oriel_raise(call, NULL, oriel_refuse_null("errhandler"));
    int code = PMPI_Comm_create_errhandler(do_nothing, &model.handle);
    if (code != MPI_SUCCESS)
        return code;
    model.given = 1;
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
        return oriel_raise(call, NULL, oriel_refuse_memory());
    }
    *handle = model.handle; /* NOLINT(clang-analyzer-unix.Malloc): the tree has the handler */
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_create_errhandler(MPI_Win_errhandler_function *function,
                                                 MPI_Errhandler *handle)
{
    return create("MPI_Win_create_errhandler", (oriel_errhandler_t){.c = function}, handle);
}

ORIEL_EXPORT int oriel_MPIX_Win_create_errhandler_x(extended_fn *function,
                                                    void (*destructor)(void *), void *state,
                                                    MPI_Errhandler *handle)
{
    oriel_errhandler_t model = {.extended = function, .destructor = destructor, .state = state};
    return create("MPIX_Win_create_errhandler_x", model, handle);
}

int oriel_errhandler_create_fortran(oriel_fortran_errhandler_fn *function, MPI_Errhandler *handle)
{
    return create("MPI_Win_create_errhandler", (oriel_errhandler_t){.fortran = function}, handle);
}

/* References to a predefined handler are all alike, so the host never sees as many of them freed
 * as MPI_Win_get_errhandler has handed out. */
ORIEL_EXPORT int oriel_MPI_Errhandler_free(MPI_Errhandler *handle)
{
    pthread_mutex_lock(&handlers_lock);
    oriel_errhandler_t *handler = handle != NULL ? find(*handle) : NULL;
    bool is_predefined = handler == &are_fatal || handler == &do_abort || handler == &do_return;
    bool was_given = handler != NULL && handler->given > 0;
    if (was_given)
        handler->given--;
    unlock_and_collect(handler);
    if (was_given) {
        *handle = MPI_ERRHANDLER_NULL;
        return MPI_SUCCESS;
    }
    if (handler == NULL || is_predefined)
        return oriel_mpi.Errhandler_free(handle);
    return oriel_raise("MPI_Errhandler_free", NULL,
                       oriel_refuse(MPI_ERR_ARG, "the handler has been freed already"));
}

/* Takes over the lock, and lets it go. */
static void replace_and_unlock(oriel_win_t *win, oriel_errhandler_t *handler)
{
    oriel_errhandler_t *old = win->errhandler;
    win->errhandler = handler;
    if (handler != NULL)
        handler->held++;
    if (old != NULL)
        old->held--;
    unlock_and_collect(old);
}

ORIEL_EXPORT int oriel_MPI_Win_set_errhandler(MPI_Win handle, MPI_Errhandler errhandler)
{
    static const char call[] = "MPI_Win_set_errhandler";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    pthread_mutex_lock(&handlers_lock);
    oriel_errhandler_t *handler = find(errhandler);
    if (handler == NULL) {
        pthread_mutex_unlock(&handlers_lock);
        return oriel_raise(call, win,
                           oriel_refuse(MPI_ERR_ARG, "%#zx is not an error handler for windows",
                                        (size_t)ORIEL_HANDLE_BITS(errhandler)));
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

ORIEL_EXPORT int oriel_MPI_Win_get_errhandler(MPI_Win handle, MPI_Errhandler *errhandler)
{
    static const char call[] = "MPI_Win_get_errhandler";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (errhandler == NULL)
        return oriel_raise(call, win, oriel_refuse_null("errhandler"));
    pthread_mutex_lock(&handlers_lock);
    handler_of(win)->given++;
    *errhandler = handler_of(win)->handle;
    pthread_mutex_unlock(&handlers_lock);
    return MPI_SUCCESS;
}

bool oriel_errhandler_is_fatal(oriel_win_t *win)
{
    pthread_mutex_lock(&handlers_lock);
    bool is_fatal = handler_of(win) == &are_fatal || handler_of(win) == &do_abort;
    pthread_mutex_unlock(&handlers_lock);
    return is_fatal;
}

void oriel_errhandler_invoke(oriel_win_t *win, int code)
{
    MPI_Win handle = win->handle; /* the handler may free the window */
    pthread_mutex_lock(&handlers_lock);
    oriel_errhandler_t *handler = handler_of(win);
    handler->held++;
    pthread_mutex_unlock(&handlers_lock);

    if (handler->c != NULL)
        handler->c(&handle, &code);
    else if (handler->extended != NULL)
        handler->extended(handle, code, handler->state);
    else if (handler->fortran != NULL)
        handler->fortran(&(oriel_fint_t){oriel_win_to_int(handle)}, &(oriel_fint_t){code});

    pthread_mutex_lock(&handlers_lock);
    handler->held--;
    unlock_and_collect(handler);
}

ORIEL_EXPORT int oriel_MPI_Win_call_errhandler(MPI_Win handle, int code)
{
    static const char call[] = "MPI_Win_call_errhandler";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (oriel_errhandler_is_fatal(win))
        PMPI_Error_string(code, text, &length);
    oriel_refuse(code, "the application raised code %d%s%s", code, *text != '\0' ? ": " : "", text);
    oriel_raise_code(call, win, code);
    return MPI_SUCCESS;
}
