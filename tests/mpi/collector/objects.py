"""Sends a pickled object, which mpi4py receives by a matched probe, and some plain buffers."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
if world.rank == 0:
    world.send("x" * 1000, dest=1, tag=5)
else:
    assert world.recv(source=0, tag=5) == "x" * 1000
numbers = array("d", [1, 2, 3])
world.Bcast(numbers)
world.Allreduce(MPI.IN_PLACE, numbers)
assert list(numbers) == [2, 4, 6]
