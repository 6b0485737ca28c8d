"""The Filter class. Its calls for keys come from the extension."""

from __future__ import annotations

import os

from . import _core
from ._core import FORMATS
from ._settings import KEY_TYPES, length_of, name_of, number_of, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import datetime, timedelta
    from typing import Any, Self

    from ._settings import Path

# In the order of Handle._figures().
FIGURES = ("kind scheme hash_name capacity bits seed stages n nbytes window time shards flags "
           "key_type rate growth tightening read_only max_bytes").split()


def figure(name: str, doc: str) -> Any:
    index = FIGURES.index(name)
    return property(lambda self: self._figures()[index], doc=doc)


def flag(mask: int, doc: str) -> Any:
    return property(lambda self: bool(self._flags & mask), doc=doc)


@_core.give_key_methods
class Filter(_core.Handle):
    """A set that answers "certainly not" or "probably", in a few bytes a key.

    It starts with room for `n` keys and grows, and its false positives stay under `rate`. A key is
    a str, bytes, an integer, a timestamp, a UUID, or a tuple of them. Threads may share a filter.

    ignore_case  fold the case of each key, by Unicode's rules
    trim         drop the white space around each key, or each of its fields
    key_type     the bytes of a number: "text" as in the command, "int32", or by default "int64"
    fixed        never grow, and hold `n` keys in the least time
    overfill     let a fixed filter take keys past its size, while its false positives rise
    scheme       "blocked" (a chain), "table", "classic", or another program's, such as "parquet"
    window       forget each key this many seconds after it was last added
    renew        False if a key's time runs from its first add
    unix_time    False if the window's time is yours to count, with times= or set_time()
    removable    allow remove(); every add then counts
    shards       size it so that this many such filters unite within the rate
    distinct     no key repeats, so a chain need not look before it adds
    max_bytes    raise MemoryError rather than grow past this
    hash_name    a name for the way that you prepare keys, which a reader must give too
    """

    __slots__ = ("__weakref__",)

    def __new__(cls, n: float = 1000, rate: float = 0.01, *, fixed: bool = False,
                scheme: str | None = None, window: float | timedelta = 0, unix_time: bool = True,
                removable: bool = False, seed: int = 0, shards: int = 0, distinct: bool = False,
                max_bytes: float = 0, growth: float = 0, tightening: float = 0,
                hash_name: str | None = None, ignore_case: bool = False, trim: bool = False,
                key_type: str | None = None, renew: bool = True, overfill: bool = False) -> Self:
        chosen = settings(scheme, window, unix_time, removable, seed, shards, max_bytes, hash_name,
                          ignore_case, trim, key_type, renew, overfill, growth, tightening,
                          _core.DISTINCT_KEYS if distinct else 0)
        return (_core.create_fixed if fixed else _core.create)(cls, chosen, n, rate, 0)

    @classmethod
    def sized(cls, bits: int, hashes: int, *, scheme: str | None = None, seed: int = 0,
              key_type: str | None = None, overfill: bool = False) -> Self:
        """Make a fixed filter of exactly this many bits, of which each key sets `hashes`."""
        chosen = settings(scheme, seed=seed, key_type=key_type, overfill=overfill)
        return _core.create_sized(cls, chosen, bits, 0, hashes)

    kind: str = figure("kind", '"chain", "table", "sealed" or "fixed".')
    scheme: str = figure("scheme", "The name of the layout of its bits.")
    hash_name: str = figure("hash_name", "The name of its hash.")
    n: int = figure("n", "The keys that it started with room for.")
    rate: float = figure("rate", "The bound on its false positives, or 0 if its format keeps none.")
    capacity: int = figure("capacity", "The keys that it has room for now.")
    bits: int = figure("bits", "The bits that it keeps its keys in.")
    nbytes: int = figure("nbytes", "All the memory that it takes.")
    stages: int = figure("stages", "The stages of a chain, or 1.")
    max_bytes: int = figure("max_bytes", "The most that it may take, or 0 for no limit.")
    seed: int = figure("seed", "Its hash's seed.")
    shards: int = figure("shards", "How many such filters unite within its rate.")
    growth: float = figure("growth", "Each stage's capacity over the last one's, in a chain.")
    tightening: float = figure("tightening", "Each stage's rate over the last one's, in a chain.")
    window: int = figure("window", "How long it keeps a key, or 0 for ever.")
    time: int = figure("time", "Its window's time.")
    read_only: bool = figure("read_only", "Whether it is sealed, mapped or a view.")
    removable: bool = flag(_core.REMOVABLE, "Whether keys can be removed.")
    ignore_case: bool = flag(_core.IGNORE_CASE, "Whether it folds the case of keys.")
    trim: bool = flag(_core.TRIM, "Whether it drops the white space around keys.")
    unix_time: bool = flag(_core.UNIX_TIME, "Whether it has a window that follows the clock.")
    _flags: int = figure("flags", "The library's flags.")
    _key_type: int = figure("key_type", "The library's number for the key type.")

    @property
    def key_type(self) -> str | None:
        """The bytes that a number becomes, or None if that was never said."""
        return KEY_TYPES[self._key_type - 1] if self._key_type else None

    @property
    def measured_rate(self) -> float:
        """Its false-positive rate now. This reads all of a chain's bits."""
        return self._measure()

    def __sizeof__(self) -> int:
        return super().__sizeof__() + (0 if self.closed else self.nbytes)

    def __repr__(self) -> str:
        if self.closed:
            return "<scalebloom.Filter, closed>"
        traits = [f"scheme {self.scheme}"] * (self.scheme != self.kind) + [f"{len(self)} keys"]
        traits += [f"rate {self.rate:g}"] * bool(self.rate) + ["removable"] * self.removable
        traits += [f"window {self.window}"] * bool(self.window)
        return f"<scalebloom.Filter: {self.kind}, {', '.join(traits)}, {self.nbytes} bytes>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Filter):
            return NotImplemented
        return self._current()._equals(other._current())

    def _current(self) -> Filter:
        """Give itself, with all that other processes have added."""
        return self

    def copy(self) -> Filter:
        """Make an equal filter that has its own memory and no file."""
        return _core.copy(Filter, self._current())

    __copy__ = copy

    def clear(self) -> None:
        """Forget every key."""
        self._clear()

    def merge(self, other: Filter, max_rate: float = 0) -> None:
        """Add the other's keys. Raises ValueError if that would pass both rates and `max_rate`."""
        self._merge(0, 0, to_unite(self, other)[1], max_rate)

    def overlay(self, other: Filter) -> None:
        """OR a chain of the same settings into this one, stage by stage. This keeps no rate."""
        self._overlay(0, 0, to_unite(self, other)[1])

    def __or__(self, other: Filter) -> Filter:
        if not isinstance(other, Filter):
            return NotImplemented
        return _core.union(Filter, to_unite(self, other), 0)

    def __ior__(self, other: Filter) -> Self:
        self.merge(other)
        return self

    def __and__(self, other: Filter) -> Filter:
        if not isinstance(other, Filter):
            return NotImplemented
        first, second = to_unite(self, other)
        return _core.intersect(Filter, first, 0, second)

    def seal(self, rate: float = 0) -> Filter:
        """Make the smallest read-only filter of a table's keys, at `rate` or else its own."""
        return _core.seal(Filter, self._current(), rate)

    def _check_own_time(self) -> None:
        if self.unix_time or not self.window:
            raise ValueError("only a window that was made with unix_time=False is given its time")

    def set_time(self, now: float | datetime) -> None:
        """Move on the time of a window that was made with unix_time=False."""
        self._check_own_time()
        self._set_time(time_of(now))

    def set_window(self, window: float | timedelta, now: float | datetime | None = None) -> None:
        """Give the window another length, or an earlier time. Every key keeps its age."""
        self._set_window(self.time if now is None else time_of(now), length_of(window))

    def to_bytes(self, format: str | None = None) -> bytes:
        """Give the bytes of its file."""
        return self._current()._to_bytes(number_of(format, FORMATS))

    def save(self, path: Path, format: str | None = None) -> None:
        """Write a file. A crash leaves the old one or the new one, whole."""
        self._current()._save(name_of(path), number_of(format, FORMATS), os.fspath(path))

    def sync(self) -> None:
        """Make the changes to a filter from open() survive a crash."""
        self._sync()

    def close(self) -> None:
        """Sync the filter if it came from open(), and free its memory."""
        self._free()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()

    def _handle_settings(self) -> dict[str, Any]:
        """Give the arguments that its file does not keep."""
        return {"key_type": self.key_type, "renew": not self._flags & _core.NO_RENEWAL,
                "overfill": not self._flags & _core.NO_OVERFILL, "max_bytes": self.max_bytes}

    def __reduce__(self) -> tuple[Callable[..., Filter], tuple[Any, ...]]:
        return unpickle, (self.to_bytes(), self.hash_name, self._handle_settings())


def to_unite(*given: Filter) -> tuple[Filter, ...]:
    """Bring them up to date. What is no filter is left for the extension to refuse."""
    filters = [filter._current() for filter in given if isinstance(filter, Filter)]
    said = sorted({filter.key_type or "" for filter in filters} - {""})
    if len(said) > 1:
        raise ValueError(f"the key types differ: {said[0]} and {said[1]}")
    if said and said != ["int64"] and any(filter and not filter.key_type for filter in filters):
        import warnings
        warnings.warn(f"a filter with no key_type is taken to have {said[0]!r}, so integers that "
                      "Python gave it will not be found; give it a key_type", RuntimeWarning, 3)
    return given


def time_of(now: float | datetime) -> int:
    if isinstance(now, int):
        return now
    from ._values import seconds_of
    return seconds_of(now)


def unpickle(data: bytes, hash_name: str, chosen: dict[str, Any] | None = None) -> Filter:
    chosen = chosen or {}
    try:
        return _core.from_bytes(Filter, settings(**chosen), 0, 0, 0, data)
    except ValueError:
        # Only a hash that was given a name of its own must be named to be read.
        return _core.from_bytes(Filter, settings(hash_name=hash_name, **chosen), 0, 0, 0, data)
