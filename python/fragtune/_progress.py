"""The progress bar of a map."""

from __future__ import annotations

import datetime
import sys
import time

_WIDTH = 24
_LONGEST_PAUSE_S = 10


def _duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class Bar:
    """Draws on stderr. That may be a job's log file, so it redraws only for each percent."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._start_s = self._drawn_s = time.monotonic()
        self._percent = -1
        self._length = 0

    def __call__(self, done: int, total: int) -> None:
        now_s = time.monotonic()
        percent = 100 * done // total if total else 100
        if percent == self._percent and now_s - self._drawn_s < _LONGEST_PAUSE_S:
            return
        self._percent, self._drawn_s = percent, now_s
        elapsed_s = now_s - self._start_s
        bar = ("#" * (_WIDTH * percent // 100)).ljust(_WIDTH)
        line = f"{self._name} {percent:3}% |{bar}| {done:,}/{total:,} in {_duration(elapsed_s)}"
        if 0 < done < total:
            line += f", about {_duration(elapsed_s * (total - done) / done)} left"
        print("\r" + line.ljust(self._length), end="", file=sys.stderr, flush=True)
        self._length = len(line)

    def close(self) -> None:
        if self._length:
            print(file=sys.stderr, flush=True)
