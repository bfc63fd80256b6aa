! A race between a put and a load, and its right twin, in which a message orders them.
program fortran_twins
    use mpi
    implicit none
    integer :: rank, win, error, request, one = 1, word = 0
    integer, volatile :: cells(2) = 0, seen
    integer(MPI_ADDRESS_KIND), parameter :: bytes = 8, first = 0
    character(8) :: twin

    call get_command_argument(1, twin)
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)
    call MPI_Win_lock_all(0, win, error)
    if (rank == 0) then
        ! fault: fortran
        call MPI_Put(one, 1, MPI_INTEGER, 1, first, 1, MPI_INTEGER, win, error)
        if (twin == 'right') call MPI_Win_flush(1, win, error)
        call MPI_Send(word, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
    else
        call MPI_Irecv(word, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        ! fault: fortran
        seen = cells(1)
    end if
    call MPI_Win_unlock_all(win, error)
    call MPI_Win_free(win, error)
    call MPI_Finalize(error)
    if (rank == 0) print '(a)', 'twins: ran to the end'
end program
