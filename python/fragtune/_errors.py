"""Carries exceptions out of the library's callbacks, and from one rank to the others."""

from __future__ import annotations

import contextlib
import ctypes
import io
import pickle
import sys
import traceback
import types
from typing import Any, Callable, Iterator, NamedTuple

from . import _native

# An attribute that holds more than this, such as a large array, travels only as its text.
_LARGEST_VALUE_BYTES = 16 << 20
_LARGEST_EXCEPTION_BYTES = 2 * _LARGEST_VALUE_BYTES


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


class _Placeholder:
    """Stands in for a value that cannot be pickled, and prints as it did."""

    def __init__(self, value: object) -> None:
        self._str, self._repr = str(value), repr(value)

    def __str__(self) -> str:
        return self._str

    def __repr__(self) -> str:
        return self._repr


def _original_text(error: BaseException) -> str:
    return str(vars(error).get("_original_text", ""))


def _find_local_class(module: str, qualname: str, bases: tuple[type, ...]) -> type:
    """The newest class that this rank has defined at that place, or else one of the same name."""
    for kind in reversed(type.__subclasses__(bases[0])):
        is_real = vars(kind).get("__str__") is not _original_text
        if is_real and (kind.__module__, kind.__qualname__) == (module, qualname):
            return kind
    members = {"__module__": module, "__qualname__": qualname, "__str__": _original_text}
    return type(qualname.rpartition(".")[2], bases, members)


class _Pickler(pickle.Pickler):
    """Also takes exception classes that were defined in a function."""

    def reducer_override(self, value: Any) -> Any:
        is_exception_class = isinstance(value, type) and issubclass(value, BaseException)
        if not is_exception_class or "<locals>" not in value.__qualname__:
            return NotImplemented
        bases = tuple(base for base in value.__bases__ if issubclass(base, BaseException))
        return _find_local_class, (value.__module__, value.__qualname__, bases)


def _try_pickle(value: object) -> bytes:
    stream = io.BytesIO()
    try:
        _Pickler(stream).dump(value)
    except Exception:
        return b""
    return stream.getvalue()


def _portable(value: object) -> object:
    with contextlib.suppress(Exception):
        data = _try_pickle(value)
        if len(data) <= _LARGEST_VALUE_BYTES:
            pickle.loads(data)
            return value
    return _Placeholder(value)


def _attributes(error: BaseException) -> dict[str, Any]:
    found = dict(vars(error))
    for kind in type(error).__mro__:
        for name, member in vars(kind).items() if "__slots__" in vars(kind) else ():
            if isinstance(member, types.MemberDescriptorType) and hasattr(error, name):
                found[name] = getattr(error, name)
    return found


def _rebuild(
    kind: type[BaseException], args: Any, attributes: dict[str, Any], text: str
) -> BaseException:
    error = kind.__new__(kind)
    if isinstance(error, OSError):
        OSError.__init__(error, *args)
    else:
        BaseException.__init__(error, *args)
    for name, value in attributes.items():
        object.__setattr__(error, name, value)  # which a frozen class cannot refuse
    if vars(kind).get("__str__") is _original_text:
        vars(error)["_original_text"] = text
    return error


def _summary(error: BaseException) -> str:
    # A syntax error's place comes before it, indented, and any notes after it.
    parts = traceback.format_exception_only(type(error), error)
    return next(part for part in parts if not part.startswith(" ")).strip()


def _pickle_exception(error: BaseException) -> list[bytes]:
    # Pickle calls the class with `args`, which fails or garbles them if __init__ takes others. It
    # also leaves slots out.
    forms: list[object] = []
    kind = type(error)
    with contextlib.suppress(Exception):
        copy = pickle.loads(pickle.dumps(error))
        if repr((copy.args, _attributes(copy))) == repr((error.args, _attributes(error))):
            forms.append(error)
    with contextlib.suppress(Exception):
        args = OSError.__reduce__(error)[1] if isinstance(error, OSError) else error.args
        attributes = {name: _portable(value) for name, value in _attributes(error).items()}
        forms.append((kind, [_portable(value) for value in args], attributes, str(error)))
    forms.append(error)
    # The classes of its attributes, or its own, may be unknown elsewhere.
    text = _summary(error)
    message = text.partition(": ")[2]
    forms.append((kind, (message,), {}, message))
    forms += [
        (base, (text,), {}, text) for base in kind.__mro__[1:] if issubclass(base, BaseException)
    ]
    pickles = dict.fromkeys(_try_pickle(form) for form in forms)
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
        number = next(i for i, known in enumerate(self.errors) if known is error)
        details = pickle.dumps(self.report(number))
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
        cause = RemoteTraceback(f"on rank {report.rank}\n{report.traceback.rstrip()}")
        object.__setattr__(error, "__cause__", cause)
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
