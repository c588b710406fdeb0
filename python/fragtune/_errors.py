"""Carries exceptions out of the library's callbacks, and from one rank to the others."""

from __future__ import annotations

import contextlib
import ctypes
import pickle
import sys
import traceback
from typing import Any, Callable, Iterator, NamedTuple

from . import _native

# An exception that holds more than this, such as a large array, travels without its attributes.
_LARGEST_EXCEPTION_BYTES = 16 << 20


class Error(RuntimeError):
    """A failure of the runtime itself, such as ranks that call different maps."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status  # a fragtune_status of <fragtune/runtime.h>


class RemoteTraceback(Exception):
    """The `__cause__` of an exception that was raised on another rank: its traceback there."""


def last_error(status: int) -> Error:
    return Error(_native.last_error().decode(errors="replace"), status)


def check(status: int) -> None:
    if status != 0:
        raise last_error(status)


class Report(NamedTuple):
    """An exception in a form that any rank can read."""

    rank: int
    number: int  # among the exceptions of that rank's call
    traceback: str
    pickles: list[bytes]  # from the most faithful to the plainest


def _rebuild(kind: type[BaseException], args: Any, attributes: dict[str, Any]) -> BaseException:
    error = kind.__new__(kind)
    if isinstance(error, OSError):
        OSError.__init__(error, *args)
    else:
        error.args = args
    vars(error).update(attributes)
    return error


def _summary(error: BaseException) -> str:
    return traceback.format_exception_only(type(error), error)[-1].strip()


def _try_pickle(value: object) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:
        return b""


def _pickle_exception(error: BaseException) -> list[bytes]:
    # Pickle calls the class with `args`, which fails or garbles them if __init__ takes others.
    forms: list[object] = []
    with contextlib.suppress(Exception):
        if repr(pickle.loads(pickle.dumps(error)).args) == repr(error.args):
            forms.append(error)
    args = OSError.__reduce__(error)[1] if isinstance(error, OSError) else error.args
    forms.append((type(error), args, vars(error)))
    # Its attributes may not travel, and its class may be unknown elsewhere.
    text = _summary(error)
    forms.append((type(error), (text.partition(": ")[2],), {}))
    forms += [
        (kind, (text,), {}) for kind in type(error).__mro__[1:] if issubclass(kind, BaseException)
    ]
    pickles = (_try_pickle(form) for form in forms)
    return [data for data in pickles if 0 < len(data) <= _LARGEST_EXCEPTION_BYTES]


def _unpickle_exception(pickles: list[bytes]) -> BaseException:
    for data in pickles:
        with contextlib.suppress(Exception):
            form = pickle.loads(data)
            return form if isinstance(form, BaseException) else _rebuild(*form)
    return Error("an exception on another rank could not be read")


class Failures:
    """The exceptions that this rank's callbacks raise during one collective call."""

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.errors: list[BaseException] = []

    def report(self, number: int) -> Report:
        error = self.errors[number]
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        return Report(self.rank, number, text, _pickle_exception(error))

    def fail(self, error: BaseException) -> int:
        """Makes the running callback fail, and returns its status."""
        self.errors.append(error)
        details = pickle.dumps(self.report(self.errors.index(error)))
        summary = _summary(error).encode(errors="replace")
        return int(_native.fail_with_details(summary, details, len(details)))

    def exception(self, status: int, get_details: Any, source: ctypes.c_void_p) -> BaseException:
        """What to raise after a collective call on `source` has failed."""
        size = ctypes.c_size_t()
        details = get_details(source, size)
        if not details:
            return last_error(status)
        report: Report = pickle.loads(ctypes.string_at(details, size.value))
        if report.rank == self.rank:
            return self.errors[report.number]
        error = _unpickle_exception(report.pickles)
        error.__cause__ = RemoteTraceback(f"on rank {report.rank}\n{report.traceback.rstrip()}")
        return error


def _catch_escaped(previous: Callable[[Any], object], unraisable: Any) -> None:
    entry = unraisable.exc_traceback
    owner = entry.tb_frame.f_locals.get("owner") if entry else None
    if isinstance(owner, Failures):
        owner.fail(unraisable.exc_value)
    else:
        previous(unraisable)


@contextlib.contextmanager
def catching_escapes() -> Iterator[None]:
    """Keeps an exception that leaves a callback from being lost.

    A signal that arrives in the library raises its exception at the first instruction of the next
    callback, before any `try`. ctypes would print it and go on. So every callback has a parameter
    `owner`, its Failures, which then gets the exception.
    """
    previous = sys.unraisablehook
    sys.unraisablehook = lambda unraisable: _catch_escaped(previous, unraisable)
    try:
        yield
    finally:
        sys.unraisablehook = previous
