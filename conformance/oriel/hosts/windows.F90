! Windows from Fortran. One source is built three times, with -DMPIF_H, -DUSE_MPI and -DUSE_MPI_F08.
! Buffers are always bytes, because mpif.h gives no interface that could take several types.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define AS_INTEGER(handle) handle%MPI_VAL
#define IERROR_IF_REQUIRED
#else
#define HANDLE(kind) integer
#define AS_INTEGER(handle) handle
#define IERROR_IF_REQUIRED , ierror
#endif
#define BYTES(values) transfer(values, [0_int8])
#define REQUIRE(rule) call require(rule, __LINE__)

module harness
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
#if defined USE_MPI_F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer, parameter :: aint = MPI_ADDRESS_KIND
    integer :: rank, peer, ierror

    interface
        subroutine c_require_oriel(win) bind(c)
            import
            integer(c_int), value :: win
        end subroutine
        integer(c_int) function c_make_window() bind(c)
            import
        end function
        subroutine c_use_and_free_window(win) bind(c)
            import
            integer(c_int), value :: win
        end subroutine
        integer(c_int) function c_unlock_outside_an_epoch(win) bind(c)
            import
            integer(c_int), value :: win
        end function
        integer(c_intptr_t) function c_read_fortran_attribute(win, key) bind(c)
            import
            integer(c_int), value :: win, key
        end function
        integer(c_intptr_t) function c_set_attribute(win, key) bind(c)
            import
            integer(c_int), value :: win, key
        end function
        integer(c_int) function c_make_keyval() bind(c)
            import
        end function
        integer(c_intptr_t) function c_deleted_value() bind(c)
            import
        end function
    end interface
contains
    subroutine require(holds, line)
        logical, intent(in) :: holds
        integer, intent(in) :: line
        if (holds) return
        write (error_unit, '(a, i0, a)') 'windows.F90:', line, ': does not hold'
        error stop
    end subroutine

    integer function class_of(code)
        integer, intent(in) :: code
        integer :: status
        call MPI_Error_class(code, class_of, status)
    end function

    subroutine expose(memory, unit, win)
        integer(int8), asynchronous, contiguous :: memory(:)
        integer, intent(in) :: unit
        HANDLE(MPI_Win), intent(out) :: win
        call MPI_Win_create(memory, size(memory, kind=aint), unit, MPI_INFO_NULL, MPI_COMM_WORLD, &
                            win, ierror)
        call c_require_oriel(AS_INTEGER(win))
    end subroutine

    integer(aint) function attribute(win, key)
        HANDLE(MPI_Win), intent(in) :: win
        integer, intent(in) :: key
        logical :: found
        call MPI_Win_get_attr(win, key, attribute, found IERROR_IF_REQUIRED)
        REQUIRE(found)
    end function
end module

! MPI-5.0 6.9.2: the Fortran types that each predefined operation accepts.
module transfers
    use harness
    implicit none
contains
    subroutine combines(line, datatype, op, before, operand, after)
        integer, intent(in) :: line
        HANDLE(MPI_Datatype), intent(in) :: datatype
        HANDLE(MPI_Op), intent(in) :: op
        integer(int8), intent(in) :: before(:), operand(:), after(:)
        integer(int8), allocatable, asynchronous :: exposed(:), fetched(:), origin(:)
        HANDLE(MPI_Win) :: win
        integer :: count
        call MPI_Type_size(datatype, count, ierror)
        count = size(before) / count
        allocate (exposed, source=before)
        allocate (origin, source=operand)
        allocate (fetched, mold=before)
        call expose(exposed, 1, win)
        call MPI_Win_fence(0, win, ierror)
        call MPI_Get_accumulate(origin, count, datatype, fetched, count, datatype, peer, 0_aint, &
                                count, datatype, op, win, ierror)
        call MPI_Win_fence(0, win, ierror)
        call MPI_Win_free(win, ierror)
        call require(all(fetched == before) .and. all(exposed == after), line)
    end subroutine

#define COMBINES(type, op, a, b, c) call combines(__LINE__, type, op, BYTES((a)), BYTES((b)), BYTES((c)))
    subroutine fortran_types_accumulate()
        integer, parameter :: a(2) = [3, -4], b(2) = [-5, 6]
        logical, parameter :: p(4) = [.true., .true., .false., .false.], q(4) = cshift(p, 1)
        complex, parameter :: z(2) = [(1, 2), (3, -1)]
        integer, parameter :: pairs(4) = [5, 1, 2, 9], rivals(4) = [5, 0, 7, 3]
        integer, parameter :: least(4) = [5, 0, 2, 9]
        HANDLE(MPI_Datatype) :: by_kind
        COMBINES(MPI_INTEGER, MPI_SUM, a, b, a + b)
        COMBINES(MPI_INTEGER, MPI_BXOR, a, b, ieor(a, b))
        COMBINES(MPI_INTEGER1, MPI_MAX, int(a, int8), int(b, int8), int(max(a, b), int8))
        COMBINES(MPI_INTEGER2, MPI_MIN, int(a, int16), int(b, int16), int(min(a, b), int16))
        COMBINES(MPI_INTEGER4, MPI_PROD, a, b, a * b)
        COMBINES(MPI_INTEGER8, MPI_SUM, int(a, int64), int(b, int64), int(a + b, int64))
        COMBINES(MPI_REAL, MPI_PROD, real(a), real(b), real(a * b))
        COMBINES(MPI_REAL4, MPI_MAX, real(a), real(b), real(max(a, b)))
        COMBINES(MPI_REAL8, MPI_MIN, dble(a), dble(b), dble(min(a, b)))
        COMBINES(MPI_DOUBLE_PRECISION, MPI_SUM, dble(a), dble(b), dble(a + b))
        COMBINES(MPI_COMPLEX, MPI_PROD, z, z, z * z)
        COMBINES(MPI_COMPLEX8, MPI_SUM, z, z, z + z)
        COMBINES(MPI_DOUBLE_COMPLEX, MPI_PROD, z * 1d0, z * 1d0, z * z * 1d0)
        COMBINES(MPI_COMPLEX16, MPI_SUM, z * 1d0, z * 1d0, z * 2d0)
        COMBINES(MPI_LOGICAL, MPI_LAND, p, q, p .and. q)
        COMBINES(MPI_LOGICAL, MPI_LOR, p, q, p .or. q)
        COMBINES(MPI_LOGICAL, MPI_LXOR, p, q, p .neqv. q)
        COMBINES(MPI_CHARACTER, MPI_REPLACE, 'old', 'new', 'new')
        COMBINES(MPI_2INTEGER, MPI_MAXLOC, pairs, rivals, rivals)
        COMBINES(MPI_2REAL, MPI_MINLOC, real(pairs), real(rivals), real(least))
        COMBINES(MPI_2DOUBLE_PRECISION, MPI_MINLOC, dble(pairs), dble(rivals), dble(least))
        call MPI_Type_create_f90_real(12, 100, by_kind, ierror)
        COMBINES(by_kind, MPI_SUM, dble(a), dble(b), dble(a + b))
        call MPI_Type_create_f90_integer(15, by_kind, ierror)
        COMBINES(by_kind, MPI_PROD, int(a, int64), int(b, int64), int(a * b, int64))
        if (MPI_REAL16 == MPI_DATATYPE_NULL) return
        COMBINES(MPI_REAL16, MPI_SUM, real(a, real128), real(b, real128), real(a + b, real128))
    end subroutine

    subroutine epochs_and_requests_work()
        integer(int8), asynchronous :: exposed(8), origin(4), compare(4), seen(4)
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_Group) :: everyone
        HANDLE(MPI_Request) :: request
        exposed = BYTES(([0, 0]))
        origin = BYTES(40 + rank)
        call expose(exposed, 4, win)
        call MPI_Win_get_group(win, everyone, ierror)
        call MPI_Win_post(everyone, 0, win, ierror)
        call MPI_Win_start(everyone, 0, win, ierror)
        call MPI_Put(origin, 1, MPI_INTEGER, peer, 1_aint, 1, MPI_INTEGER, win, ierror)
        call MPI_Win_complete(win, ierror)
        call MPI_Win_wait(win, ierror)
        call MPI_Group_free(everyone, ierror)
        REQUIRE(all(exposed == BYTES(([0, 40 + peer]))))
        call MPI_Barrier(MPI_COMM_WORLD, ierror)

        compare = origin
        origin = BYTES(-1)
        call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win, ierror)
        call MPI_Compare_and_swap(origin, compare, seen, MPI_INTEGER, peer, 1_aint, win, ierror)
        call MPI_Win_flush(peer, win, ierror)
        REQUIRE(all(seen == compare))
        call MPI_Rget(seen, 1, MPI_INTEGER, peer, 1_aint, 1, MPI_INTEGER, win, request, ierror)
        call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        REQUIRE(all(seen == origin) .and. request == MPI_REQUEST_NULL)
        call MPI_Win_unlock(peer, win, ierror)
        call MPI_Win_free(win, ierror)
        REQUIRE(win == MPI_WIN_NULL)
    end subroutine

    subroutine dynamic_windows_work()
        integer(int8), asynchronous :: exposed(4), seen(4), mine(8), theirs(8)
        integer(aint) :: address
        HANDLE(MPI_Win) :: win
        exposed = BYTES(60 + rank)
        call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, ierror)
        call MPI_Win_attach(win, exposed, 4_aint, ierror)
        call MPI_Get_address(exposed, address, ierror)
        mine = BYTES(address)
        call MPI_Sendrecv(mine, 8, MPI_BYTE, peer, 0, theirs, 8, MPI_BYTE, peer, 0, &
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
        call MPI_Win_fence(0, win, ierror)
        call MPI_Get(seen, 1, MPI_INTEGER, peer, transfer(theirs, address), 1, MPI_INTEGER, win, &
                     ierror)
        call MPI_Win_fence(0, win, ierror)
        REQUIRE(all(seen == BYTES(60 + peer)))
        call MPI_Win_detach(win, exposed, ierror)
        call MPI_Win_free(win, ierror)
    end subroutine
end module

! MPI-5.0 7.7.3 and 9.3.2: attributes and error handlers, whose callbacks take Fortran's arguments.
module callbacks
    use harness
    implicit none
    integer(aint), parameter :: wide = 2_aint**40 + 5, given_state = -2_aint**35
    integer(aint) :: deleted_value
    integer :: calls = 0, seen_win, seen_key, seen_class
contains
    subroutine on_delete(win, key, value, state, status)
        HANDLE(MPI_Win) :: win
        integer :: key, status
        integer(aint) :: value, state
        REQUIRE(state == given_state)
        calls = calls + 1
        seen_win = AS_INTEGER(win)
        seen_key = key
        deleted_value = value
        status = MPI_SUCCESS
    end subroutine

    subroutine on_error(win, code)
        HANDLE(MPI_Win) :: win
        integer :: code
        calls = calls + 1
        seen_win = AS_INTEGER(win)
        seen_class = class_of(code)
    end subroutine

    subroutine predefined_attributes_are_values(win, base)
        HANDLE(MPI_Win), intent(in) :: win
        integer(aint), intent(in) :: base
        REQUIRE(attribute(win, MPI_WIN_BASE) == base)
        REQUIRE(attribute(win, MPI_WIN_SIZE) == 24)
        REQUIRE(attribute(win, MPI_WIN_DISP_UNIT) == 8)
        REQUIRE(attribute(win, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_ALLOCATE)
        REQUIRE(attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED)
    end subroutine

    subroutine attributes_cross_languages(win)
        HANDLE(MPI_Win), intent(in) :: win
        integer :: key, plain_key, c_key
        integer(aint) :: value
        logical :: found
        calls = 0
        call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, key, &
                                   given_state IERROR_IF_REQUIRED)
        call MPI_Win_get_attr(win, key, value, found, ierror)
        REQUIRE(ierror == MPI_SUCCESS .and. .not. found)
        call MPI_Win_set_attr(win, key, wide IERROR_IF_REQUIRED)
        REQUIRE(attribute(win, key) == wide)
        REQUIRE(c_read_fortran_attribute(AS_INTEGER(win), key) == wide)
        value = c_set_attribute(AS_INTEGER(win), key)
        REQUIRE(calls == 1 .and. deleted_value == wide)
        REQUIRE(seen_win == AS_INTEGER(win) .and. seen_key == key)
        REQUIRE(attribute(win, key) == value)
        call MPI_Win_delete_attr(win, key, ierror)
        REQUIRE(calls == 2 .and. deleted_value == value)
        call MPI_Win_free_keyval(key, ierror)
        REQUIRE(key == MPI_KEYVAL_INVALID)

        c_key = c_make_keyval()
        call MPI_Win_set_attr(win, c_key, -wide, ierror)
        call MPI_Win_delete_attr(win, c_key, ierror)
        REQUIRE(c_deleted_value() == -wide)
        call MPI_Win_free_keyval(c_key, ierror)

        call MPI_Win_create_keyval(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, plain_key, 0_aint, ierror)
        call MPI_Win_set_attr(win, plain_key, 1_aint, ierror)
        call MPI_Win_delete_attr(win, plain_key, ierror)
        REQUIRE(ierror == MPI_SUCCESS)
        call MPI_Win_free_keyval(plain_key, ierror)
    end subroutine

    subroutine handlers_cross_languages(win)
        HANDLE(MPI_Win), intent(in) :: win
        HANDLE(MPI_Errhandler) :: handler, current
        integer(aint) :: value
        logical :: found
        calls = 0
        call MPI_Win_create_errhandler(on_error, handler IERROR_IF_REQUIRED)
        call MPI_Win_set_errhandler(win, handler, ierror)
        call MPI_Win_get_errhandler(win, current, ierror)
        REQUIRE(current == handler)
        call MPI_Errhandler_free(current, ierror)
        call MPI_Errhandler_free(handler, ierror)

        call MPI_Win_lock(MPI_LOCK_SHARED, 99, 0, win, ierror)
        REQUIRE(class_of(ierror) == MPI_ERR_RANK)
        REQUIRE(calls == 1 .and. seen_class == MPI_ERR_RANK .and. seen_win == AS_INTEGER(win))
        REQUIRE(c_unlock_outside_an_epoch(AS_INTEGER(win)) == MPI_ERR_RMA_SYNC)
        REQUIRE(calls == 2 .and. seen_class == MPI_ERR_RMA_SYNC)
        call MPI_Win_call_errhandler(win, MPI_ERR_OTHER, ierror)
        REQUIRE(calls == 3 .and. seen_class == MPI_ERR_OTHER .and. ierror == MPI_SUCCESS)

        call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, ierror)
        call MPI_Win_get_attr(win, MPI_KEYVAL_INVALID, value, found, ierror)
        REQUIRE(class_of(ierror) == MPI_ERR_KEYVAL .and. calls == 3)
        call MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL, ierror)
    end subroutine
end module

program windows
    use transfers
    use callbacks
    implicit none
    HANDLE(MPI_Win) :: win
    character(MPI_MAX_OBJECT_NAME) :: name
    integer :: length
#ifdef USE_MPI_F08
    type(c_ptr) :: base
#else
    integer(aint) :: base
#endif
    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    peer = 1 - rank
    call fortran_types_accumulate()
    call epochs_and_requests_work()
    call dynamic_windows_work()

    call MPI_Win_allocate(24_aint, 8, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, ierror)
    call c_require_oriel(AS_INTEGER(win))
    call predefined_attributes_are_values(win, transfer(base, 0_aint))
    call attributes_cross_languages(win)
    call handlers_cross_languages(win)
    call MPI_Win_set_name(win, 'halo  ', ierror)
    call MPI_Win_get_name(win, name, length, ierror)
    REQUIRE(length == 4)
#ifndef USE_MPI_F08
    ! Open MPI's mpi_f08 copies only a name's first character, for its own windows too.
    REQUIRE(name == 'halo')
#endif
    call c_use_and_free_window(AS_INTEGER(win))

    AS_INTEGER(win) = c_make_window()
    REQUIRE(attribute(win, MPI_WIN_SIZE) == 8)
    call handlers_cross_languages(win)
    call MPI_Win_free(win, ierror)
    call MPI_Finalize(ierror)
end program
