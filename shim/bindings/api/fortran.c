/* The four routines whose Fortran forms never reach the C ones. A handle of mpi_f08 is one
 * integer, so each serves all three interfaces; only there may `ierror` be absent. */
#include "object/attribute.h"
#include "object/errhandler.h"
#include "object/raise.h"

static void give(int code, oriel_fint_t *ierror)
{
    if (ierror != NULL)
        *ierror = code;
}

ORIEL_EXPORT void oriel_fortran_win_create_keyval(void *copy, oriel_fortran_delete_fn *delete,
                                                  oriel_fint_t *key, const MPI_Aint *state,
                                                  oriel_fint_t *ierror)
{
    (void)copy;
    give(oriel_keyval_create((oriel_deleter_t){.fortran = delete, .state = *state}, key), ierror);
}

ORIEL_EXPORT void oriel_fortran_win_set_attr(const oriel_fint_t *win, const oriel_fint_t *key,
                                             const MPI_Aint *value, oriel_fint_t *ierror)
{
    give(oriel_attribute_set(oriel_win_from_int(*win), *key, *value, ORIEL_LANGUAGE_FORTRAN),
         ierror);
}

/* Every Fortran compiler reads a LOGICAL of 1 as true. */
ORIEL_EXPORT void oriel_fortran_win_get_attr(const oriel_fint_t *win, const oriel_fint_t *key,
                                             MPI_Aint *value, oriel_fint_t *flag,
                                             oriel_fint_t *ierror)
{
    give(oriel_attribute_get(oriel_win_from_int(*win), *key, ORIEL_LANGUAGE_FORTRAN, value, flag),
         ierror);
}

ORIEL_EXPORT void oriel_fortran_win_create_errhandler(oriel_fortran_errhandler_fn *function,
                                                      oriel_fint_t *errhandler,
                                                      oriel_fint_t *ierror)
{
    MPI_Errhandler handle = MPI_ERRHANDLER_NULL;
    int class = oriel_errhandler_create((oriel_callback_t){.fortran = function}, &handle);
    give(class == MPI_SUCCESS ? class : oriel_raise("MPI_Win_create_errhandler", NULL, class),
         ierror);
    *errhandler = oriel_abi_errhandler_int(handle);
}
