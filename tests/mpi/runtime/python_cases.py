"""The Python package, on 2 ranks. Rank 0 has the work, which sleeps."""

import dataclasses
import functools
import os
import signal
import sys
import threading
import time
import tracemalloc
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


@dataclasses.dataclass(frozen=True)
class Frozen(Exception):
    cell: int


class Slotted(Exception):
    __slots__ = ("cell", "lock")

    def __init__(self, *, cell, lock=None):
        self.cell, self.lock = cell, lock


def raised_by(make):
    """What a map raises if its function raises make() on rank 0."""

    def function(item):
        if RANK == 0:
            raise make()

    try:
        fragtune.map(function, on_first(range(20)))
    except Exception as error:
        return error


def interrupt_soon():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()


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

    def test_a_note_does_not_stand_for_its_exception(self):
        error = ValueError("bad mesh")
        error.__notes__ = ["while reading case 7"]
        self.assertEqual(str(raised_by(lambda: error)), "bad mesh")

    def test_exceptions_that_pickle_cannot_carry(self):
        class Local(KeyError):
            pass

        def known_to_one():
            class Private(Local):
                def __str__(self):
                    return "only here"

            return Private()

        self.assertEqual(raised_by(lambda: Frozen(cell=3)), Frozen(3))
        self.assertEqual(raised_by(lambda: Slotted(cell=4)).cell, 4)
        error = raised_by(lambda: Slotted(cell=5, lock=threading.Lock()))
        self.assertEqual((type(error), error.cell, "lock" in repr(error.lock)), (Slotted, 5, True))
        self.assertIs(type(raised_by(Local)), Local)
        error = raised_by(known_to_one)
        self.assertIsInstance(error, Local)
        self.assertEqual((type(error).__name__, str(error)), ("Private", "only here"))

    def test_exceptions_after_the_last_item_reach_all(self):
        with self.assertRaises(ZeroDivisionError):
            fragtune.map(abs, [1], progress=lambda done, total: 1 / (total - done))
        with self.assertRaisesRegex(fragtune.Error, "may not be called by a map's progress"):
            fragtune.map(abs, [1], progress=lambda done, total: fragtune.statistics())
        if RANK == 1:
            interrupt_soon()
        with self.assertRaises(KeyboardInterrupt):
            fragtune.map(time.sleep, on_first([1]))

    def test_a_decorated_lambda(self):
        self.assertEqual(fragtune.map(functools.cache(lambda item: -item), [1]), [-1])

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
            interrupt_soon()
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

    def test_an_exception_outside_a_kernel_ends_the_set_on_all(self):
        with self.assertRaises([fragtune.Error, OSError][RANK]), fragtune.Blocks("left") as cells:
            if RANK == 1:
                raise OSError("no checkpoint")
            cells.balance()
        with self.assertRaises(KeyboardInterrupt), fragtune.Blocks("interrupted") as cells:
            cells.update({0: signal.SIGINT} if RANK == 0 else {})
            cells.each(lambda number, kind: signal.raise_signal(kind))
            try:
                cells.balance()
            finally:
                if RANK == 1:  # as if its own Ctrl-C had waited for the call to return
                    raise KeyboardInterrupt

    def test_a_memory_limit_keeps_no_copies(self):
        with fragtune.Blocks("large") as cells:
            cells.update({20 * RANK + number: bytes(10**6) for number in range(20)})
            cells.limit_memory(21 * 10**6)
            tracemalloc.start()
            cells.balance()
            self.assertLess(tracemalloc.get_traced_memory()[1], 10**7)
            tracemalloc.stop()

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
