/* The host's header, and every difference between the three ABIs. One build serves old and new
 * releases of an ABI, so whatever is newer than MPI-3.1 is looked up at run time. */
#ifndef ORIEL_BINDINGS_ABI_H
#define ORIEL_BINDINGS_ABI_H

#include "compiler.h"

#include <oriel/device.h>

#if defined(ORIEL_ABI_STANDARD)

#if __has_include(<mpi_abi.h>)
#include <mpi_abi.h>
#else
#include <mpi.h>
#endif

typedef MPI_Session oriel_session_t;
typedef int oriel_fint_t;
#define ORIEL_ERRORS_ABORT MPI_ERRORS_ABORT
#define ORIEL_ERRORS_THROW_EXCEPTIONS ((MPI_Errhandler)NULL) /* it has no C++ bindings */
enum { ORIEL_FORTRAN_KEY_SHIFT = 0 };

static inline int oriel_abi_null_win_int(void)
{
    return (int)(intptr_t)MPI_WIN_NULL;
}

static inline int oriel_abi_errhandler_int(MPI_Errhandler handler)
{
    return PMPI_Errhandler_toint(handler);
}

static inline bool oriel_abi_is_predefined_key(int key)
{
    return (key >= MPI_TAG_UB && key <= MPI_UNIVERSE_SIZE) ||
           (key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL);
}

static inline bool oriel_abi_is_permanent_request(MPI_Request request)
{
    (void)request;
    return false;
}

#elif defined(ORIEL_ABI_OMPI)

#include <mpi.h>

extern struct ompi_predefined_errhandler_t ompi_mpi_errors_abort __attribute__((weak));
extern struct ompi_predefined_errhandler_t ompi_mpi_errors_throw_exceptions __attribute__((weak));
extern struct ompi_request_t ompi_request_empty __attribute__((weak));

typedef void *oriel_session_t;
typedef MPI_Fint oriel_fint_t;
#define ORIEL_ERRORS_ABORT ((MPI_Errhandler)(void *)&ompi_mpi_errors_abort) /* NULL before 5.0 */
#define ORIEL_ERRORS_THROW_EXCEPTIONS ((MPI_Errhandler)(void *)&ompi_mpi_errors_throw_exceptions)
enum { ORIEL_FORTRAN_KEY_SHIFT = 0 };

static inline int oriel_abi_null_win_int(void)
{
    return 0;
}

static inline int oriel_abi_errhandler_int(MPI_Errhandler handler)
{
    return PMPI_Errhandler_c2f(handler);
}

static inline bool oriel_abi_is_predefined_key(int key)
{
    return key >= MPI_TAG_UB && key <= MPI_WIN_MODEL;
}

/* Whether freeing this finished request does nothing, so that it may be handed out again. */
static inline bool oriel_abi_is_permanent_request(MPI_Request request)
{
    return request == &ompi_request_empty;
}

#elif defined(ORIEL_ABI_MPICH)

#include <mpi.h>

typedef int oriel_session_t;
typedef MPI_Fint oriel_fint_t;
#define ORIEL_ERRORS_ABORT ((MPI_Errhandler)0x54000003)
#define ORIEL_ERRORS_THROW_EXCEPTIONS ((MPI_Errhandler)0x54000002)
enum { ORIEL_FORTRAN_KEY_SHIFT = 1 }; /* Fortran's predefined keys are C's plus this */

static inline int oriel_abi_null_win_int(void)
{
    return MPI_WIN_NULL;
}

static inline int oriel_abi_errhandler_int(MPI_Errhandler handler)
{
    return handler;
}

/* The top two bits of a handle say whether it is built in, and the next four what it is. */
static inline bool oriel_abi_is_predefined_key(int key)
{
    return (unsigned)key >> 26 == (unsigned)MPI_TAG_UB >> 26;
}

static inline bool oriel_abi_is_permanent_request(MPI_Request request)
{
    return (unsigned)request >> 30 == (unsigned)MPI_COMM_WORLD >> 30;
}

#else
#error "Define ORIEL_ABI_MPICH, ORIEL_ABI_OMPI or ORIEL_ABI_STANDARD"
#endif

/* Beyond this many ranks, the host's nonblocking allgather may not scale. */
#if defined(ORIEL_ABI_MPICH)
#define ORIEL_ALLGATHER_RANKS_MAX INT_MAX
#else
#define ORIEL_ALLGATHER_RANKS_MAX 4
#endif

/* The combiners of MPI-1's Fortran constructors. Newer headers drop the names but keep the gaps,
 * and the standard ABI has no such combiners. */
#if defined(ORIEL_ABI_STANDARD)
#define ORIEL_OLD_COMBINER(combiner) (-(combiner))
#else
#define ORIEL_OLD_COMBINER(combiner) ((combiner)-1)
#endif

/* Any handle as a number. */
#define ORIEL_HANDLE_BITS(handle)                                                                  \
    (sizeof(handle) == sizeof(int) ? (uintptr_t)(unsigned)(uintptr_t)(handle) : (uintptr_t)(handle))

/* MPICH's extensions. */
enum { ORIEL_MPICH_STREAM_NULL = 0x3c000000, ORIEL_MPICH_ASYNC_DONE = 1 };
typedef int oriel_grequest_poll_fn(void *state, MPI_Status *status);
typedef int oriel_grequest_wait_fn(int count, void **states, double timeout, MPI_Status *status);

/* The host's routines that can't be linked to by name: Oriel's own hide the first few, and the
 * rest are NULL where the host lacks them. */
typedef struct oriel_mpi {
    int (*Alloc_mem)(MPI_Aint, MPI_Info, void *);
    int (*Free_mem)(void *);
    int (*Comm_delete_attr)(MPI_Comm, int);
    int (*Errhandler_free)(MPI_Errhandler *);
    int (*Error_string)(int, char *, int *);
    int (*Wait)(MPI_Request *, MPI_Status *);
    int (*Waitany)(int, MPI_Request *, int *, MPI_Status *);
    int (*Waitsome)(int, MPI_Request *, int *, int *, MPI_Status *);
    int (*Waitall)(int, MPI_Request *, MPI_Status *);
    int (*Test)(MPI_Request *, int *, MPI_Status *);
    int (*Testany)(int, MPI_Request *, int *, int *, MPI_Status *);
    int (*Testsome)(int, MPI_Request *, int *, int *, MPI_Status *);
    int (*Testall)(int, MPI_Request *, int *, MPI_Status *);
    int (*Request_get_status)(MPI_Request, int *, MPI_Status *);
    int (*Comm_spawn)(const char *, char **, int, MPI_Info, int, MPI_Comm, MPI_Comm *, int *);
    int (*Comm_spawn_multiple)(int, char **, char ***, const int *, const MPI_Info *, int, MPI_Comm,
                               MPI_Comm *, int *);
    int (*T_cvar_handle_alloc)(int, void *, MPI_T_cvar_handle *, int *);
    int (*T_pvar_handle_alloc)(MPI_T_pvar_session, int, void *, MPI_T_pvar_handle *, int *);
    int (*Finalize)(void);

    int (*Session_init)(MPI_Info, MPI_Errhandler, oriel_session_t *);
    int (*Session_finalize)(oriel_session_t *);
    int (*Group_from_session_pset)(oriel_session_t, const char *, MPI_Group *);
    int (*Comm_create_from_group)(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);
    int (*Type_get_envelope_c)(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *,
                               int *);
    int (*Type_get_contents_c)(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *,
                               MPI_Aint *, MPI_Count *, MPI_Datatype *);
    int (*T_event_handle_alloc)(int, void *, MPI_Info, void *);
    int (*T_event_get_info)(int, char *, int *, int *, MPI_Datatype *, MPI_Aint *, int *,
                            MPI_T_enum *, MPI_Info *, char *, int *, int *);

    int (*polled_request_start)(MPI_Grequest_query_function *, MPI_Grequest_free_function *,
                                MPI_Grequest_cancel_function *, oriel_grequest_poll_fn *,
                                oriel_grequest_wait_fn *, void *, MPI_Request *);
    int (*async_start)(int (*poll)(void *), void *state, int stream);
    int (*progress_register)(int (*poll)(void));
    int (*progress_unregister)(int (*poll)(void));
} oriel_mpi_t;

extern ORIEL_HIDDEN oriel_mpi_t oriel_mpi;

#endif
