"""fragtune.map, on the library's fragtune_map_objects."""

from __future__ import annotations

import array
import ctypes
import functools
import itertools
import sys
from typing import Any, Callable, Iterable, Sequence, SupportsFloat, TypeVar

from mpi4py import MPI

from . import _native, _packing
from ._errors import Failures, catching_escapes
from ._progress import Bar
from ._runtime import encode_name, name_of, runtime_of

Item = TypeVar("Item")
Result = TypeVar("Result")

_FORMAT = int.from_bytes(b"pickle 5", "big")

# The runtime's helper thread needs the GIL to pack items while the function runs. Python's default
# would keep it, and an idle rank, waiting for 5 ms each time.
_SWITCH_INTERVAL_S = 0.0002


class _Map(Failures):
    """This rank's part of one map."""

    def __init__(self, rank: int, function: Callable[[Any], Any]) -> None:
        super().__init__(rank)
        self.function = function
        self.items: Sequence[Any] = ()
        self.results: list[Any] = []
        self.costs: array.array[float] | None = None
        self.item_size = 0
        self.progress: Callable[[int, int], object] | None = None

    def take(self, items: Iterable[Any], costs: Iterable[SupportsFloat] | None) -> None:
        can_be_sliced = isinstance(items, range) or _packing.is_array(items)
        self.items = items if can_be_sliced else tuple(items)  # type: ignore[assignment]
        self.results = [None] * len(self.items)
        self.item_size = _packing.estimate_mean_size(self.items)
        if costs is not None:
            self.costs = array.array("d", (float(cost) for cost in costs))
            if len(self.costs) != len(self.items):
                raise ValueError(f"there are {len(self.costs)} costs for {len(self.items)} items")

    def fail(self, error: BaseException) -> int:
        # The library ignores a failure outside a batch, so the next batch raises it again.
        self.function = self.raise_first
        return super().fail(error)

    def raise_first(self, item: object = None) -> None:
        raise self.errors[0]


def _send(batch: int, value: object) -> int:
    packed = _packing.Packed(value)
    address = _native.batch_output(batch, packed.size)
    if not address:
        return -1
    packed.write(_packing.view(address, packed.size))
    return 0


def _receive(batch: int) -> Any:
    size = ctypes.c_size_t()
    address = _native.batch_input(batch, size)
    free = functools.partial(_native.kept_input_free, _native.batch_keep_input(batch))
    return _packing.unpack(_packing.view(address, size.value, free))


@_native.BatchCallback
def _run(batch: int, first: int, count: int, owner: _Map) -> int:
    function, items, results, index = owner.function, owner.items, owner.results, first
    try:
        for index in range(first, first + count):
            results[index] = function(items[index])
    except BaseException as error:
        _native.batch_blame(batch, index)
        return owner.fail(error)
    return 0


@_native.BatchCallback
def _pack(batch: int, first: int, count: int, owner: _Map) -> int:
    try:
        if owner.errors:
            owner.raise_first()
        return _send(batch, owner.items[first : first + count])
    except BaseException as error:
        return owner.fail(error)


@_native.BatchCallback
def _run_packed(batch: int, first: int, count: int, owner: _Map) -> int:
    function, results = owner.function, []
    try:
        for item in _receive(batch):
            results.append(function(item))
        return _send(batch, results)
    except BaseException as error:
        if len(results) < count:
            _native.batch_blame(batch, first + len(results))
        return owner.fail(error)


@_native.BatchCallback
def _unpack(batch: int, first: int, count: int, owner: _Map) -> int:
    try:
        owner.results[first : first + count] = _receive(batch)
    except BaseException as error:
        return owner.fail(error)
    return 0


@_native.ProgressCallback
def _show_progress(done: int, total: int, owner: _Map) -> None:
    try:
        if owner.progress:
            owner.progress(done, total)
    except BaseException as error:
        owner.fail(error)


def _call(owner: _Map, function: Callable[..., int], *arguments: object) -> int:
    """Calls the library. A signal's exception that waited for its return goes to `owner`."""
    status: list[int] = []
    try:
        # With an assignment, the exception would come before the status is stored.
        with catching_escapes():
            status.extend(itertools.starmap(function, [arguments]))
    except BaseException as error:
        if not status:
            raise
        owner.fail(error)
    return status[0]


def _run_phase(runtime: ctypes.c_void_p, name: str, owner: _Map) -> None:
    loop = _native.Loop(encode_name(name), len(owner.items), owner)
    if owner.costs:
        loop.costs = owner.costs.buffer_info()[0]
    if owner.progress:
        loop.progress = _show_progress
    callbacks = _native.ObjectType(
        _run, _pack, _run_packed, _unpack, item_size=owner.item_size, format=_FORMAT
    )
    interval_s = sys.getswitchinterval()
    try:
        sys.setswitchinterval(min(interval_s, _SWITCH_INTERVAL_S))
        status = _call(owner, _native.map_objects, runtime, loop, callbacks)
    finally:
        sys.setswitchinterval(interval_s + 1e-7)  # Python rounds it down to microseconds
    if status == 0:
        # A signal or `progress` may have raised an exception after this rank's last batch.
        if owner.errors:
            owner.fail(owner.errors[0])
        status = _call(owner, _native.share_failure, runtime, bool(owner.errors))
    if status != 0:
        raise owner.exception(status, _native.failure_details, runtime)
    if owner.errors:  # from a signal that came after the ranks had agreed
        owner.raise_first()


def map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    comm: MPI.Intracomm = MPI.COMM_WORLD,
    *,
    costs: Iterable[SupportsFloat] | None = None,
    progress: bool | Callable[[int, int], object] = False,
    name: str | None = None,
) -> list[Result]:
    """Returns `[function(item) for item in items]`, computed wherever there is time for it.

    Collective on `comm`: every rank passes the same function and its own items, which may be none.
    An item and its result are pickled only if they move. The function is never pickled: each rank
    calls its own. So it must not depend on the rank, and a change that it makes to an item may be
    lost. If it raises an exception, the map raises that on every rank.

    costs: what each item is expected to cost, in any unit that all ranks share.
    progress: True draws a bar on rank 0's stderr. A function is called there with the numbers of
        finished items and of all items, perhaps from another thread. It may not use fragtune.
    name: for profiles, in place of the function's. Maps of one name share their measured times.
    """
    runtime = runtime_of(comm)
    name = name or name_of(function)
    owner = _Map(comm.Get_rank(), function)
    try:
        owner.take(items, costs)
    except BaseException as error:
        # The other ranks wait in the map. They learn of this through an item that raises it.
        owner.items, owner.costs = (None,), None
        owner.fail(error)
    bar = Bar(name) if progress and not callable(progress) else None
    owner.progress = progress if callable(progress) else bar
    try:
        _run_phase(runtime, name, owner)
    finally:
        if bar:
            bar.close()
    return owner.results
