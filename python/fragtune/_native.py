"""Loads the libfragtune that suits mpi4py's MPI, and declares what the package uses of it."""

from __future__ import annotations

import ctypes
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_long,
    c_size_t,
    c_uint64,
    c_void_p,
    py_object,
)
from pathlib import Path
from typing import Any

from mpi4py import MPI


def _load() -> ctypes.CDLL:
    # Python loads MPI privately. The library must see it, to call it and to check its family.
    ctypes.CDLL(MPI.__file__, os.RTLD_GLOBAL)
    names = ["libfragtune.so.1"]
    if MPI.get_vendor()[0] != "Open MPI":
        names.insert(0, "libfragtune-mpich.so.1")
    package = Path(os.path.abspath(__file__)).parent
    # pip puts the library in the package, and CMake puts the package in PREFIX/lib/python3/*.
    folders = [package, package.parent.parent.parent]
    beside = [
        str(folder / name) for folder in folders for name in names if (folder / name).exists()
    ]
    problems = []
    for candidate in beside[:1] or names:
        try:
            return ctypes.CDLL(candidate)
        except OSError as error:
            problems.append(str(error))
    raise ImportError(
        f"fragtune cannot load its library for {MPI.get_vendor()[0]}: {'; '.join(problems)}. "
        "Install fragtune with pip or CMake, with the MPI that mpi4py uses."
    )


library = _load()


def declare(name: str, result: Any, *arguments: Any) -> Any:
    """The function fragtune_NAME. It releases the GIL while it runs."""
    function = getattr(library, "fragtune_" + name)
    function.restype = result
    function.argtypes = arguments
    return function


BatchCallback = CFUNCTYPE(c_int, c_void_p, c_size_t, c_size_t, py_object)
ProgressCallback = CFUNCTYPE(None, c_uint64, c_uint64, py_object)


class Loop(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("count", c_size_t),
        ("context", py_object),
        ("costs", c_void_p),
        ("progress", ProgressCallback),
        ("reserved", c_uint64 * 7),
    ]


class ObjectType(ctypes.Structure):
    _fields_ = [
        ("run", BatchCallback),
        ("pack", BatchCallback),
        ("run_packed", BatchCallback),
        ("unpack", BatchCallback),
        ("item_size", c_size_t),
        ("size", c_void_p),
        ("result_size", c_size_t),
        ("format", c_uint64),
        ("reserved", c_uint64 * 8),
    ]


class Counts(ctypes.Structure):
    _fields_ = [
        ("phases", c_uint64),
        ("fragments", c_uint64),
        ("migrations", c_uint64),
        ("sent_bytes", c_uint64),
        ("data_names", c_uint64),
        ("kernel_s", c_double),
        ("latency_s", c_double),
        ("bandwidth_bytes_per_s", c_double),
        ("workers", c_int),
        ("helper", c_bool),
        ("reserved", c_uint64 * 15),
    ]


BlockSize = CFUNCTYPE(c_size_t, c_void_p, py_object)
BlockPack = CFUNCTYPE(None, c_void_p, c_void_p, py_object)
BlockUnpack = CFUNCTYPE(c_void_p, c_int64, c_void_p, c_size_t, py_object)
BlockDestroy = CFUNCTYPE(None, c_void_p, py_object)
BlockKernel = CFUNCTYPE(c_int, c_int64, c_void_p, py_object)
BlockReceiver = CFUNCTYPE(c_int, c_int64, c_void_p, c_int64, c_void_p, c_size_t, py_object)


class BlockType(ctypes.Structure):
    _fields_ = [
        ("size", BlockSize),
        ("pack", BlockPack),
        ("unpack", BlockUnpack),
        ("destroy", BlockDestroy),
        ("context", py_object),
        ("reserved", c_uint64 * 11),
    ]


last_error = declare("last_error", c_char_p)
fail_with_details = declare("fail_with_details", c_int, c_char_p, c_char_p, c_size_t)
failure_details = declare("failure_details", c_void_p, c_void_p, POINTER(c_size_t))
share_failure = declare("python_share_failure", c_int, c_void_p, c_bool)
runtime_of = declare("fortran_runtime_of", c_int, c_int, POINTER(c_void_p))
get_statistics = declare("get_statistics", c_int, c_void_p, POINTER(Counts))

map_objects = declare("map_objects", c_int, c_void_p, POINTER(Loop), POINTER(ObjectType))
batch_input = declare("batch_input", c_void_p, c_void_p, POINTER(c_size_t))
batch_output = declare("batch_output", c_void_p, c_void_p, c_size_t)
batch_blame = declare("batch_blame", None, c_void_p, c_size_t)
batch_keep_input = declare("batch_keep_input", c_void_p, c_void_p)
kept_input_free = declare("kept_input_free", None, c_void_p)

region_begin = declare("fortran_region_begin", None, c_char_p, c_long)
region_end = declare("fortran_region_end", None)
phase_end = declare("fortran_phase_end", None)

blocks_create = declare(
    "blocks_create", c_int, c_void_p, c_char_p, POINTER(BlockType), POINTER(c_void_p)
)
blocks_destroy = declare("blocks_destroy", c_int, c_void_p)
blocks_exchange = declare("blocks_exchange", c_int, c_void_p, BlockReceiver, py_object)
blocks_balance = declare("blocks_balance", c_int, c_void_p)
blocks_publish = declare("blocks_publish", c_int, c_void_p)
blocks_failure_details = declare("blocks_failure_details", c_void_p, c_void_p, POINTER(c_size_t))
blocks_add = declare("blocks_add", c_int, c_void_p, c_int64, c_void_p)
blocks_remove = declare("blocks_remove", c_int, c_void_p, c_int64)
blocks_each = declare("blocks_each", c_int, c_void_p, c_char_p, BlockKernel, py_object)
blocks_send = declare("blocks_send", c_int, c_void_p, c_int64, c_int64, c_char_p, c_size_t)
blocks_find = declare("blocks_find", c_void_p, c_void_p, c_int64)
blocks_count = declare("blocks_count", c_size_t, c_void_p)
blocks_at = declare("blocks_at", c_void_p, c_void_p, c_size_t, POINTER(c_int64))
blocks_limit_memory = declare("blocks_limit_memory", c_int, c_void_p, c_size_t)
blocks_owner = declare("blocks_owner", c_int, c_void_p, c_int64, POINTER(c_int))
blocks_link = declare("blocks_link", c_int, c_void_p, c_int64, c_int64, c_size_t)
blocks_unlink = declare("blocks_unlink", c_int, c_void_p, c_int64, c_int64)
blocks_weigh = declare("blocks_weigh", c_int, c_void_p, c_int64, c_double)
blocks_epoch = declare("blocks_epoch", c_uint64, c_void_p)
