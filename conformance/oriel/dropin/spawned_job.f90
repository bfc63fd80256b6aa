! A job that Fortran spawns runs under Oriel too, or its window could not be made.
program spawned_job
    implicit none
    include 'mpif.h'
    character(len=4096) :: self
    integer :: inter, merged, win, rank, ranks, error
    integer, volatile :: cell
    integer(kind=MPI_ADDRESS_KIND), parameter :: bytes = 4, start = 0
    logical :: is_child

    call MPI_Init(error)
    call MPI_Comm_get_parent(inter, error)
    is_child = inter /= MPI_COMM_NULL
    call get_command_argument(0, self)
    if (.not. is_child) call MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, &
                                            MPI_COMM_WORLD, inter, MPI_ERRCODES_IGNORE, error)
    call MPI_Intercomm_merge(inter, is_child, merged, error)
    call MPI_Comm_rank(merged, rank, error)
    call MPI_Comm_size(merged, ranks, error)
    cell = -1
    call MPI_Win_create(cell, bytes, 4, MPI_INFO_NULL, merged, win, error)
    call MPI_Win_fence(0, win, error)
    call MPI_Put(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), start, 1, MPI_INTEGER, win, error)
    call MPI_Win_fence(0, win, error)
    call MPI_Win_free(win, error)
    if (cell /= mod(rank + ranks - 1, ranks)) error stop 'the put did not arrive'
    call MPI_Comm_free(merged, error)
    call MPI_Comm_disconnect(inter, error)
    call MPI_Finalize(error)
end program
