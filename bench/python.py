#!/usr/bin/env python3
"""Times the Python package beside a set, pybloom_live and the library's own batch calls.

It needs NumPy, pyarrow and pybloom_live, and the package built with SCALEBLOOM_SHARED=1.
"""

import ctypes
import random
import sys
import time
from collections.abc import Callable, Container

import numpy
import pyarrow
import pybloom_live
import scalebloom

COUNT, ROUNDS = 1_000_000, 7


def words(first: int) -> list[str]:
    """They are made anew for each round, since a str remembers its hash."""
    return [f"user-{number}@example.org" for number in range(first, first + COUNT)]


def race(title: str, entries: dict[str, Callable[[list[str]], object]], first: int = 0,
         rounds: int = ROUNDS) -> None:
    best = dict.fromkeys(entries, float("inf"))
    for _ in range(rounds):
        for name in random.sample(list(entries), len(entries)):
            keys = words(first)
            start = time.perf_counter()
            result = entries[name](keys)
            best[name] = min(best[name], time.perf_counter() - start)
            del result
    print(title, *(f"{name} {best[name] / COUNT * 1e9:.1f} ns" for name in entries), sep="\t")


def filled(keys: list[str]) -> scalebloom.Filter:
    made = scalebloom.Filter(COUNT // 10)
    made.update(keys)
    return made


def fill_peer(keys: list[str]) -> Container[str]:
    made = pybloom_live.ScalableBloomFilter(COUNT // 10, 0.01)
    for key in keys:
        made.add(key)
    found: Container[str] = made
    return found


def asking(held: Container[str]) -> Callable[[list[str]], object]:
    return lambda keys: [key for key in keys if key in held]


def race_arrays(made: scalebloom.Filter) -> None:
    library, handle, stored = ctypes.CDLL("libscalebloom.so.1"), ctypes.c_void_p(), made.to_bytes()
    size, pointer = ctypes.c_size_t, ctypes.c_void_p
    library.scalebloom_from_bytes(ctypes.byref(handle), stored, size(len(stored)), 0, None, None)
    numbers, answers = numpy.arange(COUNT), ctypes.create_string_buffer(COUNT)
    strings = pyarrow.array(words(COUNT))
    offsets, data = (pointer(buffer.address) for buffer in strings.buffers()[1:])
    views, text = strings.cast(pyarrow.string_view()), numpy.array(words(COUNT))
    narrow = numbers.astype("int32")
    race("integer lookups", {
        "C": lambda _: library.scalebloom_has_array(handle, pointer(numbers.ctypes.data), size(8),
                                                    size(COUNT), answers),
        "NumPy int64": lambda _: made.contains_many(numbers),
        "NumPy int32": lambda _: made.contains_many(narrow)})
    race("string lookups", {
        "C": lambda _: library.scalebloom_has_packed32(handle, data, offsets, size(COUNT), answers),
        "Arrow": lambda _: made.contains_many(strings),
        "Arrow views": lambda _: made.contains_many(views),
        "NumPy str": lambda _: made.contains_many(text)})


def main() -> None:
    ours, exact = filled(words(0)), set(words(0))
    race("fill", {"update": filled, "set": set})
    race("in, absent", {"filter": asking(ours), "set": asking(exact)}, COUNT)
    race("in, present", {"filter": asking(ours), "set": asking(exact)})
    race("pybloom_live", {"fill": fill_peer, "in": asking(fill_peer(words(COUNT)))}, rounds=1)
    race_arrays(ours)
    print("bytes", f"filter {ours.nbytes}",
          f"set {sys.getsizeof(exact) + sum(map(sys.getsizeof, exact))}", sep="\t")


if __name__ == "__main__":
    main()
