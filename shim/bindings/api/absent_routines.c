/* Routines that are absent from the host but that liboriel.so exports, so mpi4py calls them.
 *
 * X_narrowed passes a large-count call to the routine with small counts, by its public name: with
 * ORIEL_DEVICE=host that is the host's, and a PMPI tool built for this host knows no other.
 * X_aside converts the host's own handles. */
#include "arguments.h"
#include "create.h"
#include "object/raise.h"

static bool fits(MPI_Count count)
{
    return count == (int)count;
}

static int refuse_count(MPI_Win handle)
{
    PMPI_Win_call_errhandler(handle, MPI_ERR_COUNT);
    return MPI_ERR_COUNT;
}

static int refuse_unit(MPI_Comm comm)
{
    PMPI_Comm_call_errhandler(comm, MPI_ERR_DISP);
    return MPI_ERR_DISP;
}

#define DEFINE_NARROWED(name, parameters, arguments, all_fit, refusal)                             \
    ORIEL_EXPORT int oriel_##name##_c_narrowed parameters                                          \
    {                                                                                              \
        if (all_fit)                                                                               \
            return name arguments;                                                                 \
        return oriel_settings_choose_host() ? (refusal) : oriel_##name##_c arguments;              \
    }

#define PUT_FITS fits(origin_count) && fits(target_count)
#define GET_FITS fits(result_count) && fits(target_count)
#define ACCUMULATE_FITS PUT_FITS
#define GET_ACCUMULATE_FITS PUT_FITS &&fits(result_count)

#define DEFINE_TRANSFERS(name, request_name, verb)                                                 \
    DEFINE_NARROWED(name, (ORIEL_##verb##_PARAMETERS(MPI_Count)), (ORIEL_##verb##_ARGUMENTS),      \
                    verb##_FITS, refuse_count(handle))                                             \
    DEFINE_NARROWED(request_name, (ORIEL_##verb##_PARAMETERS(MPI_Count), MPI_Request * request),   \
                    (ORIEL_##verb##_ARGUMENTS, request), verb##_FITS, refuse_count(handle))

ORIEL_EACH_TRANSFER(DEFINE_TRANSFERS)

#define DEFINE_ALLOCATOR(name)                                                                     \
    DEFINE_NARROWED(name,                                                                          \
                    (MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void *baseptr,    \
                     MPI_Win *handle),                                                             \
                    (size, unit, info, comm, baseptr, handle), fits(unit), refuse_unit(comm))

DEFINE_ALLOCATOR(MPI_Win_allocate)
DEFINE_ALLOCATOR(MPI_Win_allocate_shared)
DEFINE_NARROWED(MPI_Win_create,
                (void *base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                 MPI_Win *handle),
                (base, size, unit, info, comm, handle), fits(unit), refuse_unit(comm))

ORIEL_EXPORT int oriel_MPI_Win_shared_query_c_aside(MPI_Win handle, int rank, MPI_Aint *size,
                                                    MPI_Aint *disp_unit, void *baseptr)
{
    int unit = 0;
    int code = MPI_Win_shared_query(handle, rank, size, disp_unit != NULL ? &unit : NULL, baseptr);
    if (disp_unit != NULL)
        *disp_unit = unit;
    return code;
}

/* Open MPI has the conversions for Fortran, the standard ABI those for integers, and in MPICH
 * both are casts. */
ORIEL_EXPORT int oriel_MPI_Win_toint_aside(MPI_Win handle)
{
#if defined(ORIEL_ABI_OMPI)
    return PMPI_Win_c2f(handle);
#elif defined(ORIEL_ABI_STANDARD)
    return PMPI_Win_toint(handle);
#else
    return handle;
#endif
}

ORIEL_EXPORT MPI_Win oriel_MPI_Win_fromint_aside(int number)
{
#if defined(ORIEL_ABI_OMPI)
    return PMPI_Win_f2c(number);
#elif defined(ORIEL_ABI_STANDARD)
    return PMPI_Win_fromint(number);
#else
    return number;
#endif
}

ORIEL_EXPORT int oriel_MPI_Win_c2f_aside(MPI_Win handle)
    __attribute__((alias("oriel_MPI_Win_toint_aside")));
ORIEL_EXPORT MPI_Win oriel_MPI_Win_f2c_aside(int number)
    __attribute__((alias("oriel_MPI_Win_fromint_aside")));

ORIEL_EXPORT int oriel_MPI_Session_init_aside(void)
{
    return MPI_ERR_UNSUPPORTED_OPERATION;
}
