from collections.abc import Iterable
from datetime import date
from typing import Any, Protocol, SupportsIndex, TypeAlias, TypeVar
from uuid import UUID

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Value: TypeAlias = (str | bytes | bytearray | memoryview | SupportsIndex | float | date | UUID
                     | None)
_Key: TypeAlias = _Value | tuple[_Value, ...]
_Keys: TypeAlias = Iterable[_Key] | _ArrowArray | _ArrowStream
# The scheme, flags, key type, seed, shards, window, max_bytes, growth, tightening and hash name.
_Settings: TypeAlias = tuple[int, int, int, int, int, float, float, float, float, str | None]
_Made = TypeVar("_Made", bound="Handle")

VERSION: str
SCHEMES: list[str]
FORMATS: list[str]
NO_VERIFY: int
REMOVABLE: int
UNIX_TIME: int
NO_WAIT: int
DISTINCT_KEYS: int
IGNORE_CASE: int
TRIM: int
NO_RENEWAL: int
NO_OVERFILL: int
INTERRUPTIBLE: int

class _Change(Protocol):
    def __call__(self, now: int = ..., window: float = ..., other: "Handle" = ...,
                 rate: float = ..., /) -> None: ...

class Handle:
    _clear: _Change
    _merge: _Change
    _overlay: _Change
    _set_window: _Change
    _sync: _Change
    _begin: _Change
    _commit: _Change
    _rollback: _Change
    _refresh: _Change
    @property
    def closed(self) -> bool: ...
    def __contains__(self, key: object, /) -> bool: ...
    def __len__(self) -> int: ...
    def add(self, key: _Key, /) -> bool: ...
    def remove(self, key: _Key, /) -> bool: ...
    def update(self, keys: _Keys, /, *, times: object = None) -> None: ...
    def add_many(self, keys: _Keys, /, *, times: object = None) -> Any: ...
    def contains_many(self, keys: _Keys, /, *, times: object = None) -> Any: ...
    def remove_many(self, keys: _Keys, /, *, times: object = None) -> Any: ...
    def _set_time(self, now: int, /) -> None: ...
    def _save(self, path: bytes, format: int, shown: object, /) -> None: ...
    def _to_bytes(self, format: int, /) -> bytes: ...
    def _figures(self) -> tuple[Any, ...]: ...
    def _measure(self) -> float: ...
    def _equals(self, other: "Handle", /) -> bool: ...
    def _free(self) -> None: ...
    def _sync_and_free(self) -> None: ...
    def _close_at_exit(self) -> None: ...
    def _disown(self) -> None: ...

class _Maker(Protocol):
    def __call__(self, type: type[_Made], settings: _Settings, n: float, rate: float, hashes: int,
                 source: object = ..., format: int = ..., shown: object = ..., /) -> _Made: ...

class _Combiner(Protocol):
    def __call__(self, type: type[_Made], a: Handle, rate: float = ..., b: Handle = ...,
                 /) -> _Made: ...

create: _Maker
create_fixed: _Maker
create_sized: _Maker
from_bytes: _Maker
view: _Maker
load: _Maker
map: _Maker
open: _Maker
copy: _Combiner
seal: _Combiner
intersect: _Combiner

def union(type: type[_Made], filters: tuple[Handle, ...], rate: float, /) -> _Made: ...
def estimate(settings: _Settings, keys: float, n: float, rate: float, /) -> int: ...
def give_key_methods(type: type[_Made], /) -> type[_Made]: ...
