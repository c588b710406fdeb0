"""Each communicator's runtime. It starts at first use, and ends with the communicator or MPI."""

from __future__ import annotations

import functools
import inspect
from ctypes import c_void_p
from typing import Callable, NamedTuple

from mpi4py import MPI

from . import _native
from ._errors import check

_LONGEST_NAME_BYTES = 239


def runtime_of(comm: MPI.Intracomm) -> c_void_p:
    if not isinstance(comm, MPI.Comm):
        raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
    runtime = c_void_p()
    # MPI aborts the job if it is asked for a handle while it is not running.
    is_running = MPI.Is_initialized() and not MPI.Is_finalized()
    check(_native.runtime_of(comm.py2f() if is_running else 0, runtime))
    return runtime


def encode_name(name: str) -> bytes:
    """Cuts a name to the length that the library takes, between two characters."""
    return name.encode(errors="replace")[:_LONGEST_NAME_BYTES].decode(errors="ignore").encode()


def name_of(function: Callable[..., object]) -> str:
    """What profiles call a function."""
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", type(function).__name__)
    # Two lambdas must not share their weights. A decorator may pass on the name without the code.
    code = getattr(inspect.unwrap(function), "__code__", None) if name == "<lambda>" else None
    return f"lambda:{code.co_firstlineno}" if code else name


class Statistics(NamedTuple):
    """This rank's own counts, since the communicator's first use."""

    phases: int
    fragments: int  # batches of items that ran here
    migrations: int  # batches that left for other ranks
    sent_bytes: int
    kernel_s: float
    workers: int


def statistics(comm: MPI.Intracomm = MPI.COMM_WORLD) -> Statistics:
    """Collective only if nothing has used `comm` yet."""
    counts = _native.Counts()
    check(_native.get_statistics(runtime_of(comm), counts))
    return Statistics(*(getattr(counts, field) for field in Statistics._fields))
