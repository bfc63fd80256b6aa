"""Windows from mpi4py, which loads MPI late and locally, with NumPy buffers and exceptions.

usage: windows.py [LIBMPI]

LIBMPI is loaded first, so that an mpi4py built for another library of that ABI runs on it.
"""

import ctypes
import importlib
import sys
import threading
from collections.abc import Callable
from types import TracebackType
from typing import Any, TypeAlias

if len(sys.argv) > 1:
    ctypes.CDLL(sys.argv[1])
MPI: Any = importlib.import_module("mpi4py.MPI")
np: Any = importlib.import_module("numpy")

Window: TypeAlias = Any  # mpi4py is imported only after the library has been chosen

WORLD = MPI.COMM_WORLD
RANK = WORLD.Get_rank()
PEER = 1 - RANK


def served_by_oriel(win: Window) -> Window:
    hints = MPI.Info.Create()
    hints.Set("oriel_counters", "true")
    win.Set_info(hints)
    hints.Free()
    in_effect = win.Get_info()
    assert in_effect.Get("oriel_peers") is not None, "the host made this window"
    in_effect.Free()
    return win


def error_class_of(call: Callable[[], object]) -> int:
    try:
        call()
    except MPI.Exception as error:
        return int(error.Get_error_class())
    return int(MPI.SUCCESS)


def arrays_of_each_type_accumulate() -> None:
    for dtype in ("i1", "u2", "i4", "u8", "f4", "f8", "g", "c8", "c16"):
        exposed = np.arange(9).astype(dtype)
        win = served_by_oriel(MPI.Win.Create(exposed, exposed.itemsize, comm=WORLD))
        operand, before = np.full(9, RANK + 2, dtype), np.zeros(9, dtype)
        win.Fence()
        win.Get_accumulate(operand, before, PEER, op=MPI.PROD)
        win.Fence()
        assert (before == np.arange(9)).all(), dtype
        assert (exposed == np.arange(9) * (PEER + 2)).all(), dtype
        win.Free()


def allocated_memory_is_an_array() -> None:
    win = served_by_oriel(MPI.Win.Allocate(8 * 12, 8, comm=WORLD))
    matrix = np.frombuffer(win.tomemory(), "f8").reshape(4, 3)
    matrix[:] = 0
    column = MPI.DOUBLE.Create_vector(4, 1, 3).Commit()
    values, seen = np.arange(4.0) + RANK, np.zeros(4)
    WORLD.Barrier()
    win.Lock_all()
    win.Rput(values, PEER, (1, 1, column)).Wait()
    win.Flush(PEER)
    win.Rget(seen, PEER, (1, 1, column)).Wait()
    assert (seen == values).all()
    WORLD.Barrier()
    win.Sync()
    assert (matrix[:, 1] == np.arange(4.0) + PEER).all() and not matrix[:, ::2].any()
    win.Unlock_all()
    column.Free()
    win.Free()


def dynamic_windows_take_mpi_memory() -> None:
    memory = MPI.Alloc_mem(8)
    word = np.frombuffer(memory, "i8")
    word[0] = 5
    win = served_by_oriel(MPI.Win.Create_dynamic(comm=WORLD))
    win.Attach(memory)
    address = WORLD.allgather(MPI.Get_address(memory))[PEER]
    new, expected, old = np.array([9], "i8"), np.array([5], "i8"), np.zeros(1, "i8")
    win.Lock(PEER)
    win.Compare_and_swap(new, expected, old, PEER, address)
    win.Unlock(PEER)
    WORLD.Barrier()
    win.Detach(memory)
    win.Free()
    assert (old[0], word[0]) == (5, 9)
    MPI.Free_mem(memory)


def shared_windows_are_queried() -> None:
    node = WORLD.Split_type(MPI.COMM_TYPE_SHARED)
    win = served_by_oriel(MPI.Win.Allocate_shared(4, 4, comm=node))
    np.frombuffer(win.tomemory(), "i4")[0] = 70 + node.Get_rank()
    win.Fence()
    memory, unit = win.Shared_query(node.Get_size() - 1)
    assert unit == 4 and np.frombuffer(memory, "i4")[0] == 69 + node.Get_size()
    win.Free()
    node.Free()


def errors_are_exceptions_with_a_class() -> None:
    win = served_by_oriel(MPI.Win.Allocate(8, 8, comm=WORLD))
    one, two = np.zeros(1), np.zeros(2)
    assert error_class_of(lambda: win.Unlock(PEER)) == MPI.ERR_RMA_SYNC
    assert error_class_of(lambda: win.Attach(one)) == MPI.ERR_RMA_FLAVOR
    win.Lock_all()
    assert error_class_of(lambda: win.Put(one, 2)) == MPI.ERR_RANK
    assert error_class_of(lambda: win.Put(two, PEER)) == MPI.ERR_RMA_RANGE
    assert error_class_of(lambda: win.Accumulate(one, PEER, op=MPI.BXOR)) == MPI.ERR_OP
    assert error_class_of(lambda: win.Put(one, PEER)) == MPI.SUCCESS
    win.Unlock_all()
    win.Free()
    assert error_class_of(win.Fence) == MPI.ERR_WIN


def attributes_hold_python_objects() -> None:
    deleted: list[object] = []
    win = served_by_oriel(MPI.Win.Allocate(24, 8, comm=WORLD))
    key = MPI.Win.Create_keyval(delete_fn=lambda _win, _key, value: deleted.append(value))
    win.Set_attr(key, ["kept"])
    win.Set_name("halo")
    assert win.Get_attr(key) == ["kept"] and win.Get_name() == "halo"
    assert (win.Get_attr(MPI.WIN_SIZE), win.flavor) == (24, MPI.WIN_FLAVOR_ALLOCATE)
    assert MPI.Win.f2py(win.py2f()) == win
    win.Free()
    MPI.Win.Free_keyval(key)
    assert deleted == [["kept"]]


def threads_draw_distinct_tickets() -> None:
    counter = np.zeros(1, "i8")
    win = served_by_oriel(MPI.Win.Create(counter, 8, comm=WORLD))
    tickets: list[int] = []

    def draw() -> None:
        one, ticket = np.ones(1, "i8"), np.zeros(1, "i8")
        for _ in range(20):
            win.Fetch_and_op(one, ticket, PEER)
            win.Flush(PEER)
            tickets.append(int(ticket[0]))

    threads = [threading.Thread(target=draw) for _ in range(3)]
    win.Lock_all()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    win.Unlock_all()
    win.Free()
    assert sorted(tickets) == list(range(60))


def main() -> None:
    # Otherwise a failed rank waits in MPI_Finalize, at exit, for a peer that waits for it.
    def abort(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        WORLD.Abort(1)

    sys.excepthook = abort
    print(MPI.Get_library_version().splitlines()[0])
    arrays_of_each_type_accumulate()
    allocated_memory_is_an_array()
    dynamic_windows_take_mpi_memory()
    shared_windows_are_queried()
    errors_are_exceptions_with_a_class()
    attributes_hold_python_objects()
    threads_draw_distinct_tickets()


if __name__ == "__main__":
    main()
