"""The Python package, on 2 ranks. Rank 0 has the work, which sleeps."""

import os
import signal
import sys
import threading
import time
import unittest

import numpy
from mpi4py import MPI

import fragtune

WORLD = MPI.COMM_WORLD
RANK = WORLD.rank


def on_first(items):
    return items if RANK == 0 else []


def slowly(item):
    time.sleep(0.003)
    return item, RANK


class Counted:
    pickled = 0

    def __reduce__(self):
        Counted.pickled += 1
        return Counted, ()


class Diverged(ArithmeticError):
    def __init__(self, step, residual):
        super().__init__(f"step {step} left {residual}")
        self.residual = residual


def diverge_on_last(item):
    slowly(item)
    if RANK == 1:
        raise Diverged(7, 1.5)


class Maps(unittest.TestCase):
    def test_results_come_back_in_order(self):
        items = on_first([{"text": "x" * i, "values": numpy.arange(i)} for i in range(60)])
        results = fragtune.map(slowly, iter(items), costs=[1] * len(items))
        self.assertEqual([len(item["text"]) for item, _ in results], list(range(len(items))))
        for i, (item, rank) in enumerate(results):
            self.assertEqual(item["values"].tolist(), list(range(i)))
            self.assertEqual(item is items[i], rank == 0)
        self.assertEqual(any(rank == 1 for _, rank in results), RANK == 0)

    def test_only_what_moves_is_pickled(self):
        ranks = fragtune.map(lambda item: slowly(item)[1], on_first([Counted() for _ in range(60)]))
        self.assertIn(Counted.pickled, range(sum(ranks), sum(ranks) + 10))  # a few may move back

    def test_arrays_are_not_copied_and_can_be_changed(self):
        def scale(row):
            slowly(row)
            row *= 2
            return row.sum(), row.flags.owndata

        results = fragtune.map(scale, numpy.ones((60 if RANK == 0 else 0, 1000)))
        self.assertEqual(results, on_first([(2000, False)] * 60))

    def test_any_communicator(self):
        alone = WORLD.Split(RANK)
        self.assertEqual(fragtune.map(abs, [-RANK], alone), [RANK])
        self.assertEqual(fragtune.statistics(alone).phases, 1)
        alone.Free()
        with self.assertRaises(fragtune.Error):
            fragtune.map(abs, [], MPI.COMM_NULL)

    def test_an_exception_keeps_its_type_and_traceback(self):
        with self.assertRaisesRegex(Diverged, "^step 7 left 1.5$") as caught:
            fragtune.map(diverge_on_last, on_first(range(60)))
        self.assertEqual(caught.exception.residual, 1.5)
        if RANK == 0:
            self.assertRegex(str(caught.exception.__cause__), "(?s)on rank 1.*in diverge_on_last")

    def test_faults_of_one_rank_reach_all(self):
        with self.assertRaisesRegex(TypeError, "pickle"):
            fragtune.map(slowly, on_first([threading.Lock()] * 60))
        with self.assertRaisesRegex(TypeError, "not iterable"):
            fragtune.map(abs, 5 if RANK == 1 else [])
        with self.assertRaisesRegex(ValueError, "1 costs for 0 items"):
            fragtune.map(abs, [], costs=[1] * RANK)
        with self.assertRaises(fragtune.Error):
            fragtune.map([abs, str][RANK], [1])

    def test_an_interrupt_reaches_all(self):
        if RANK == 1:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            fragtune.map(slowly, on_first(range(20000)))

    def test_progress(self):
        seen = []
        fragtune.map(slowly, range(150), progress=lambda *counts: seen.append(counts))
        self.assertEqual(seen[-1:], on_first([(300, 300)]))
        self.assertEqual(seen, sorted(seen))
        fragtune.map(slowly, range(5), progress=True)


class BlockSets(unittest.TestCase):
    def test_blocks_move_and_messages_find_them(self):
        def pass_on(number, cell):
            slowly(cell)
            cells.send(number, (number + 1) % 8, cell["values"])

        def take(number, cell, sender, values):
            cell["values"] = values + 1
            cell["sender"] = sender

        with fragtune.Blocks("cells") as cells:
            cells.update(
                {number: {"values": numpy.full(9, number)} for number in on_first(range(8))}
            )
            for _ in range(8):
                cells.each(pass_on)
                cells.exchange(take)
                cells.balance()
            self.assertEqual(WORLD.allreduce(len(cells)), 8)
            self.assertTrue(cells)
            for number, cell in cells.items():
                self.assertEqual(
                    (cell["values"][8], cell["sender"]), (number + 8, (number - 1) % 8)
                )
                self.assertEqual(cells.owner(number), RANK)
            cells.clear()
            epoch = cells.epoch
            cells.publish()
            self.assertGreater(cells.epoch, epoch)
        with self.assertRaisesRegex(ValueError, "closed"):
            cells.balance()

    def test_failures_reach_all(self):
        with self.assertRaises(Diverged), fragtune.Blocks("failing") as cells:
            cells[RANK] = None
            cells.each(lambda number, cell: diverge_on_last(cell))
        with fragtune.Blocks("locks") as locks:
            locks.update({number: threading.Lock() for number in on_first(range(8))})
            with self.assertRaisesRegex(TypeError, "pickle"):
                for _ in range(50):
                    locks.each(lambda number, lock: slowly(lock))
                    locks.balance()
            self.assertEqual(list(locks), list(on_first(range(8))))
            locks[99] = "twice"
            with self.assertRaisesRegex(fragtune.Error, "both have a block 99"):
                locks.publish()
            del locks[99]


def run_steps():
    for step in fragtune.phases(range(3)):
        with fragtune.region("prepare", step):
            items = on_first(range(40))
        fragtune.map(slowly, items)
    print("moved", WORLD.allreduce(fragtune.statistics().migrations) > 0)


if sys.argv[1:] == ["steps"]:
    run_steps()
else:
    unittest.main(failfast=True)
