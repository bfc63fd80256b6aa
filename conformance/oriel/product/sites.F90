! Makes a window through the mpi module and another through mpi_f08.
subroutine make_old()
    use mpi
    integer :: win, error
    call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, error) ! old
    call MPI_Win_free(win, error)
end subroutine

program sites
    use mpi_f08
    integer(MPI_ADDRESS_KIND) :: bytes = 4
    integer :: word(1)
    type(MPI_Win) :: win
    call MPI_Init()
    call make_old()
    call MPI_Win_create(word, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win) ! new
    call MPI_Win_free(win)
    call MPI_Finalize()
end program
