"""python_map.py plain|map|pool ITEM_SECONDS: a second of uneven work, all of it born on rank 0.

python_map.py staying: what the map adds to an item that stays.
"""

import random
import sys
import time

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor

import fragtune


def compute(rounds):
    total = 0
    for i in range(rounds):
        total += i * i
    return total


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def make_items(item_s):
    rounds = item_s / 60e-9  # a round takes about 60 ns
    generator = random.Random(1)
    return [int(rounds * generator.uniform(0.1, 1.9)) for _ in range(round(1 / item_s))]


def main(way, item_s="1"):
    items = make_items(float(item_s)) if MPI.COMM_WORLD.rank == 0 else []
    if way == "plain":
        seconds = timed(lambda: [compute(item) for item in items])
    elif way == "map":
        fragtune.map(abs, [])
        seconds = timed(lambda: fragtune.map(compute, items))
    elif way == "pool":
        with MPIPoolExecutor() as pool:
            list(pool.map(abs, range(8)))
            seconds = timed(lambda: list(pool.map(compute, items, chunksize=len(items) // 100)))
    else:
        items = list(range(1_000_000))
        fragtune.map(abs, [])
        seconds = timed(lambda: fragtune.map(abs, items)) - timed(lambda: [abs(i) for i in items])
    if MPI.COMM_WORLD.rank == 0:
        print(f"seconds={seconds:.5f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
