"""No use crashes the interpreter, loses a key or leaks. LEAK_ROUNDS asks for a longer search."""

import contextlib
import gc
import os
import pickle
import resource
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import scalebloom
from scalebloom import Filter

ROUNDS = int(os.environ.get("LEAK_ROUNDS", 10_000))


@pytest.mark.parametrize("scheme", ["blocked", "table"])
def test_threads_share_a_filter(scheme):
    shared, other = Filter(10, 1e-12, scheme=scheme), Filter(10, 1e-12, scheme=scheme)

    def work(number):
        keys = numpy.arange(100_000)
        fresh = sum(shared.add_many(keys if number % 2 else keys.tolist()))
        fresh += sum(shared.add(-key) for key in range(1, 2000))
        assert all(scalebloom.from_bytes(shared.to_bytes()).contains_many(keys))
        (shared == other) if number % 2 else other.merge(shared, 1e-6)
        return fresh

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(work, range(6))) == 101_999


@pytest.mark.parametrize("keys", [numpy.arange(300_000), range(300_000)])
def test_closing_during_a_call(keys):
    shared = Filter()

    def work():
        with pytest.raises(ValueError, match="closed"):
            while True:
                shared.update(keys)

    with ThreadPoolExecutor(2) as pool:
        tasks = [pool.submit(work), pool.submit(work)]
        while not len(shared):
            pass
        shared.close()
        assert [task.result() for task in tasks] == [None, None] and "closed" in repr(shared)


def test_iterators_that_raise_resize_or_call_back():
    made, key = Filter(rate=1e-9), bytearray(b"a")

    def keys():
        yield key
        key.extend(bytes(10**6))
        made.update(range(50_000))
        yield "b"
        raise KeyError

    with pytest.raises(KeyError):
        made.update(keys())
    assert all(made.contains_many(["a", "b", 49_999]))
    with pytest.raises(ValueError, match="closed"):
        made.update(made.close() or key for key in "ab")


TABLE, KEY, KEYS = Filter(1, removable=True), "a key of its own", numpy.arange(3)
STORED = TABLE.to_bytes()
CALLS = [
    "TABLE.add(KEY), TABLE.remove(KEY)", "KEY in TABLE", "bytearray(3) in TABLE",
    "TABLE.add_many(KEYS), TABLE.remove_many(KEYS)", "Filter().update([KEY, 2**63])",
    "TABLE.contains_many(iter([KEY]))", "TABLE | TABLE, TABLE & TABLE, TABLE == TABLE",
    "TABLE.copy().merge(TABLE), TABLE.clear()", "TABLE.seal().add(KEY)", "repr(TABLE)",
    "pickle.loads(pickle.dumps(TABLE))", "scalebloom.view(STORED)", "scalebloom.estimate(9)",
    "TABLE.add(1.5)", "TABLE.add(2**99)", "TABLE.update(KEY)", "TABLE.add_many([None, []])",
    "(KEY, 2.0, None) in TABLE", "TABLE.contains_many([(KEY, KEY), (KEY, [])])",
    "Filter(window=9, unix_time=False).add_many([KEY], times=[1])",
    "Filter(rate=2)", "Filter(-1)", "scalebloom.load(KEY)", "scalebloom.from_bytes(STORED[:-1])",
    "TABLE.save('/none/' + KEY)", "scalebloom.union([TABLE, KEY])", "TABLE.set_window(5)",
]


def usage():
    gc.collect()
    with open("/proc/self/statm") as file:
        resident = int(file.read().split()[1]) * resource.getpagesize()
    shared = TABLE, KEY, KEYS, STORED, Filter, None, True, False
    return resident, sys.getallocatedblocks(), numpy.array([sys.getrefcount(x) for x in shared])


@pytest.mark.parametrize("call", CALLS)
def test_nothing_leaks(call):
    code = compile(call, call, "eval")

    def repeat(rounds):
        for _ in range(rounds):
            with contextlib.suppress(TypeError, ValueError, OverflowError, OSError):
                eval(code, globals(), {"pickle": pickle})
        return usage()

    # The heap takes a while to reach its steady size.
    before, after = repeat(10_000), repeat(ROUNDS)
    assert after[0] - before[0] < 2_000_000 and after[1] - before[1] < 1000
    assert abs(after[2] - before[2]).max() < 500
