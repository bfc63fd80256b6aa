! Notified access from Fortran, with use mpi or, if USE_MPI_F08 is defined, use mpi_f08.
program notified
#ifdef USE_MPI_F08
  use mpi_f08
#define HANDLE(kind) type(kind)
#else
  use mpi
#define HANDLE(kind) integer
#endif
  implicit none
  include 'oriel/notify.inc'
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_Request) :: request
  HANDLE(MPI_Datatype) :: absolute
  integer, volatile :: cells(4), got(2), mine(2)
  integer :: rank, ranks, next, count, code, class, ierror
  integer(MPI_ADDRESS_KIND) :: bytes = 16, first = 0, third = 2, place(1), most
  integer(MPI_COUNT_KIND) :: value, two = 2
  logical :: found

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  next = mod(rank + 1, ranks)
  cells = 0
  mine = [3, 4]
  call MPI_Get_address(mine, place(1), ierror)
  call MPI_Type_create_hindexed(1, [2], place, MPI_INTEGER, absolute, ierror)
  call MPI_Type_commit(absolute, ierror)
  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierror)
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, ierror)
  call MPI_Win_get_attr(win, MPIX_WIN_NOTIFICATION_NUM_UB, most, found, ierror)
  call require(found .and. most >= 4096, 'the limit')
  call MPIX_Win_set_num_notify(win, MPI_INFO_NULL, 2 + rank)
  call MPIX_Win_get_num_notify(win, next, count, ierror)
  call require(ierror == MPI_SUCCESS .and. count == 2 + next, 'the number of counters')

  call MPI_Win_lock_all(0, win, ierror)
  call MPIX_Put_notify(MPI_BOTTOM, 1, absolute, next, first, 2, MPI_INTEGER, 0, win)
  call MPIX_Accumulate_notify_c(mine, two, MPI_INTEGER, next, third, two, MPI_INTEGER, MPI_SUM, &
                                0, win)
  value = 0
  do while (value < 2)
    call MPIX_Win_get_notify_value(win, 0, value)
  end do
  call require(all(cells == [3, 4, 3, 4]), 'the put and the accumulate')
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPIX_Rget_accumulate_notify(mine, 2, MPI_INTEGER, got, 2, MPI_INTEGER, next, third, 2, &
                                   MPI_INTEGER, MPI_PROD, 1, win, request, code)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call require(code == MPI_SUCCESS .and. all(got == [3, 4]), 'the fetch')
  call MPIX_Win_get_notify_request(win, 1, two - 1, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call require(all(cells == [3, 4, 9, 16]), 'the product')
  call MPIX_Get_notify(got, 1, MPI_INTEGER, next, first, 1, MPI_INTEGER, 99, win, code)
  call MPI_Error_class(code, class, ierror)
  call require(class == MPIX_Notify_error_class(), 'the class of a bad index')
  call MPI_Win_unlock_all(win, ierror)

  call MPIX_Win_reset_notify_value(win, 0, value)
  call require(value == 2, 'the reset')
  call MPIX_Win_get_notify(win, 0, value)
  call require(value == 0, 'the value after it')
  call MPI_Win_free(win, ierror)
  call MPI_Type_free(absolute, ierror)
  call MPI_Finalize(ierror)
  if (rank == 0) print '(a)', 'ok'

contains

  subroutine require(truth, what)
    logical, intent(in) :: truth
    character(*), intent(in) :: what
    if (truth) return
    print '(2a)', 'wrong: ', what
    call MPI_Abort(MPI_COMM_WORLD, 1, ierror)
  end subroutine
end program
