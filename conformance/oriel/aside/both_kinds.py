"""Windows from mpi4py, of which the second asks the test's device to decline it."""

import importlib
from array import array
from typing import Any

MPI: Any = importlib.import_module("mpi4py.MPI")


def main() -> None:
    world = MPI.COMM_WORLD
    peer = 1 - world.Get_rank()
    hints = MPI.Info.Create()
    hints.Set("decline", "true")
    deleted: list[int] = []
    key = MPI.Win.Create_keyval(delete_fn=lambda _win, _key, value: deleted.append(value))
    memories = [MPI.Alloc_mem(8), MPI.Alloc_mem(8)]
    wins = [MPI.Win.Create(memories[0], 8, comm=world)]
    wins += [MPI.Win.Create(memories[1], 8, hints, world)]
    for kind, win in enumerate(wins):
        sent, seen = array("q", [40 + kind]), array("q", [0])
        win.Set_attr(key, kind)
        assert MPI.Win.f2py(win.py2f()) == win and len(win.tomemory()) == 8
        win.Lock(peer)
        win.Rput(sent, peer).Wait()
        win.Flush(peer)
        win.Get(seen, peer)
        win.Unlock(peer)
        assert seen == sent
        refusal = MPI.SUCCESS
        try:
            win.Lock(2)
        except MPI.Exception as error:
            refusal = error.Get_error_class()
        assert refusal == MPI.ERR_RANK
    for win, memory in zip(wins, memories, strict=True):
        win.Free()
        MPI.Free_mem(memory)
    assert deleted == [0, 1]


if __name__ == "__main__":
    main()
