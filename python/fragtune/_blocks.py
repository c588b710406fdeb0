"""fragtune.Blocks, on the library's <fragtune/blocks.h>."""

from __future__ import annotations

import ctypes
import itertools
import operator
import pickle
import sys
import threading
import traceback
from typing import Any, Callable, Iterator, MutableMapping, SupportsIndex, TypeVar

from mpi4py import MPI

from . import _native, _packing
from ._errors import Failures, catching_escapes, check
from ._runtime import encode_name, name_of, runtime_of

Block = TypeVar("Block")

# A block is pickled once for its size and again if it moves, perhaps with another time stamp.
_SPARE_BYTES = 64
_PATIENCE_S = 3


class _Store(Failures):
    """This rank's blocks, under the numbers that the library holds in place of pointers."""

    def __init__(self, rank: int) -> None:
        super().__init__(rank)
        self.blocks: dict[int, Any] = {}
        self.sizes: dict[int, int] = {}  # within one collective call
        self.function: Callable[..., object] = print  # the kernel or receiver that runs
        self._handles = itertools.count(1)

    def keep(self, block: object) -> int:
        handle = next(self._handles)
        self.blocks[handle] = block
        return handle


@_native.BlockSize
def _size(handle: int, owner: _Store) -> int:
    try:
        if handle not in owner.sizes:
            owner.sizes[handle] = _packing.Packed(owner.blocks[handle]).size + _SPARE_BYTES
        return owner.sizes[handle]
    except BaseException as error:
        owner.fail(error)
        return 0


@_native.BlockPack
def _pack(handle: int, address: int, owner: _Store) -> None:
    try:
        packed = _packing.Packed(owner.blocks[handle])
        if packed.size > owner.sizes[handle]:
            raise pickle.PicklingError("a block grew from being pickled; it must stay as it is")
        packed.write(_packing.view(address, packed.size))
    except BaseException as error:
        owner.fail(error)


@_native.BlockUnpack
def _unpack(block_id: int, address: int, size: int, owner: _Store) -> int:
    try:
        return owner.keep(_packing.unpack(memoryview(bytearray(_packing.view(address, size)))))
    except BaseException as error:
        owner.fail(error)
        return 0


@_native.BlockDestroy
def _destroy(handle: int, owner: _Store) -> None:
    owner.blocks.pop(handle, None)


@_native.BlockKernel
def _run_kernel(block_id: int, handle: int, owner: _Store) -> int:
    try:
        owner.function(block_id, owner.blocks[handle])
    except BaseException as error:
        return owner.fail(error)
    return 0


@_native.BlockReceiver
def _receive(
    block_id: int, handle: int, sender: int, address: int, size: int, owner: _Store
) -> int:
    try:
        message = pickle.loads(_packing.view(address, size))
        owner.function(block_id, owner.blocks[handle], sender, message)
    except BaseException as error:
        return owner.fail(error)
    return 0


def _print_stuck(rank: int, error: BaseException) -> None:
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    line = f"fragtune: rank {rank} waits for the others to close its Blocks, after this exception:"
    print(line, text, sep="\n", end="", file=sys.stderr, flush=True)


def _id(value: SupportsIndex) -> int:
    number = operator.index(value)
    if ctypes.c_int64(number).value != number:
        raise OverflowError(f"a block's id must fit into 64 bits, unlike {number}")
    return number


class Blocks(MutableMapping[int, Block]):
    """Pieces of a simulation's state that move between ranks when that pays.

    As a mapping, it holds this rank's blocks by id. A block is any picklable object, and an id is
    an integer that no other block has. Making and closing the set are collective on `comm`.

        with Blocks("cells") as cells:
            cells.update(own_cells)
            for step in range(steps):
                cells.each(advance)  # which calls cells.send
                cells.exchange(take_halo)
                cells.balance()

    An exception in a kernel is raised by the next collective call, on every rank. Any other
    exception that leaves the `with` makes the other ranks' next collective call raise an Error.
    """

    def __init__(self, name: str, comm: MPI.Intracomm = MPI.COMM_WORLD) -> None:
        runtime = runtime_of(comm)
        self._store = _Store(comm.Get_rank())
        self._handle = ctypes.c_void_p()
        callbacks = _native.BlockType(_size, _pack, _unpack, _destroy, self._store)
        check(_native.blocks_create(runtime, encode_name(name), callbacks, self._handle))

    def __enter__(self) -> Blocks[Block]:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            self.close()
            return
        # Destroying the set fails the other ranks' calls on it, until they follow. If they wait in
        # a call of the program's own instead, this never returns, and must not hide the exception.
        warning = threading.Timer(_PATIENCE_S, _print_stuck, (self._store.rank, error))
        warning.start()
        try:
            self._destroy()
        finally:
            warning.cancel()

    def __del__(self) -> None:
        # No collective call came to raise it, so Python at least prints it.
        for error in self._store.errors if hasattr(self, "_store") else ():
            raise error

    @property
    def _set(self) -> ctypes.c_void_p:
        if not self._handle:
            raise ValueError("the set of blocks is closed")
        return self._handle

    def __getitem__(self, block_id: int) -> Block:
        handle = _native.blocks_find(self._set, _id(block_id))
        if not handle:
            raise KeyError(block_id)
        block: Block = self._store.blocks[handle]
        return block

    def __setitem__(self, block_id: int, block: Block) -> None:
        handle = _native.blocks_find(self._set, _id(block_id))
        if handle:
            self._store.blocks[handle] = block
        else:
            _native.blocks_add(self._set, _id(block_id), self._store.keep(block))

    def __delitem__(self, block_id: int) -> None:
        if block_id not in self:
            raise KeyError(block_id)
        _native.blocks_remove(self._set, _id(block_id))

    def __len__(self) -> int:
        return int(_native.blocks_count(self._set))

    def __iter__(self) -> Iterator[int]:
        found, ids = ctypes.c_int64(), []
        for index in range(len(self)):
            _native.blocks_at(self._set, index, found)
            ids.append(found.value)
        return iter(ids)

    def each(self, kernel: Callable[[int, Block], object], name: str | None = None) -> None:
        """Calls `kernel(id, block)` for this rank's blocks, by rising id, and times it."""
        self._store.function = kernel
        with catching_escapes():
            _native.blocks_each(
                self._set, encode_name(name or name_of(kernel)), _run_kernel, self._store
            )

    def send(self, sender: int, to: int, message: object) -> None:
        """Pickles a message from a block of this rank to any block, for the next exchange."""
        data = pickle.dumps(message, protocol=5)
        _native.blocks_send(self._set, _id(sender), _id(to), data, len(data))

    def exchange(self, receiver: Callable[[int, Block, int, Any], object]) -> None:
        """Collective. Calls `receiver(id, block, sender, message)`, by rising sender."""
        self._store.function = receiver
        self._call_together(_native.blocks_exchange, _receive, self._store)

    def balance(self) -> None:
        """Collective. Ends a step, and moves blocks if that pays."""
        self._call_together(_native.blocks_balance)

    def publish(self) -> None:
        """Collective. Tells the other ranks of added and removed blocks, as the two above do."""
        self._call_together(_native.blocks_publish)

    def close(self) -> None:
        """Collective. Drops the set and its blocks."""
        if self._handle:
            try:
                self.publish()  # for an exception that still waits
            finally:
                status = self._destroy()
            check(status)

    def _destroy(self) -> int:
        handle, self._handle = self._handle, ctypes.c_void_p()
        return int(_native.blocks_destroy(handle))

    def _call_together(self, function: Any, *arguments: object) -> None:
        store = self._store
        store.sizes.clear()
        with catching_escapes():
            status = function(self._set, *arguments)
        if status != 0:
            error = store.exception(status, _native.blocks_failure_details, self._set)
            store.errors.clear()
            raise error

    def owner(self, block_id: int) -> int:
        """The rank that had the block at the last collective call."""
        rank = ctypes.c_int()
        check(_native.blocks_owner(self._set, _id(block_id), rank))
        return rank.value

    @property
    def epoch(self) -> int:
        """Rises whenever a block has come, gone or moved."""
        return int(_native.blocks_epoch(self._set))

    def link(self, sender: int, to: int, size: int) -> None:
        """Names a neighbour, for a program that exchanges `size` bytes a step with its own MPI."""
        _native.blocks_link(self._set, _id(sender), _id(to), size)

    def unlink(self, sender: int, to: int) -> None:
        _native.blocks_unlink(self._set, _id(sender), _id(to))

    def weigh(self, block_id: int, weight: float) -> None:
        """Gives a block a weight in place of its measured time."""
        _native.blocks_weigh(self._set, _id(block_id), weight)

    def limit_memory(self, size: int) -> None:
        """Limits the sum of the pickled sizes of this rank's blocks; 0 is no limit."""
        _native.blocks_limit_memory(self._set, size)
