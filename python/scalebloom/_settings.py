"""Keyword arguments as the library's options."""

from typing import NamedTuple

from . import _core

VERSION, SCHEMES, FORMATS = _core.names()


class Settings(NamedTuple):
    """In the order that the extension takes them. A zero means the library's default."""

    scheme: int = 0
    flags: int = 0
    seed: int = 0
    shards: int = 0
    window: int = 0
    max_bytes: int = 0
    growth: float = 0
    tightening: float = 0
    hash_name: str | None = None


def number_of(name: str | None, known: list[str]) -> int:
    if name is not None and name not in known:
        raise ValueError(f"{name!r} is not one of {', '.join(known)}")
    return 0 if name is None else known.index(name) + 1


def flags_of(removable: bool, follows_clock: bool, distinct: bool) -> int:
    return (_core.SCALEBLOOM_REMOVABLE * bool(removable)
            | _core.SCALEBLOOM_UNIX_TIME * bool(follows_clock)
            | _core.SCALEBLOOM_DISTINCT_KEYS * bool(distinct))
