! Notified access for free-form Fortran, with mpif.h, use mpi or use mpi_f08. notify.md is the
! manual. Buffers and handles may be of any type. MPI_ADDRESS_KIND and MPI_COUNT_KIND are both the
! kind of 64 bits.
integer, parameter :: MPIX_WIN_NOTIFICATION_NUM_SB = 1330774017
integer, parameter :: MPIX_WIN_NOTIFICATION_NUM_UB = 1330774018
integer, parameter :: MPIX_WIN_NOTIFICATION_VALUE_UB = 1330774019

interface
  integer function MPIX_Notify_error_class()
  end function
  subroutine MPIX_Win_set_num_notify(win, info, num, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win, info
    type(*), dimension(*) :: win, info
    integer :: num
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_get_num_notify(win, rank, num, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer :: rank, num
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_get_notify_value(win, idx, value, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer :: idx
    integer(selected_int_kind(18)) :: value
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_reset_notify_value(win, idx, value, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer :: idx
    integer(selected_int_kind(18)) :: value
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_create_notify(win, num, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer :: num
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_free_notify(win, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_get_notify(win, idx, value, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer :: idx
    integer(selected_int_kind(18)) :: value
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_set_notify(win, idx, value, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win
    type(*), dimension(*) :: win
    integer :: idx
    integer(selected_int_kind(18)) :: value
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Win_get_notify_request(win, idx, value, request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: win, request
    type(*), dimension(*) :: win, request
    integer :: idx
    integer(selected_int_kind(18)) :: value
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Put_notify(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win
    type(*), dimension(*) :: origin, otype, ttype, win
    integer :: ocount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Get_notify(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win
    type(*), dimension(*) :: origin, otype, ttype, win
    integer :: ocount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Accumulate_notify(origin, ocount, otype, rank, disp, tcount, ttype, op, idx, &
      win, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, op, win
    type(*), dimension(*) :: origin, otype, ttype, op, win
    integer :: ocount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Get_accumulate_notify(origin, ocount, otype, result, rcount, rtype, rank, &
      disp, tcount, ttype, op, idx, win, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, result, rtype, ttype, op, win
    type(*), dimension(*) :: origin, otype, result, rtype, ttype, op, win
    integer :: ocount, rcount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Rput_notify(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win, request
    type(*), dimension(*) :: origin, otype, ttype, win, request
    integer :: ocount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Rget_notify(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win, request
    type(*), dimension(*) :: origin, otype, ttype, win, request
    integer :: ocount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Raccumulate_notify(origin, ocount, otype, rank, disp, tcount, ttype, op, &
      idx, win, request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, op, win, request
    type(*), dimension(*) :: origin, otype, ttype, op, win, request
    integer :: ocount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Rget_accumulate_notify(origin, ocount, otype, result, rcount, rtype, rank, &
      disp, tcount, ttype, op, idx, win, request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, result, rtype, ttype, op, win, request
    type(*), dimension(*) :: origin, otype, result, rtype, ttype, op, win, request
    integer :: ocount, rcount, rank, tcount, idx
    integer(selected_int_kind(18)) :: disp
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Put_notify_c(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win
    type(*), dimension(*) :: origin, otype, ttype, win
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Get_notify_c(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win
    type(*), dimension(*) :: origin, otype, ttype, win
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Accumulate_notify_c(origin, ocount, otype, rank, disp, tcount, ttype, op, &
      idx, win, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, op, win
    type(*), dimension(*) :: origin, otype, ttype, op, win
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Get_accumulate_notify_c(origin, ocount, otype, result, rcount, rtype, rank, &
      disp, tcount, ttype, op, idx, win, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, result, rtype, ttype, op, win
    type(*), dimension(*) :: origin, otype, result, rtype, ttype, op, win
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, rcount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Rput_notify_c(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win, request
    type(*), dimension(*) :: origin, otype, ttype, win, request
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Rget_notify_c(origin, ocount, otype, rank, disp, tcount, ttype, idx, win, &
      request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, win, request
    type(*), dimension(*) :: origin, otype, ttype, win, request
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Raccumulate_notify_c(origin, ocount, otype, rank, disp, tcount, ttype, op, &
      idx, win, request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, ttype, op, win, request
    type(*), dimension(*) :: origin, otype, ttype, op, win, request
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, disp, tcount
    integer, optional :: ierror
  end subroutine
  subroutine MPIX_Rget_accumulate_notify_c(origin, ocount, otype, result, rcount, rtype, rank, &
      disp, tcount, ttype, op, idx, win, request, ierror)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: origin, otype, result, rtype, ttype, op, win, request
    type(*), dimension(*) :: origin, otype, result, rtype, ttype, op, win, request
    integer :: rank, idx
    integer(selected_int_kind(18)) :: ocount, rcount, disp, tcount
    integer, optional :: ierror
  end subroutine
end interface
