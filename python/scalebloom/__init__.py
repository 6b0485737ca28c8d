"""A Bloom filter that grows without being told its size, and keeps its false-positive rate.

>>> seen = Filter(rate=0.001)
>>> seen.add("alice"), seen.add("alice"), "bob" in seen
(True, False, False)
"""

import atexit
import os
import time
import weakref
from collections.abc import Iterable

from . import _core
from ._filter import Filter, Path
from ._settings import FORMATS, SCHEMES, VERSION, Settings, flags_of, number_of

__all__ = ["FORMATS", "SCHEMES", "Filter", "estimate", "from_bytes", "load", "map", "open",
           "union", "view"]
__version__ = VERSION

_SECONDS_BETWEEN_TRIES = 0.02
_opened: "weakref.WeakValueDictionary[int, Filter]" = weakref.WeakValueDictionary()


@atexit.register
def _close_opened() -> None:
    """A filter that a daemon thread still holds is never freed, and so would not be synced."""
    for filter in list(_opened.values()):
        filter.close()


def union(filters: Iterable[Filter], max_rate: float = 0) -> Filter:
    """Make a filter of all their keys.

    Raises ValueError, with a rate that would do, if it would pass their rates and `max_rate`.
    """
    return Filter._combine("union", tuple(filters), max_rate)


def load(path: Path, format: str | None = None, *, max_bytes: int = 0,
         hash_name: str | None = None) -> Filter:
    """Read a file. The formats "guava", "spark" and "bloomj" must be named."""
    settings = Settings(max_bytes=max_bytes, hash_name=hash_name)
    return Filter._make("load", settings, os.fspath(path), 0, 0, number_of(format, FORMATS), 0)


def from_bytes(data: bytes | bytearray | memoryview, format: str | None = None, *,
               max_bytes: int = 0, hash_name: str | None = None) -> Filter:
    """Read the bytes of a file, as load() does."""
    settings = Settings(max_bytes=max_bytes, hash_name=hash_name)
    return Filter._make("bytes", settings, data, 0, 0, number_of(format, FORMATS), 0)


def map(path: Path, *, verify: bool = True, hash_name: str | None = None) -> Filter:
    """Map a native file, read-only. As with mmap, nobody may cut the file short meanwhile."""
    settings = Settings(flags=0 if verify else _core.SCALEBLOOM_NO_VERIFY, hash_name=hash_name)
    return Filter._make("map", settings, os.fspath(path), 0, 0, 0, 0)


def view(data: bytes, *, verify: bool = True, hash_name: str | None = None) -> Filter:
    """Use a native file's bytes where they lie, read-only. Any that could change are copied."""
    settings = Settings(flags=0 if verify else _core.SCALEBLOOM_NO_VERIFY, hash_name=hash_name)
    fixed = data if isinstance(data, bytes) else memoryview(data).tobytes()
    return Filter._make("view", settings, fixed, 0, 0, 0, 0)


def open(path: Path, n: int = 0, rate: float = 0, *, scheme: str | None = None, window: int = 0,
         unix_time: bool = True, removable: bool = False, seed: int = 0, shards: int = 0,
         max_bytes: int = 0, hash_name: str | None = None, wait: bool = True) -> Filter:
    """Keep a filter in a file, through crashes. It is synced by sync(), and when it is closed.

    With `n` and `rate`, a missing file is made. One writer has a file at a time: the next waits,
    or with wait=False gets BlockingIOError.
    """
    flags = flags_of(removable, bool(window) and unix_time, False) | _core.SCALEBLOOM_NO_WAIT
    settings = Settings(number_of(scheme, SCHEMES), flags, seed, shards, window, max_bytes,
                        hash_name=hash_name)
    # The wait is here, where Ctrl-C can end it.
    while True:
        try:
            filter = Filter._make("open", settings, os.fspath(path), n, rate, 0, 0)
            return _opened.setdefault(id(filter), filter)
        except BlockingIOError:
            if not wait:
                raise
        time.sleep(_SECONDS_BETWEEN_TRIES)


def estimate(keys: int, rate: float = 0.01, *, n: int = 1000, fixed: bool = False,
             scheme: str | None = None) -> int:
    """Give the bytes that a filter takes once it holds this many keys."""
    return _core.estimate(Settings(number_of(scheme, SCHEMES)), keys, 0 if fixed else n, rate)
