"""Keyword arguments as the library's options."""

from __future__ import annotations

import os

from . import _core

# Importing typing would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import timedelta

    Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

KEY_TYPES = ["text", "int32", "int64"]


def number_of(name: str | None, known: list[str]) -> int:
    if name is not None and name not in known:
        raise ValueError(f"{name!r} is not one of {', '.join(known)}")
    return 0 if name is None else known.index(name) + 1


def length_of(window: float | timedelta) -> float:
    """A timedelta is rounded up to whole seconds, so that no key is forgotten early."""
    return -(-window.total_seconds() // 1) if hasattr(window, "total_seconds") else window


def name_of(path: Path) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("embedded null byte")
    return name


def settings(scheme: str | None = None, window: float | timedelta = 0, unix_time: bool = True,
             removable: bool = False, seed: int = 0, shards: int = 0, max_bytes: float = 0,
             hash_name: str | None = None, ignore_case: bool = False, trim: bool = False,
             key_type: str | None = None, renew: bool = True, overfill: bool = False,
             growth: float = 0, tightening: float = 0, flags: int = 0) -> _core._Settings:
    """Give them in the order that the extension takes. A zero means the library's default."""
    flags |= ((_core.REMOVABLE if removable else 0) | (0 if overfill else _core.NO_OVERFILL)
              | (_core.UNIX_TIME if window and unix_time else 0) | (_core.TRIM if trim else 0)
              | (_core.IGNORE_CASE if ignore_case else 0) | (0 if renew else _core.NO_RENEWAL))
    return (number_of(scheme, _core.SCHEMES) if scheme else 0, flags,
            number_of(key_type, KEY_TYPES) if key_type else 0, seed, shards,
            length_of(window) if window else 0, max_bytes, growth, tightening, hash_name)
