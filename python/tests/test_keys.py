"""The same value is the same key, wherever it comes from."""

import array
import ctypes
import subprocess

import numpy
import pytest
import scalebloom
from scalebloom import Filter

WORDS = [f"{'é語😀a'[i % 4] * (i % 23)}{i}" for i in range(3000)] + [""]
NUMBERS = list(range(-100, 100))


def of(keys):
    made = Filter(rate=1e-9)
    made.update(keys)
    return made


def test_a_list_numpy_c_and_the_command_agree(tmp_path):
    library = ctypes.CDLL("libscalebloom.so.1")
    library.scalebloom_has.restype = ctypes.c_bool
    for keys, kind in (WORDS[:-1], "text"), (NUMBERS, "int64"):
        path = tmp_path / kind
        subprocess.run(["scalebloom", "create", "-n1000", "-e1e-9", "--key-type", kind, path],
                       input="\n".join(map(str, keys)).encode(), check=True)
        assert scalebloom.load(path) == of(keys) == of(numpy.array(keys))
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


@pytest.mark.parametrize("key", [1.0, None, True, (1,), numpy.float64(1), object()])
def test_nothing_else_is_a_key(key):
    for call in Filter().add, Filter().__contains__, lambda key: of([key]):
        with pytest.raises(TypeError):
            call(key)


@pytest.mark.parametrize("keys, error", [
    ("abc", TypeError), (b"abc", TypeError), (7, TypeError), (numpy.ones(3), TypeError),
    (numpy.ma.array([1, 2], mask=[0, 1]), TypeError),
    (numpy.ones((2, 2), int), TypeError), ([2**64], OverflowError), ([-2**63 - 1], OverflowError),
    (["\ud800"], ValueError), (numpy.array(["\ud800"]), ValueError)])
def test_a_bad_batch_is_refused(keys, error):
    with pytest.raises(error):
        of(keys)


@pytest.mark.parametrize("name", [
    "string", "large_string", "string_view", "binary", "large_binary", "binary_view", "int8",
    "int32", "int64", "dictionary"])
def test_arrow_sliced_chunked_and_with_nulls(name):
    pyarrow = pytest.importorskip("pyarrow")
    keys = NUMBERS if name.startswith("int") else WORDS

    def column(values):
        if name == "dictionary":
            return pyarrow.array(values).dictionary_encode()
        return pyarrow.array(values, getattr(pyarrow, name)())

    assert of(column(keys)) == of(keys) and of(column(keys)[5:150]) == of(keys[5:150])
    holed = [None if i % 7 == 0 else key for i, key in enumerate(keys)]
    chunked = pyarrow.chunked_array([column(holed)[3:50], column(holed)[:0], column(holed)[50:]])
    assert of(chunked) == of(key for key in holed[3:] if key is not None)
    assert list(of(keys).contains_many(chunked)) == [key is not None for key in holed[3:]]


def test_arrows_other_types():
    pyarrow = pytest.importorskip("pyarrow")
    assert of(pyarrow.array([b"a\0", b"cd"], pyarrow.binary(2))) == of([b"a\0", b"cd"])
    assert list(Filter().add_many(pyarrow.nulls(2))) == [False, False]
    for other in pyarrow.array([1.5]), pyarrow.chunked_array([[1.5]]), pyarrow.table({"a": [1]}):
        with pytest.raises(TypeError, match="Arrow"):
            of(other)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_series(library):
    module = pytest.importorskip(library)
    assert of(module.Series(WORDS + [None])) == of(WORDS)
    assert of(module.Series(NUMBERS)) == of(NUMBERS)
    assert of(module.Series(["a", 1], dtype=object)) == of(["a", 1])
