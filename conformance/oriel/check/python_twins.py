"""A race between a put and a get, and its right twin, in which a message orders them."""

import sys

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
cell = numpy.ones(1)
window = MPI.Win.Create(numpy.zeros(4), comm=world)
window.Lock_all()
if world.rank == 0:
    # fault: python
    window.Put(cell, 1)
    if sys.argv[1] == "right":
        window.Flush(1)
    world.send("put", 1)
else:
    world.recv()
    # fault: python
    window.Get(cell, 1)
window.Unlock_all()
window.Free()
if world.rank == 0:
    print("twins: ran to the end")
