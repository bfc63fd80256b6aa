/* The C routines for keyvals and attributes. */
#include "object/attribute.h"
#include "object/raise.h"

ORIEL_EXPORT int oriel_MPI_Win_create_keyval(MPI_Win_copy_attr_function *copy,
                                             MPI_Win_delete_attr_function *delete, int *key,
                                             void *state)
{
    (void)copy;
    return oriel_keyval_create((oriel_deleter_t){.c = delete, .state = (MPI_Aint)state}, key);
}

ORIEL_EXPORT int oriel_MPI_Win_free_keyval(int *key)
{
    return oriel_keyval_free(key);
}

ORIEL_EXPORT int oriel_MPI_Win_set_attr(MPI_Win handle, int key, void *value)
{
    return oriel_attribute_set(handle, key, (MPI_Aint)value, ORIEL_LANGUAGE_C);
}

ORIEL_EXPORT int oriel_MPI_Win_get_attr(MPI_Win handle, int key, void *value, int *flag)
{
    return oriel_attribute_get(handle, key, ORIEL_LANGUAGE_C, value, flag);
}

ORIEL_EXPORT int oriel_MPI_Win_delete_attr(MPI_Win handle, int key)
{
    return oriel_attribute_delete(handle, key);
}

ORIEL_EXPORT int oriel_MPI_Comm_delete_attr(MPI_Comm comm, int key)
{
    static const char call[] = "MPI_Comm_delete_attr";
    if (comm == MPI_COMM_NULL)
        return oriel_raise(call, NULL, oriel_refuse(MPI_ERR_COMM, "the communicator is null"));
    if (key == MPI_KEYVAL_INVALID || oriel_keyval_is_for_windows(key) ||
        oriel_abi_is_predefined_key(key))
        return oriel_raise_on_comm(call, comm,
                                   oriel_refuse(MPI_ERR_KEYVAL,
                                                "key %#x is invalid, predefined or a window's",
                                                (unsigned)key));
    /* Open MPI would refuse a key that has no value. */
    void *value;
    int is_set = 0, code = PMPI_Comm_get_attr(comm, key, (void *)&value, &is_set);
    return code == MPI_SUCCESS && is_set ? oriel_mpi.Comm_delete_attr(comm, key) : code;
}
