"""The Filter class. Its calls for keys are inherited from the extension."""

import os
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar, cast

from . import _core
from ._settings import FORMATS, SCHEMES, Settings, flags_of, number_of

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Value = TypeVar("Value")


class Figures(NamedTuple):
    kind: str
    scheme: str
    hash_name: str
    keys: int
    capacity: int
    bits: int
    seed: int
    stages: int
    n: int
    nbytes: int
    window: int
    time: int
    shards: int
    flags: int
    read_only: int
    rate: float
    growth: float
    tightening: float
    measured_rate: float


class Figure(Generic[Value]):
    """A read-only property that gives the figure of its own name."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, filter: "Filter | None", owner: type | None = None) -> Value:
        if filter is None:
            return cast(Value, self)
        return cast(Value, getattr(filter._figures(self.name == "measured_rate"), self.name))


class Filter(_core.Handle):
    """A set that answers "certainly not" or "probably", in a few bytes a key.

    It starts with room for `n` keys and grows, and its false positives stay under `rate`. A key is
    bytes, a str (its UTF-8) or an integer (8 little-endian bytes). Threads may share a filter.

    fixed       never grow, and hold `n` keys in the least time
    scheme      "blocked" (a chain), "table", "classic", or another program's, such as "parquet"
    window      forget each key this many seconds after it was last added
    unix_time   False if the window's time is yours to count, with set_time()
    removable   allow remove(); every add then counts
    shards      size it so that this many such filters unite within the rate
    distinct    no key repeats, so a chain need not look before it adds
    max_bytes   raise MemoryError rather than grow past this
    hash_name   a name for the way that you prepare keys, which a reader must give too
    """

    __slots__ = ("__weakref__",)

    def __new__(cls, n: int = 1000, rate: float = 0.01, *, fixed: bool = False,
                scheme: str | None = None, window: int = 0, unix_time: bool = True,
                removable: bool = False, seed: int = 0, shards: int = 0, distinct: bool = False,
                max_bytes: int = 0, growth: float = 0, tightening: float = 0,
                hash_name: str | None = None) -> "Filter":
        flags = flags_of(removable, bool(window) and unix_time, distinct)
        settings = Settings(number_of(scheme, SCHEMES), flags, seed, shards, window, max_bytes,
                            growth, tightening, hash_name)
        return cls._make("fixed" if fixed else "growing", settings, None, n, rate, 0, 0)

    @classmethod
    def sized(cls, bits: int, hashes: int, *, scheme: str | None = None, seed: int = 0) -> "Filter":
        """Make a fixed filter of exactly this many bits, of which each key sets `hashes`."""
        settings = Settings(number_of(scheme, SCHEMES), seed=seed)
        return cls._make("sized", settings, None, bits, 0, 0, hashes)

    def _figures(self, measures: bool = False) -> Figures:
        return Figures(*self._gather(measures))

    kind = Figure[str]('"chain", "table", "sealed" or "fixed".')
    scheme = Figure[str]("The name of the layout of its bits.")
    hash_name = Figure[str]("The name of its hash.")
    n = Figure[int]("The keys that it started with room for.")
    rate = Figure[float]("The bound on its false-positive rate, or 0 if its format keeps none.")
    measured_rate = Figure[float]("Its false-positive rate now. This reads all of a chain's bits.")
    capacity = Figure[int]("The keys that it has room for now.")
    bits = Figure[int]("The bits that it keeps its keys in.")
    nbytes = Figure[int]("All the memory that it takes.")
    stages = Figure[int]("The stages of a chain, or 1.")
    seed = Figure[int]("Its hash's seed.")
    shards = Figure[int]("How many such filters unite within its rate.")
    growth = Figure[float]("Each stage's capacity over the last one's, or 0 unless it is a chain.")
    tightening = Figure[float]("Each stage's rate over the last one's, or 0 likewise.")
    window = Figure[int]("How long it keeps a key, or 0 for ever.")
    time = Figure[int]("Its window's time.")

    @property
    def removable(self) -> bool:
        """Whether keys can be removed."""
        return bool(self._figures().flags & _core.SCALEBLOOM_REMOVABLE)

    @property
    def read_only(self) -> bool:
        """Whether it is sealed, mapped or a view."""
        return bool(self._figures().read_only)

    def __len__(self) -> int:
        """The keys that it holds, less those that were false positives when they came."""
        return self._figures().keys

    def __repr__(self) -> str:
        if self.closed:
            return "<scalebloom.Filter, closed>"
        own = self._figures()
        traits = [f"scheme {own.scheme}"] * (own.scheme != own.kind) + [f"{own.keys} keys"]
        traits += [f"rate {own.rate:g}"] * bool(own.rate) + ["removable"] * self.removable
        traits += [f"window {own.window}"] * bool(own.window)
        return f"<scalebloom.Filter: {own.kind}, {', '.join(traits)}, {own.nbytes} bytes>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Filter):
            return NotImplemented
        return self._equals(other)

    def copy(self) -> "Filter":
        """Make an equal filter that has its own memory and no file."""
        return self._combine("copy", (self,), 0)

    __copy__ = copy

    def clear(self) -> None:
        """Forget every key."""
        self._change("clear")

    def merge(self, other: "Filter", max_rate: float = 0) -> None:
        """Add the other's keys. Raises ValueError if that would pass both rates and `max_rate`."""
        self._change("merge", other, max_rate)

    def overlay(self, other: "Filter") -> None:
        """OR a chain of the same settings into this one, stage by stage. This keeps no rate."""
        self._change("overlay", other)

    def __or__(self, other: "Filter") -> "Filter":
        if not isinstance(other, Filter):
            return NotImplemented
        return self._combine("union", (self, other), 0)

    def __ior__(self, other: "Filter") -> "Filter":
        self.merge(other)
        return self

    def __and__(self, other: "Filter") -> "Filter":
        if not isinstance(other, Filter):
            return NotImplemented
        return self._combine("intersection", (self, other), 0)

    def seal(self, rate: float = 0) -> "Filter":
        """Make the smallest read-only filter of a table's keys, at `rate` or else its own."""
        return self._combine("seal", (self,), rate)

    def set_time(self, now: int) -> None:
        """Move on the time of a window that was made with unix_time=False."""
        self._change("time", self, 0, now)

    def set_window(self, window: int, now: int | None = None) -> None:
        """Give the window another length, or an earlier time. Every key keeps its age."""
        self._change("window", self, 0, self.time if now is None else now, window)

    def to_bytes(self, format: str | None = None) -> bytes:
        """Give the bytes of its file."""
        return cast(bytes, self._store(number_of(format, FORMATS)))

    def save(self, path: Path, format: str | None = None) -> None:
        """Write a file. A crash leaves the old one or the new one, whole."""
        self._store(number_of(format, FORMATS), os.fspath(path))

    def sync(self) -> None:
        """Make the changes to a filter from open() survive a crash."""
        self._change("sync")

    def __enter__(self) -> "Filter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[..., "Filter"], tuple[Any, ...]]:
        return unpickle, (self.to_bytes(), self.hash_name)


def unpickle(data: bytes, hash_name: str) -> Filter:
    try:
        return Filter._make("bytes", Settings(), data, 0, 0, 0, 0)
    except ValueError:
        # Only a hash that was given a name of its own must be named to be read.
        return Filter._make("bytes", Settings(hash_name=hash_name), data, 0, 0, 0, 0)
