"""The same value is the same key, wherever it comes from."""

import array
import ctypes
import subprocess
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from hashlib import md5
from pathlib import Path
from uuid import UUID

import numpy
import pytest
import scalebloom
from scalebloom import Filter

WORDS = [f"{'é語😀a'[i % 4] * (i % 23)}{i}" for i in range(3000)] + [""]
NUMBERS = list(range(-100, 100))


def of(keys, **settings):
    made = Filter(rate=1e-9, **settings)
    made.update(keys)
    return made


def test_a_list_numpy_c_and_the_command_agree(tmp_path):
    library = ctypes.CDLL("libscalebloom.so.1")
    library.scalebloom_has.restype = ctypes.c_bool
    for keys, kind in (WORDS[:-1], "text"), (NUMBERS, "int64"):
        path = tmp_path / kind
        subprocess.run(["scalebloom", "create", "-n1000", "-e1e-9", "--key-type", kind, path],
                       input="\n".join(map(str, keys)).encode(), check=True)
        assert (scalebloom.load(path) == of(keys, key_type=kind)
                == of(numpy.array(keys), key_type=kind))
        handle = ctypes.c_void_p()
        assert library.scalebloom_load(ctypes.byref(handle), bytes(path), 0, None, None) == 0
        for key in keys:
            data = key.encode() if kind == "text" else key.to_bytes(8, "little", signed=True)
            assert library.scalebloom_has(handle, data, ctypes.c_size_t(len(data)))
        library.scalebloom_free(handle)


@pytest.mark.parametrize("dtype", ["i1", "<i2", ">i2", ">i4", "i4", "i8", ">i8", "u1", "u4", "u8"])
def test_integers_of_any_width_order_and_stride(dtype):
    keys = numpy.array(NUMBERS).astype(dtype)
    for part in keys, keys[::3], keys[::-1], keys[:0]:
        assert of(part) == of(part.tolist()) == of(iter(part))
    assert of(array.array("h", NUMBERS)) == of(NUMBERS)


@pytest.mark.parametrize("dtype", ["U", ">U40", "U300", "S", "O"])
def test_numpys_strings(dtype):
    keys = numpy.array([word.encode() if dtype == "S" else word for word in WORDS], dtype)
    assert of(keys) == of(WORDS) and of(keys[::-2]) == of(WORDS[::-2])


def test_answers_are_booleans_that_numpy_takes():
    made = Filter(rate=1e-9)
    fresh = numpy.asarray(made.add_many(["a", b"a", bytearray(b"b")]))
    assert fresh.tolist() == [True, False, True]
    assert numpy.asarray(made.contains_many([])).dtype == bool
    many = numpy.arange(5_000_000)
    made.update(many[-1:])
    assert numpy.flatnonzero(made.contains_many(many)).tolist() == [many[-1]]
    assert made.add(-1) and not made.add(2**64 - 1) and memoryview(b"b") in made


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("flags", ["", "-i", "--trim", "-i --trim"])
def test_rows_have_the_commands_bytes(width, flags, tmp_path):
    values = Path(__file__).parents[2] / "tests/released/values.tsv"
    subprocess.run(["scalebloom", "create", "-n1000", "-e1e-9", *flags.split(), "-d\t",
                    f"-k1-{width}", tmp_path / "f", values], check=True)
    rows = [tuple(line.split("\t")[:width]) for line in values.read_text().split("\n")[:-1]]
    settings = {"ignore_case": "-i" in flags, "trim": "--trim" in flags}
    records = numpy.array(rows, [(str(i), "U50") for i in range(width)])
    theirs = scalebloom.load(tmp_path / "f")
    assert theirs == of(rows, **settings) == of(records, **settings)
    assert all(row in theirs for row in rows)


@pytest.mark.parametrize("key_type, data", [
    ("text", [b"-2147483648", b"4294967295"]), ("int32", [b"\0\0\0\x80", b"\xff" * 4])])
def test_the_key_type_says_what_bytes_a_number_is(key_type, data):
    numbers = [-2**31, 2**32 - 1]
    for keys in numbers, numpy.array(numbers), numpy.array(numbers, float):
        assert of(keys, key_type=key_type) == of(data, key_type=key_type)
    for number in -2**31 - 1, 2**32:
        with pytest.raises(ValueError, match="int32"):
            of([number], key_type="int32")
    with pytest.raises(ValueError, match="key_type="):
        Filter(fixed=True, scheme="guava").add(1)


@pytest.mark.parametrize("count", [65_535, 65_536, 98_305])
def test_a_long_frame_is_answered_as_its_rows_are(count):
    frame = numpy.zeros(count, "f8,f8")
    frame["f0"], frame["f1"] = numpy.random.default_rng(1).integers(0, 3000, (2, count))
    frame["f0"][::3] = frame["f1"][::4] = frame["f0"][-2:] = frame["f1"][-2:] = numpy.nan
    made, model = Filter(rate=1e-9, removable=True), Filter(rate=1e-9, removable=True)
    for call in Filter.contains_many, Filter.add_many, Filter.contains_many, Filter.remove_many:
        assert list(call(made, frame)) == list(call(model, frame.tolist())) and made == model

    bad = frame.copy()
    bad["f1"][40_001] = 0.5
    for keys, limit, kind in (frame, of(frame[:40_000]).nbytes, MemoryError), (bad, 0, TypeError):
        outcomes = []
        for form in keys, keys.tolist():
            made = Filter(rate=1e-9, max_bytes=limit)
            with pytest.raises(kind) as caught:
                made.add_many(form)
            outcomes.append((made, list(caught.value.answers)))
        assert outcomes[0] == outcomes[1] and len(outcomes[0][1]) > 32_768


@pytest.mark.filterwarnings("error")
def test_uniting_does_not_silently_change_what_an_integer_is():
    text, untyped = of([1], key_type="text", shards=2), of([2], shards=2)
    assert 1 in Filter(rate=1e-9) | text and 2 in untyped | Filter(rate=1e-9, key_type="int64")
    for unite in Filter.merge, Filter.__or__, lambda *both: scalebloom.union(both):
        with pytest.raises(RuntimeWarning, match="'text', so integers"):
            unite(untyped, text)
    with pytest.raises(ValueError, match="differ: int64 and text"):
        text.merge(scalebloom.from_bytes(untyped.to_bytes(), key_type="int64"))


def test_numbers_are_not_folded():
    keys = [0x41, 0x61, 0x20, 0, 0xff]
    made = of(numpy.array(keys), ignore_case=True, trim=True)
    assert len(made) == 5 and made == of(keys, ignore_case=True, trim=True) and 0x41 in made
    with pytest.raises(ValueError, match="UTF-8"):
        made.add(b"\xff")


NOON = 1_700_000_000


@pytest.mark.parametrize("key, alike", [
    (2**53, [2.0**53, numpy.float32(2**53), (2**53,), numpy.array([2.0**53])]),
    (NOON * 10**9, [datetime.fromtimestamp(NOON, timezone(timedelta(hours=2))),
                    datetime.fromtimestamp(NOON, UTC).replace(tzinfo=None),
                    numpy.datetime64(NOON, "s"), numpy.array([NOON * 1000], ">M8[ms]")]),
    (-3600 * 10**9, [numpy.array([-1], "M8[h]")]),
    (31, [date(1970, 2, 1), numpy.array([31], "M8[D]"), numpy.array([1], "M8[M]")]),
    (bytes(16), [UUID(int=0), numpy.zeros(1, "V16"), numpy.zeros(1, "V16")[0]]),
    (("a", None), [("a", float("nan")), numpy.array([("a", numpy.nan)], "U1,f4")])])
def test_values_that_are_one_key(key, alike):
    for other in alike:
        assert of(other if isinstance(other, numpy.ndarray) else [other]) == of([key])


@pytest.mark.parametrize("keys", [
    [1, None, 1, float("nan")], [(1, 2), (None, None), (1, 2), numpy.datetime64("NaT", "s")],
    numpy.array([1, numpy.nan, 1, numpy.nan]), numpy.array([1, "NaT", 1, "NaT"], "M8[s]"),
    numpy.ma.array([1, 2, 1, 2], mask=[0, 1, 0, 1])])
def test_a_null_is_no_key_and_repeats_nothing(keys):
    made = Filter(rate=1e-9)
    assert list(made.add_many(keys)) == [True, True, False, True] and len(made) == 1
    assert list(made.contains_many(keys)) == [True, False, True, False]
    assert made.add(None) and None not in made


def test_digests_keep_their_nuls_or_are_refused():
    digests = [md5(b"%d" % i).digest() for i in range(5000)]
    with pytest.raises(ValueError, match="V16"):
        of(numpy.array(digests))
    assert of(numpy.array(digests).view("V16")) == of(digests)


def test_rows_of_any_width_up_to_the_limit():
    rows = [tuple(range(i, i + width)) for width in (1, 2, 3, 1024) for i in range(600)]
    assert len(of(rows + rows)) == len(rows)
    for keys in [()], [(1,) * 1025], numpy.zeros(1, "i1," * 1025):
        with pytest.raises(ValueError, match="1024"):
            of(keys)


@pytest.mark.parametrize("key, words", [
    (1.5, "whole number"), (2.0**53 + 2, "whole number"), (float("inf"), "whole"), (True, "int"),
    ([1], "tuple"), (Decimal(1), "Decimal .* str"), (((1, 2), 3), "tuple"), (object(), "object")])
def test_nothing_else_is_a_key(key, words):
    for call in Filter().add, Filter().__contains__, lambda key: of([key]):
        with pytest.raises(TypeError, match=words):
            call(key)


def test_times_are_refused_in_another_programs_scheme():
    for keys in [date.today()], numpy.zeros(1, "M8[s]"):
        with pytest.raises(TypeError, match="another program"):
            of(keys, fixed=True, scheme="parquet", key_type="int64")


@pytest.mark.parametrize("keys, error", [
    ("abc", TypeError), (b"abc", TypeError), (7, TypeError), (numpy.ones(3) / 2, TypeError),
    (numpy.ones(3, bool), TypeError), (numpy.ones(3, "m8[s]"), TypeError),
    (numpy.ones((2, 2), int), TypeError), ([2**64], OverflowError), ([-2**63 - 1], OverflowError),
    ([datetime.max], ValueError), (numpy.array(["9999"], "M8[s]"), ValueError),
    (["\ud800"], ValueError), (numpy.array(["\ud800"]), ValueError)])
def test_a_bad_batch_is_refused(keys, error):
    with pytest.raises(error):
        of(keys)
