"""Filters in files: what is saved when, and processes that share one."""

import asyncio
import contextlib
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import scalebloom

# Python 3.12 warns of a fork beside the threads that NumPy starts.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(keys, path="f"):
    return list(scalebloom.load(path).contains_many(list(keys)))


def run(code):
    return subprocess.run([sys.executable, "-c", "import os, sys, scalebloom\n" + code], text=True,
                          capture_output=True)


@pytest.mark.parametrize("ending, is_saved", [
    ("pass", True), ("sys.exit()", True), ("sys.exit(0)", True), ("raise SystemExit(3)", False),
    ("sys.exit('no')", False), ("1 / 0", False), ("raise KeyboardInterrupt", False)])
@pytest.mark.parametrize("shape", [
    "with {0} as f:\n {1}", "f = {0}\n{1}", "def main():\n f = {0}\n {1}\nmain()"])
def test_only_a_good_end_saves(shape, ending, is_saved):
    result = run(shape.format("scalebloom.open('f', rate=1e-9)",
                              f"f.add('a'); f.sync(); f.add('b'); {ending}"))
    assert stored("ab") == [True, is_saved] and (result.returncode == 0) == is_saved
    if not (shape.startswith("with") and "xit(" in ending):
        assert ("not saved" in result.stderr) != is_saved
    assert os.listdir() == ["f"]


def test_one_failure_does_not_stop_the_other_syncs():
    result = run("os.mkdir('gone')\n"
                 "all = [scalebloom.open(name, rate=0.01) for name in ('e', 'gone/f', 'f')]\n"
                 "for f in all: f.add('a')\n"
                 "import shutil; shutil.rmtree('gone')")
    assert stored("a", "e") == stored("a") == [True] and "not saved" in result.stderr


def test_a_sole_writers_transactions():
    with scalebloom.open("f", rate=1e-9) as seen:
        seen.add("a")
        with pytest.raises(KeyError) as caught, seen.transaction():
            seen.add("b")
            raise KeyError
        assert "were not saved" in caught.value.__notes__[0] and "b" not in seen
        seen.add("c")
        seen.rollback()
        with seen.transaction():
            seen.add("d")
            with pytest.raises(ValueError, match="nest"), seen.transaction():
                pass
        assert stored("abcd") == [True, False, False, True]


def test_a_forked_childs_changes_are_refused():
    with scalebloom.open("f", rate=1e-9) as seen:
        seen.add("a")

        def child():
            for change in lambda: seen.add("b"), lambda: seen.update(["b"]), seen.sync, seen.clear:
                with pytest.raises(ValueError, match="shared=True"):
                    change()
            assert "a" in seen
            seen.close()

        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
        assert process.exitcode == 0 and stored("a") == [False]
    assert stored("ab") == [True, False]


def test_a_second_open_is_refused_or_says_why_it_waits():
    first = scalebloom.open("f", rate=1e-9)
    for shared in False, True:
        with pytest.raises(BlockingIOError, match="this thread"):
            scalebloom.open("./f", shared=shared)
    result = subprocess.Popen([sys.executable, "-c", "import scalebloom; scalebloom.open('f')"],
                              stderr=subprocess.PIPE, text=True)
    assert "shared=True" in result.stderr.readline()
    first.close()
    result.communicate()
    assert result.returncode == 0


def test_shared_changes_are_transactions_and_lookups_are_current():
    a, b = (scalebloom.open("f", rate=1e-9, shared=True) for _ in "ab")
    assert a.add("x") and not b.add("x") and stored("x") == [True]
    with pytest.raises(TypeError) as caught:
        a.add_many(["y", 1.5])
    assert "y" not in a and not hasattr(caught.value, "answers")
    with a.transaction():
        a.add("dropped")
        a.rollback()
        a.update(["p", "q"])
        assert "p" not in b
        with pytest.raises(BlockingIOError, match="this thread"):
            b.add("r")
        with pytest.raises(ValueError, match="nest"), a.transaction():
            pass
    assert len(b) == 3 and "p" in b and "dropped" not in b and a == b


def test_a_thread_does_not_see_anothers_transaction():
    seen, answers = scalebloom.open("f", rate=1e-9, shared=True), []
    asker = threading.Thread(target=lambda: answers.append("a" in seen))
    with contextlib.suppress(KeyError), seen.transaction():
        seen.add("a")
        asker.start()
        time.sleep(0.05)
        raise KeyError
    asker.join()
    assert answers == [False]


def test_a_task_cannot_slip_into_anothers_transaction():
    seen = scalebloom.open("f", rate=1e-9, shared=True)

    async def hold():
        with seen.transaction():
            await asyncio.sleep(0)

    async def add():
        with pytest.raises(ValueError, match="another asyncio task"):
            seen.add("a")

    async def both():
        await asyncio.gather(hold(), add())

    asyncio.run(both())


def open_and_never_close():
    global kept
    kept = scalebloom.open("f")
    kept.add("a")


def test_a_workers_own_filter_is_saved_and_one_that_it_is_handed_is_not_changed():
    with scalebloom.open("f", rate=1e-9) as seen, multiprocessing.Pool(1) as pool:
        with pytest.raises(ValueError, match="shared=True"):
            pool.apply(count_new, [seen])
    worker = multiprocessing.get_context("fork").Process(target=open_and_never_close)
    worker.start()
    worker.join()
    assert stored("a") == [True]


def count_new(seen):
    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(seen.add, range(100)))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_shares_a_filter(method):
    seen = scalebloom.open("f", rate=1e-12, window=3600, shared=True)
    with multiprocessing.get_context(method).Pool(3) as pool:
        assert sum(pool.map(count_new, [seen] * 3)) == len(seen) == 100
