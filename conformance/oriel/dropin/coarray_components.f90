! The Fortran compiler allocates a function's result with malloc, and moves it into a coarray.
! OpenCoarrays then reaches it without having attached it. A dynamic window of the program's own
! must still check its ranges.
program coarray_components
    use mpi
    implicit none
    type :: row
        integer, allocatable :: cells(:)
    end type
    type(row), allocatable :: table(:)[:]
    integer(MPI_ADDRESS_KIND) :: address
    integer :: other, got, win, code, class, ierror

    allocate(table(2)[*])
    table(2) = multiples_of(this_image())
    other = mod(this_image(), num_images()) + 1
    sync all
    got = table(2)[other]%cells(3)
    if (got /= 3 * other) error stop 'wrong: the component has another value'
    sync all

    call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, ierror)
    call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, ierror)
    call MPI_Get_address(other, address, ierror)
    call MPI_Win_lock_all(0, win, ierror)
    call MPI_Get(got, 1, MPI_INTEGER, this_image() - 1, address, 1, MPI_INTEGER, win, code)
    call MPI_Win_unlock_all(win, ierror)
    call MPI_Win_free(win, ierror)
    call MPI_Error_class(code, class, ierror)
    if (class /= MPI_ERR_RMA_RANGE) error stop 'wrong: the own window served unattached memory'
    sync all
    if (this_image() == 1) print '(a)', 'ok'
contains
    function multiples_of(factor) result(made)
        integer, intent(in) :: factor
        type(row) :: made
        integer :: i
        allocate(made%cells(4))
        made%cells = [(i * factor, i = 1, 4)]
    end function
end program
