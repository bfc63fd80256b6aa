! A declined window and a served one share a keyval and an error handler, from Fortran.
module seen
    implicit none
    include 'mpif.h'
    integer :: deleted_win = 0, handled_win = 0
contains
    subroutine on_delete(win, key, value, state, status)
        integer :: win, key, status
        integer(MPI_ADDRESS_KIND) :: value, state
        if (key == MPI_KEYVAL_INVALID .or. value /= win .or. state /= 0) error stop 'callback'
        deleted_win = win
        status = MPI_SUCCESS
    end subroutine

    subroutine on_error(win, code)
        integer :: win, code
        if (code /= MPI_SUCCESS) handled_win = win
    end subroutine
end module

program both_kinds
    use seen
    implicit none
    integer, parameter :: aint = MPI_ADDRESS_KIND
    integer, volatile :: cells(4, 2) ! MPICH 4.0 needs a base that is a multiple of 16
    integer :: wins(2), hints(2), rank, key, handler, request, kind, old, ierror
    integer(aint) :: value
    logical :: found
    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    hints(1) = MPI_INFO_NULL
    call MPI_Info_create(hints(2), ierror)
    call MPI_Info_set(hints(2), 'decline', 'true', ierror)
    call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, key, 0_aint, ierror)
    call MPI_Win_create_errhandler(on_error, handler, ierror)
    do kind = 1, 2
        call MPI_Win_create(cells(1, kind), 4_aint, 4, hints(kind), MPI_COMM_WORLD, wins(kind), &
                            ierror)
        call MPI_Win_set_attr(wins(kind), key, int(wins(kind), aint), ierror)
        call MPI_Win_set_errhandler(wins(kind), handler, ierror)
    end do
    do kind = 1, 2
        call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, wins(kind), ierror)
        call MPI_Rput(rank, 1, MPI_INTEGER, 1 - rank, 0_aint, 1, MPI_INTEGER, wins(kind), request, &
                      ierror)
        call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        call MPI_Win_unlock(1 - rank, wins(kind), ierror)
        call MPI_Win_get_attr(wins(kind), MPI_WIN_SIZE, value, found, ierror)
        if (.not. found .or. value /= 4) error stop 'size'
        call MPI_Win_lock(MPI_LOCK_SHARED, 99, 0, wins(kind), ierror)
        if (handled_win /= wins(kind)) error stop 'handler'
        old = wins(kind)
        call MPI_Barrier(MPI_COMM_WORLD, ierror)
        call MPI_Win_free(wins(kind), ierror)
        if (deleted_win /= old .or. wins(kind) /= MPI_WIN_NULL) error stop 'free'
        if (cells(1, kind) /= 1 - rank) error stop 'data'
    end do
    call MPI_Info_free(hints(2), ierror)
    call MPI_Finalize(ierror)
end program
