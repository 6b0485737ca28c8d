#!/usr/bin/env python3
"""Times the Python package beside a set, abloom, pandas and Polars, in ns a key.

Usage: python.py [EARLIER-PACKAGE-FOLDER], which is then raced too. Peers that are not installed
are left out.
"""

import importlib.util
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import scalebloom

COUNT, ROUNDS = 1_000_000, 9
KINDS: dict[str, dict[str, Any]] = {
    "fixed": {"n": COUNT, "fixed": True}, "chain": {}, "table": {"scheme": "table"},
    "window": {"window": 3600}}


def race(title: str, entries: dict[str, Callable[[], object]], count: int = COUNT) -> None:
    best = dict.fromkeys(entries, float("inf"))
    for _ in range(ROUNDS):
        for name in random.sample(list(entries), len(entries)):
            start = time.perf_counter()
            result = entries[name]()
            best[name] = min(best[name], time.perf_counter() - start)
            del result
    print(title, *(f"{name} {best[name] / count * 1e9:.1f}" for name in entries), sep="\t")


def update(make: Callable[[], Any], keys: object) -> Any:
    made = make()
    made.update(keys)
    return made


def add_each(make: Callable[[], Any], keys: list[Any]) -> None:
    made = make()
    for key in keys:
        made.add(key)


def ask_each(held: Any, keys: list[Any]) -> None:
    for key in keys:
        _ = key in held


def count_each(held: Any, keys: list[Any]) -> None:
    for _ in keys:
        len(held)


def batch_each(held: Any, keys: list[Any]) -> None:
    for key in keys:
        held.contains_many([key])


def race_keys(releases: dict[str, Any], name: str, keys: list[Any]) -> None:
    for kind, settings in KINDS.items():
        makers = {title: partial(module.Filter, **settings) for title, module in releases.items()}
        if kind == "fixed" and importlib.util.find_spec("abloom"):
            peer = importlib.import_module("abloom").BloomFilter
            makers["abloom"] = partial(peer, COUNT, 0.01)
            makers["abloom, serializable"] = partial(peer, COUNT, 0.01, serializable=True)
        if kind == "table":
            makers["set"] = partial(set)
        held = {title: update(make, keys) for title, make in makers.items()}
        for call in update, add_each:
            race(f"{name}, {kind}, {call.__name__}",
                 {title: partial(call, make, keys) for title, make in makers.items()})
        race(f"{name}, {kind}, in", {title: partial(ask_each, held[title], keys) for title in held})
        race(f"{name}, {kind}, contains_many",
             {title: partial(held[title].contains_many, keys) for title in releases})
        for ask in count_each, batch_each:
            race(f"{name}, {kind}, {ask.__name__}",
                 {title: partial(ask, held[title], keys[:10_000]) for title in releases}, 10_000)


def race_frames() -> None:
    polars, draw = importlib.import_module("polars"), random.Random(1).randrange
    frame = polars.DataFrame({"user": [draw(3000) or None for _ in range(4 * COUNT)],
                              "url": [f"/page/{draw(3000)}" for _ in range(4 * COUNT)]})
    other, make = frame.to_pandas(), partial(scalebloom.Filter, rate=1e-12, scheme="table")
    joined = frame.select(polars.format("{}{}", "user", "url")).to_series()
    race("4M rows, pandas", {"filter": lambda: other[make().add_many(other)],
                             "drop_duplicates": other.drop_duplicates}, len(frame))
    race("4M rows, Polars", {"filter": lambda: frame.filter(make().add_many(frame)),
                             "unique": frame.unique,
                             "unique in order": partial(frame.unique, maintain_order=True,
                                                        keep="first")}, len(frame))
    race("4M joined, Polars", {"filter": lambda: joined.filter(make().add_many(joined)),
                               "unique": joined.unique,
                               "unique in order": partial(joined.unique, maintain_order=True)},
         len(frame))


def main() -> None:
    releases = {"ours": scalebloom}
    for folder in sys.argv[1:]:
        spec = importlib.util.spec_from_file_location("earlier", f"{folder}/__init__.py")
        assert spec and spec.loader
        releases["earlier"] = sys.modules["earlier"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(releases["earlier"])
    race_keys(releases, "str", [f"user-{number}@example.org" for number in range(COUNT)])
    race_keys(releases, "int", list(range(10**6, 10**6 + COUNT)))
    if all(map(importlib.util.find_spec, ["pandas", "polars", "pyarrow"])):
        race_frames()


if __name__ == "__main__":
    main()
