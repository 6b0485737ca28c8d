"""A mapped filter, which a process pool is handed by its path. Any other pickle has its bytes."""

import os
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

from . import _core
from ._filter import Filter
from ._settings import name_of


def identity(name: bytes) -> tuple[int, ...]:
    try:
        status = os.stat(name)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@_core.give_key_methods
class MappedFilter(Filter):
    __slots__ = ("_origin",)
    _origin: tuple[bytes, "_core._Settings", tuple[int, ...]]


def map_file(path: str | bytes, chosen: "_core._Settings",
             expected: tuple[int, ...] | None = None) -> Filter:
    name = name_of(path)
    before = identity(name)
    mapped = _core.map(MappedFilter, chosen, 0, 0, 0, name, 0, path)
    if expected and not expected == before == identity(name):
        raise ValueError(f"{os.fsdecode(path)} has changed since it was mapped")
    mapped._origin = os.path.abspath(name), chosen, before
    return mapped


def hand_over(mapped: MappedFilter) -> tuple[Callable[..., Filter], tuple[Any, ...]]:
    name, _, was = mapped._origin
    if was == identity(name):
        return map_file, mapped._origin
    return mapped.__reduce__()


ForkingPickler.register(MappedFilter, hand_over)
