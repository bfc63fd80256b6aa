/* Notified access for Fortran. A handle of mpi_f08 is one integer, so each routine serves all three
 * interfaces. `ierror` may be absent. */
#include "notify.h"

#include <dlfcn.h>
#include <pthread.h>

#if defined(ORIEL_ABI_OMPI)
#define FROM_INT(kind, type, number) PMPI_##kind##_f2c(number)
#define TO_INT(kind, handle) PMPI_##kind##_c2f(handle)
#elif defined(ORIEL_ABI_STANDARD)
#define FROM_INT(kind, type, number) PMPI_##kind##_fromint(number)
#define TO_INT(kind, handle) PMPI_##kind##_toint(handle)
#else
#define FROM_INT(kind, type, number) ((type)(number))
#define TO_INT(kind, handle) ((oriel_fint_t)(handle))
#endif

typedef const oriel_fint_t *integer_t;

static const void *bottoms[2];

/* Fortran's MPI_BOTTOM is a variable of the host's. MPICH keeps the address of its older one. */
static void find_bottoms(void)
{
#if defined(ORIEL_ABI_OMPI)
    bottoms[0] = dlsym(RTLD_DEFAULT, "mpi_fortran_bottom_");
#else
    void *const *older = dlsym(RTLD_DEFAULT, "MPIR_F_MPI_BOTTOM");
    bottoms[0] = older != NULL ? *older : NULL;
    bottoms[1] = dlsym(RTLD_DEFAULT, "MPIR_F08_MPI_BOTTOM");
#endif
    (void)dlerror();
}

static void *buffer_of(void *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_bottoms);
    return address == bottoms[0] || address == bottoms[1] ? MPI_BOTTOM : address;
}

static MPI_Win window_of(integer_t win)
{
    MPI_Win handle = oriel_win_from_int(*win);
    return oriel_win_lookup(handle) == NULL && oriel_settings_choose_host()
               ? FROM_INT(Win, MPI_Win, *win)
               : handle;
}

static void give(int code, oriel_fint_t *ierror)
{
    if (ierror != NULL)
        *ierror = code;
}

#define SPREAD(...) __VA_ARGS__

/* `parameters` and `arguments` come in parentheses. */
#define DEFINE(name, parameters, arguments)                                                        \
    ORIEL_EXPORT void oriel_fortran_##name(SPREAD parameters, oriel_fint_t *ierror)                \
    {                                                                                              \
        give(oriel_##name arguments, ierror);                                                      \
    }

#define DEFINE_WITH_REQUEST(name, parameters, arguments)                                           \
    ORIEL_EXPORT void oriel_fortran_##name(SPREAD parameters, oriel_fint_t *request,               \
                                           oriel_fint_t *ierror)                                   \
    {                                                                                              \
        MPI_Request made = MPI_REQUEST_NULL;                                                       \
        give(oriel_##name(SPREAD arguments, &made), ierror);                                       \
        *request = TO_INT(Request, made);                                                          \
    }

ORIEL_EXPORT oriel_fint_t oriel_fortran_MPIX_Notify_error_class(void)
{
    return oriel_MPIX_Notify_error_class();
}

/* clang-format off */
DEFINE(MPIX_Win_set_num_notify, (integer_t win, integer_t info, integer_t count),
       (window_of(win), FROM_INT(Info, MPI_Info, *info), *count))
DEFINE(MPIX_Win_get_num_notify, (integer_t win, integer_t rank, oriel_fint_t *count),
       (window_of(win), *rank, count))
DEFINE(MPIX_Win_get_notify_value, (integer_t win, integer_t index, MPI_Count *value),
       (window_of(win), *index, value))
DEFINE(MPIX_Win_reset_notify_value, (integer_t win, integer_t index, MPI_Count *value),
       (window_of(win), *index, value))
DEFINE(MPIX_Win_create_notify, (integer_t win, integer_t count), (window_of(win), *count))
DEFINE(MPIX_Win_free_notify, (integer_t win), (window_of(win)))
DEFINE(MPIX_Win_get_notify, (integer_t win, integer_t index, MPI_Count *value),
       (window_of(win), *index, value))
DEFINE(MPIX_Win_set_notify, (integer_t win, integer_t index, const MPI_Count *value),
       (window_of(win), *index, *value))
DEFINE_WITH_REQUEST(MPIX_Win_get_notify_request,
                    (integer_t win, integer_t index, const MPI_Count *due),
                    (window_of(win), *index, *due))
/* clang-format on */

#define SIDE(side, count_t) void *side##_address, const count_t *side##_count, integer_t side##_type
#define TARGET(count_t)                                                                            \
    integer_t rank, const MPI_Aint *disp, const count_t *target_count, integer_t target_type
#define PUT_PARAMETERS(count_t) SIDE(local, count_t), TARGET(count_t)
#define GET_PARAMETERS PUT_PARAMETERS
#define ACCUMULATE_PARAMETERS(count_t) PUT_PARAMETERS(count_t), integer_t op
#define GET_ACCUMULATE_PARAMETERS(count_t) SIDE(origin, count_t), ACCUMULATE_PARAMETERS(count_t)

#define SIDE_IN_C(side)                                                                            \
    buffer_of(side##_address), *side##_count, FROM_INT(Type, MPI_Datatype, *side##_type)
#define PUT_ARGUMENTS                                                                              \
    SIDE_IN_C(local), *rank, *disp, *target_count, FROM_INT(Type, MPI_Datatype, *target_type)
#define GET_ARGUMENTS PUT_ARGUMENTS
#define ACCUMULATE_ARGUMENTS PUT_ARGUMENTS, FROM_INT(Op, MPI_Op, *op)
#define GET_ACCUMULATE_ARGUMENTS SIDE_IN_C(origin), ACCUMULATE_ARGUMENTS

#define DEFINE_PAIR(name, request_name, verb, count_t)                                             \
    DEFINE(name, (verb##_PARAMETERS(count_t), integer_t index, integer_t win),                     \
           (verb##_ARGUMENTS, *index, window_of(win)))                                             \
    DEFINE_WITH_REQUEST(request_name,                                                              \
                        (verb##_PARAMETERS(count_t), integer_t index, integer_t win),              \
                        (verb##_ARGUMENTS, *index, window_of(win)))

#define DEFINE_FOUR_FORMS(name, request_name, verb)                                                \
    DEFINE_PAIR(name, request_name, verb, oriel_fint_t)                                            \
    DEFINE_PAIR(name##_c, request_name##_c, verb, MPI_Count)

ORIEL_EACH_NOTIFIED(DEFINE_FOUR_FORMS)
