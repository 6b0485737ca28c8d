"""The kinds of filter, their files and their errors."""

import copy
import doctest
import errno
import multiprocessing
import pickle
import re
import subprocess
import sys
import time
from datetime import datetime, timedelta
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import numpy
import pytest
import scalebloom
from scalebloom import Filter

ROOT = Path(__file__).resolve().parents[2]


def filled(first, end, **settings):
    made = Filter(**settings)
    made.update(range(first, end))
    return made


def hits(made, first, end):
    return sum(made.contains_many(range(first, end)))


@pytest.mark.parametrize("settings, kind", [
    ({}, "chain"), ({"scheme": "table"}, "table"), ({"n": 50_000, "fixed": True}, "fixed"),
    ({"window": 3600}, "table"), ({"removable": True}, "table"), ({"distinct": True}, "chain"),
    ({"hash_name": "lower"}, "chain")])
def test_each_kind_keeps_its_keys_and_its_rate(settings, kind):
    made = filled(0, 50_000, **settings)
    assert (made.kind, made.rate, hits(made, 0, 50_000)) == (kind, 0.01, 50_000)
    assert hits(made, 10**6, 10**6 + 100_000) < 1130 and 0 < made.measured_rate < 0.0105
    assert 49_000 < len(made) <= 50_000 and made.nbytes > made.bits / 8
    assert kind in repr(made)
    for twin in pickle.loads(pickle.dumps(made)), copy.copy(made), copy.deepcopy(made):
        assert twin == made
    made.clear()
    assert not made and 1 not in made


def test_removal_and_windows():
    counted = filled(0, 10, removable=True, rate=1e-9)
    assert counted.remove(1) and not counted.remove(1)
    assert list(counted.remove_many([2, 1])) == [True, False]
    recent = Filter(rate=1e-9, window=100, unix_time=False)
    recent.set_time(1)
    recent.add("a")
    recent.set_window(1000)
    recent.set_time(500)
    assert "a" in recent and recent.window == 1000
    recent.set_time(1300)
    assert "a" not in recent


def test_a_window_follows_the_clock_even_back():
    recent = Filter(rate=1e-9, window=100)
    recent.add("a")
    recent.set_window(0, now=int(time.time()) + 10**6)
    assert "a" in recent and abs(recent.time - time.time()) < 5
    recent.set_window(0, now=int(time.time()) - 200)
    assert "a" not in recent


def test_unions_intersections_and_sealing():
    a, b, c = (filled(i, i + 2000, scheme="table", rate=1e-9, shards=3) for i in (0, 1000, 2000))
    assert (hits(a | b, 0, 5000), hits(a & b, 0, 5000)) == (3000, 1000)
    sealed = scalebloom.union([a, b, c]).seal(1e-6)
    assert (sealed.kind, sealed.read_only, hits(sealed, 0, 5000)) == ("sealed", True, 4000)
    with pytest.raises(ValueError, match="table"):
        sealed.add(1)
    a |= c
    assert hits(a, 0, 5000) == 4000
    with pytest.raises(ValueError, match="needs a rate of"):
        filled(0, 50_000) | filled(10**6, 10**6 + 50_000)


@pytest.mark.parametrize("format", scalebloom.FORMATS)
def test_every_format_is_read_back(format, tmp_path):
    scheme = {"native": None, "json": None, "dstl": "distillate", "spark": "spark2"}
    typed = {"key_type": "int32"}
    made = filled(0, 1000, fixed=True, scheme=scheme.get(format, format), **typed)
    made.save(tmp_path / "f", format)
    assert (tmp_path / "f").read_bytes() == made.to_bytes(format)
    assert hits(scalebloom.load(tmp_path / "f", format, **typed), 0, 1000) == 1000
    read = scalebloom.from_bytes(made.to_bytes(format), format, **typed)
    assert hits(pickle.loads(pickle.dumps(read.copy())), 0, 1000) == 1000


def test_a_window_without_renewal_on_the_events_time():
    recent = Filter(rate=1e-9, window=timedelta(minutes=1), unix_time=False, renew=False)
    assert list(recent.add_many("a a a b".split(), times=[0, 50, 75, 70])) == [1, 0, 1, 1]
    later = numpy.array(["1970-01-01T00:02", "1970-01-01T00:09"], "M8[ms]")
    assert list(recent.contains_many(["b", "b"], times=later)) == [True, False]
    with pytest.raises(ValueError, match="row 1 is late") as caught:
        recent.add_many(["c", "d"], times=[datetime(1970, 1, 1, 0, 9), 3])
    assert list(caught.value.answers) == [True] and "d" not in recent
    for keys, times in (["a"], [600, 601]), (iter("ab"), [600]), (["a"], [None]), (["a"], [-1]):
        with pytest.raises(ValueError, match="time"):
            recent.update(keys, times=times)


def test_the_two_clocks_do_not_mix(tmp_path):
    for call in lambda f: f.set_time(time.time() * 1000), lambda f: f.update([1], times=[1]):
        with pytest.raises(ValueError, match="unix_time=False"):
            call(Filter(window=60))
    for name, made, asked in ("a", False, {"window": 60}), ("b", True, {"unix_time": False}):
        scalebloom.open(tmp_path / name, rate=0.01, window=60, unix_time=made).close()
        with pytest.raises(ValueError, match="unix_time=False"):
            scalebloom.open(tmp_path / name, **asked)
        with scalebloom.open(tmp_path / name) as again:
            assert again.unix_time == made


def test_a_fixed_filter_overfills_only_when_told_to():
    with pytest.raises(MemoryError, match="overfill=True"):
        filled(0, 10**6, n=1000, rate=1e-9, fixed=True)
    assert filled(0, 10**5, n=1000, rate=1e-9, fixed=True, overfill=True).measured_rate > 0.5


@pytest.mark.parametrize("keys", [list(range(10**5)), numpy.arange(10**5), numpy.arange(1e5)])
def test_a_batch_that_fails_gives_its_answers_so_far(keys):
    made = Filter(rate=1e-9, max_bytes=50_000)
    with pytest.raises(MemoryError) as caught:
        made.add_many(keys)
    assert sum(caught.value.answers) == len(made) == hits(made, 0, 10**5) > 1000
    with pytest.raises(TypeError, match="1.5") as caught:
        Filter().add_many([keys[1], None, keys[1], 1.5] if type(keys) is list else keys[:4] / 2 * 3)
    assert list(caught.value.answers) in ([True, True, False], [True])


def test_a_pickled_copy_keeps_max_bytes():
    copy = pickle.loads(pickle.dumps(Filter(max_bytes=50_000).copy()))
    with pytest.raises(MemoryError, match="max_bytes is 50000"):
        copy.update(range(10**6))


def test_what_is_tried_first(tmp_path):
    made = Filter(n=1e6, window=timedelta(hours=1))
    assert (made.n, made.window) == (10**6, 3600) and sys.getsizeof(made) > made.nbytes
    scalebloom.open(tmp_path / "f", n=5000, rate=1e-6).close()
    with scalebloom.open(tmp_path / "f", rate=1e-6) as seen:
        assert seen.n == 5000
    code = "import sys, scalebloom; assert not {'typing', 'threading', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-S", "-c", code], check=True,
                   cwd=Path(scalebloom.__file__).parent.parent)


def test_a_pool_is_handed_a_mapped_filter_by_its_path(tmp_path):
    filled(0, 50_000).save(tmp_path / "f")
    mapped = scalebloom.map(tmp_path / "f")
    assert len(ForkingPickler.dumps(mapped)) < 1000 < len(pickle.dumps(mapped))
    with multiprocessing.Pool(1) as pool:
        assert pool.apply(hits, (mapped, 0, 100)) == 100
        Filter().save(tmp_path / "f")
        assert pool.apply(hits, (mapped, 0, 100)) == 100


def test_maps_views_and_shapes(tmp_path):
    made = Filter.sized(4096, 3)
    made.add("a")
    made.save(tmp_path / "f")
    data = bytearray(made.to_bytes())
    viewed = scalebloom.view(data)
    data.clear()
    assert scalebloom.map(tmp_path / "f") == made == viewed and made.bits == 4096
    assert scalebloom.estimate(10**6, scheme="sealed") < scalebloom.estimate(10**6, fixed=True)


def add_own_keys(path, first):
    for key in range(first, first + 20):
        with scalebloom.open(path, n=10, rate=1e-9) as seen:
            seen.add(key)


def test_processes_take_turns_at_a_file(tmp_path):
    with multiprocessing.Pool(4) as pool:
        pool.starmap(add_own_keys, [(tmp_path / "f", first) for first in range(0, 80, 20)])
    seen = scalebloom.open(tmp_path / "f")
    assert hits(seen, 0, 100) == 80
    with pytest.raises(BlockingIOError):
        scalebloom.open(tmp_path / "f", wait=False)
    seen.add("never closed")
    del seen
    assert "never closed" in scalebloom.load(tmp_path / "f")


def test_errors_are_pythons(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        scalebloom.load(tmp_path / "none")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(tmp_path / "none"))
    with pytest.raises(MemoryError, match="max_bytes"):
        filled(0, 10**6, max_bytes=50_000)
    for bad in {"rate": 2}, {"n": -1}, {"scheme": "none"}, {"seed": 2**64}:
        with pytest.raises(ValueError):
            Filter(**bad)
    with pytest.raises(ValueError, match="not a filter"):
        scalebloom.from_bytes(b"some text that is no filter")
    with pytest.raises(TypeError):
        scalebloom.union([Filter(), set()])


def test_the_samples_print_what_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testmod(scalebloom) == (0, 2)
    for page in "README.md", "doc/python.md":
        text = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.S))
        results = doctest.DocTestRunner().run(
            doctest.DocTestParser().get_doctest(text, {}, page, page, 0))
        assert results.attempted and not results.failed
