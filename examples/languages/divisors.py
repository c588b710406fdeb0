"""Lists divisors. The higher a rank, the longer its numbers take.

mpirun -np 2 python3 divisors.py
"""

from mpi4py import MPI

import fragtune


def divisors(number: int) -> list[int]:
    return [i for i in range(1, number + 1) if number % i == 0]


first = 100_000 * MPI.COMM_WORLD.rank
numbers = range(first, first + 500)
found = fragtune.map(divisors, numbers)
print(f"{numbers[360]} has {len(found[360])} divisors")
