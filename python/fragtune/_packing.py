"""Objects as bytes: a table of sizes, a pickle, and the buffers that were kept out of the pickle.

The data of a NumPy array is such a buffer. It is copied once, into the message, and the array on
the other rank can be built on the message itself.
"""

from __future__ import annotations

import ctypes
import itertools
import pickle
import struct
import sys
from typing import Any, Callable, Sequence

_ALIGNMENT = 64
_WORD = struct.calcsize("Q")
_SAMPLES = 4


class _Memory(ctypes.c_ubyte * (1 << 48)):  # type: ignore[misc]
    """Memory of the library's. One type serves every size, as ctypes is slow to make a new one."""

    free: Callable[[], object] | None = None

    def __del__(self) -> None:
        if self.free:
            self.free()


def view(address: int, size: int, free: Callable[[], object] | None = None) -> memoryview:
    """`free` is called when the last object that uses the view has gone."""
    memory = _Memory.from_address(address)
    memory.free = free
    return memoryview(memory).cast("B")[:size]


def _offsets(sizes: Sequence[int]) -> list[int]:
    """Where each piece starts."""
    table = _WORD * (1 + len(sizes))
    return list(itertools.accumulate(size + -size % _ALIGNMENT for size in (table, *sizes[:-1])))


class Packed:
    """An object that is ready to be written. Its arrays must not change until then."""

    def __init__(self, value: object) -> None:
        buffers: list[pickle.PickleBuffer] = []
        stream = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        self._pieces = [memoryview(stream), *(buffer.raw() for buffer in buffers)]
        self._sizes = [len(piece) for piece in self._pieces]
        self._offsets = _offsets(self._sizes)
        self.size = self._offsets[-1] + self._sizes[-1]

    def write(self, target: memoryview) -> None:
        struct.pack_into(f"{1 + len(self._sizes)}Q", target, 0, len(self._sizes), *self._sizes)
        for offset, piece in zip(self._offsets, self._pieces):
            target[offset : offset + len(piece)] = piece


def unpack(source: memoryview) -> Any:
    """The object's arrays are views of `source`."""
    (count,) = struct.unpack_from("Q", source)
    sizes = struct.unpack_from(f"{count}Q", source, _WORD)
    stream, *buffers = (source[at : at + size] for at, size in zip(_offsets(sizes), sizes))
    return pickle.loads(stream, buffers=buffers)


def is_array(value: object) -> bool:
    """Whether it is a plain NumPy array. A program that has one has imported NumPy."""
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


def estimate_mean_size(values: Sequence[Any], depth: int = 3) -> int:
    """Roughly how many bytes each would pack into, from a few of them and without pickling any."""
    sample = values[:: len(values) // _SAMPLES + 1]
    return sum(_estimate_size(value, depth) for value in sample) // max(len(sample), 1)


def _estimate_size(value: Any, depth: int) -> int:
    if isinstance(value, (bytes, bytearray, str)):
        return _WORD + len(value)
    if is_array(value):
        return _WORD + int(value.nbytes)
    if depth == 0 or isinstance(value, (int, float, type)):
        return _WORD
    if isinstance(value, (list, tuple)):
        return _WORD + len(value) * estimate_mean_size(value, depth - 1)
    members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    sample = list(itertools.islice(members.values(), 4 * _SAMPLES))
    total = sum(_estimate_size(member, depth - 1) for member in sample)
    return _WORD + len(members) * total // max(len(sample), 1)
