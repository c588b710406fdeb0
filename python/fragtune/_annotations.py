"""Names parts of a program for `fragtune record`. Without it, these do nothing."""

from __future__ import annotations

import contextlib
import operator
from typing import Iterable, Iterator, SupportsIndex, TypeVar

from . import _native
from ._runtime import encode_name

Step = TypeVar("Step")


class region(contextlib.ContextDecorator):
    """A named part of this thread's time: `with region("advance", block):`, or a decorator.

    Regions nest. `item` says which piece of work this is, the same on whichever rank has it.
    """

    def __init__(self, name: str, item: SupportsIndex = -1) -> None:
        self._name = encode_name(name)
        self._item = operator.index(item)

    def __enter__(self) -> None:
        _native.region_begin(self._name, self._item)

    def __exit__(self, *exception: object) -> None:
        _native.region_end()


def phase_end() -> None:
    """Ends a phase, such as a time step. Call it equally often on all ranks."""
    _native.phase_end()


def phases(steps: Iterable[Step]) -> Iterator[Step]:
    """Makes each turn of a loop a phase: `for step in phases(range(100)):`."""
    for step in steps:
        yield step
        phase_end()
