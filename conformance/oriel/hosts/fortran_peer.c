/* The C half of windows.F90. MPI-5.0 19.3, "Language Interoperability": windows, attributes,
 * callbacks and error handlers made in one language work in the other. */
#include "counters.h"
#include "long_window.h"

static MPI_Aint deleted_value;

void c_require_oriel(MPI_Fint win)
{
    require_oriel(MPI_Win_f2c(win));
}

MPI_Fint c_make_window(void)
{
    long *cells;
    return MPI_Win_c2f(window_of_longs(MPI_COMM_WORLD, 1, &cells));
}

void c_use_and_free_window(MPI_Fint handle)
{
    MPI_Win win = MPI_Win_f2c(handle);
    require_working(win, MPI_COMM_WORLD);
    MPI_Win_free(&win);
}

int c_unlock_outside_an_epoch(MPI_Fint win)
{
    return error_class_of(MPI_Win_unlock(0, MPI_Win_f2c(win)));
}

static void *attribute_of(MPI_Fint win, int key)
{
    void *value;
    int found;
    MPI_Win_get_attr(MPI_Win_f2c(win), key, &value, &found);
    REQUIRE(found);
    return value;
}

/* C sees a value that Fortran set through a pointer to it. */
MPI_Aint c_read_fortran_attribute(MPI_Fint win, int key)
{
    return *(MPI_Aint *)attribute_of(win, key);
}

/* Fortran sees a pointer that C set as its address, which this returns. */
MPI_Aint c_set_attribute(MPI_Fint win, int key)
{
    static int anything;
    MPI_Win_set_attr(MPI_Win_f2c(win), key, &anything);
    REQUIRE(attribute_of(win, key) == &anything);
    return (MPI_Aint)&anything;
}

static int record_fortran_value(MPI_Win win, int key, void *value, void *state)
{
    REQUIRE(win != MPI_WIN_NULL && key != MPI_KEYVAL_INVALID && state == &deleted_value);
    deleted_value = *(MPI_Aint *)value;
    return MPI_SUCCESS;
}

int c_make_keyval(void)
{
    int key;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, record_fortran_value, &key, &deleted_value);
    return key;
}

MPI_Aint c_deleted_value(void)
{
    return deleted_value;
}
