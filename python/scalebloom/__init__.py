"""A Bloom filter that grows without being told its size, and keeps its false-positive rate.

>>> seen = Filter(rate=0.001)
>>> seen.add("alice"), seen.add("alice"), "bob" in seen
(True, False, False)
"""

from __future__ import annotations

import os

from . import _core
from ._core import FORMATS, SCHEMES
from ._filter import Filter, to_unite
from ._settings import name_of, number_of, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from datetime import timedelta

    from ._file import FileFilter
    from ._settings import Path

__all__ = ["FORMATS", "SCHEMES", "Filter", "estimate", "from_bytes", "load", "map", "open",
           "union", "view"]
__version__ = _core.VERSION


def union(filters: Iterable[Filter], max_rate: float = 0) -> Filter:
    """Make a filter of all their keys.

    Raises ValueError, with a rate that would do, if it would pass their rates and `max_rate`.
    """
    return _core.union(Filter, to_unite(*filters), max_rate)


def load(path: Path, format: str | None = None, *, max_bytes: float = 0,
         hash_name: str | None = None, key_type: str | None = None, renew: bool = True,
         overfill: bool = False) -> Filter:
    """Read a file. The formats "guava", "spark" and "bloomj" must be named."""
    chosen = settings(max_bytes=max_bytes, hash_name=hash_name, key_type=key_type, renew=renew,
                      overfill=overfill)
    return _core.load(Filter, chosen, 0, 0, 0, name_of(path), number_of(format, FORMATS),
                      os.fspath(path))


def from_bytes(data: bytes | bytearray | memoryview, format: str | None = None, *,
               max_bytes: float = 0, hash_name: str | None = None, key_type: str | None = None,
               renew: bool = True, overfill: bool = False) -> Filter:
    """Read the bytes of a file, as load() does."""
    chosen = settings(max_bytes=max_bytes, hash_name=hash_name, key_type=key_type, renew=renew,
                      overfill=overfill)
    return _core.from_bytes(Filter, chosen, 0, 0, 0, memoryview(data), number_of(format, FORMATS))


def map(path: Path, *, verify: bool = True, hash_name: str | None = None,
        key_type: str | None = None) -> Filter:
    """Map a native file, read-only. As with mmap, nobody may cut the file short meanwhile."""
    from ._mapped import map_file
    return map_file(os.fspath(path), settings(hash_name=hash_name, key_type=key_type,
                                              flags=0 if verify else _core.NO_VERIFY))


def view(data: bytes, *, verify: bool = True, hash_name: str | None = None,
         key_type: str | None = None) -> Filter:
    """Use a native file's bytes where they lie, read-only. Any that could change are copied."""
    chosen = settings(hash_name=hash_name, key_type=key_type,
                      flags=0 if verify else _core.NO_VERIFY)
    fixed = data if isinstance(data, bytes) else memoryview(data).tobytes()
    return _core.view(Filter, chosen, 0, 0, 0, fixed)


def open(path: Path, n: float = 0, rate: float = 0, *, shared: bool = False, wait: bool = True,
         scheme: str | None = None, window: float | timedelta = 0, unix_time: bool | None = None,
         removable: bool = False, seed: int = 0, shards: int = 0, max_bytes: float = 0,
         hash_name: str | None = None, ignore_case: bool = False, trim: bool = False,
         key_type: str | None = None, renew: bool = True, overfill: bool = False) -> FileFilter:
    """Keep a filter in a file, through crashes. With a `rate`, a missing file is made.

    It is synced by sync() and when it is closed, but not if an exception ends its `with` block or
    the program. One writer has a file at a time: the next waits, or with wait=False gets
    BlockingIOError. With shared=True any number of processes may have it, and each change or
    transaction() takes a short turn. The other arguments are those of Filter.
    """
    from ._file import open_file
    unix_time = True if unix_time is None and window else unix_time
    # A new window follows the clock unless it is told not to, and open_file() checks an old one's.
    is_new = not (os.path.isfile(path) and os.path.getsize(path))
    chosen = settings(scheme, window, is_new and bool(unix_time), removable, seed, shards,
                      max_bytes, hash_name, ignore_case, trim, key_type, renew, overfill,
                      flags=_core.INTERRUPTIBLE if shared and wait else _core.NO_WAIT)
    n = n or (1000 if is_new and rate else 0)
    return open_file(os.fspath(path), n, rate, chosen, unix_time, wait, shared)


def estimate(keys: float, rate: float = 0.01, *, n: float = 1000, fixed: bool = False,
             scheme: str | None = None) -> int:
    """Give the bytes that a filter takes once it holds this many keys."""
    return _core.estimate(settings(scheme), keys, 0 if fixed else n, rate)
