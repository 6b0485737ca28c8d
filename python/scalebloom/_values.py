"""Other packages' values, arrays and frames, as what the extension reads. None is a dependency."""

import array
import datetime
import functools
import math
import operator
import sys
import uuid
from collections.abc import Sized
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NoReturn

from ._filter import Filter

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
ARROW_TYPES = {"b": "boolean", "e": "float16", "d:": "decimal", "tt": "time of day",
               "tD": "duration", "ti": "interval", "+s": "struct", "+m": "map", "+u": "union",
               "+r": "run-end encoded", "+": "list"}
CASTS = {"bool": "int(key)", "bool_": "int(key)",  "list": "tuple(key)", "ndarray": "tuple(key)"}
TEXT_BYTES = bytes([0, 9, 10, 13, *range(32, 256)])
HAS_NUMPY = find_spec("numpy") is not None

# An array with the scale of its times (0 if it has none), or Arrow's two capsules.
Column = tuple[object, object]


@functools.lru_cache
def package_of(kind: type) -> str:
    """A subclass from another package counts as its base does."""
    names = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((name for name in names if name in ("numpy", "pandas", "polars")), "")


def is_null(value: Any) -> bool:
    name = type(value).__name__
    return (name in ("NoneType", "NAType", "NaTType", "MaskedConstant")
            or name.startswith(("float", "datetime64")) and bool(value != value))


def nanoseconds_of(value: Any) -> int:
    """A time without a zone is taken as UTC, as NumPy and Arrow take it."""
    if not isinstance(value, datetime.datetime):
        unit = sys.modules["numpy"].datetime_data(value.dtype)[0]
        unit = unit if unit in NANOSECONDS else "s" if unit in "YMWDhm" else "ns"
        return int(value.astype(f"M8[{unit}]").astype("i8")) * NANOSECONDS[unit]
    since = (value if value.tzinfo else value.replace(tzinfo=datetime.UTC)) - EPOCH
    return ((since.days * 86400 + since.seconds) * 10**9 + since.microseconds * 1000
            + getattr(value, "nanosecond", 0))


def time_key(value: Any, is_foreign: bool) -> int:
    if is_foreign:
        raise TypeError("another program's scheme does not say what a timestamp or a date is; "
                        "pass the integer that it stores")
    if isinstance(value, datetime.date) and not isinstance(value, datetime.datetime):
        return (value - EPOCH.date()).days
    if not isinstance(value, datetime.date) and value.dtype.name[-3:] in "[Y][M][W][D]":
        return int(value.astype("M8[D]").astype("i8"))
    nanoseconds = nanoseconds_of(value)
    if not -2**63 < nanoseconds < 2**63:
        raise ValueError("a timestamp is a key only from 1677 to 2262; use key.date() or str(key)")
    return nanoseconds


def plain_value(value: Any, is_foreign: bool) -> int | bytearray | None:
    """Give what stands for a value that objects.c does not know. A bytearray is never folded."""
    name = type(value).__name__
    if isinstance(value, uuid.UUID):
        return bytearray(value.bytes)
    if is_null(value):
        return None
    if isinstance(value, datetime.date) or name == "datetime64":
        return time_key(value, is_foreign)
    if isinstance(value, float) or name in ("float16", "float32"):
        if abs(float(value)) <= 2**53 and value == int(value):
            return int(value)
        raise TypeError(f"a float is a key only if it is a whole number up to 2**53, and {value} "
                        "is not; use str(key)")
    if name == "void" and not value.dtype.names:
        return bytearray(value.tobytes())
    raise TypeError(f"a value of type {name} is not a key; use {CASTS.get(name, 'str(key)')}")


def refuse_arrow_type(format: str, column: str | None) -> NoReturn:
    name = next((name for start, name in ARROW_TYPES.items() if format.startswith(start)), format)
    raise TypeError(f"{f'column {column!r}' if column else 'the column'} is of type {name}, "
                    "which is not a key; cast it to strings or integers")


def check_padding(items: Any) -> None:
    """NumPy drops the NULs at the end of an item of type S, and a digest may end with one."""
    raw = sys.modules["numpy"].ascontiguousarray(items).view("u1").reshape(-1, items.itemsize)
    if not raw.size or (raw.max() < 128 and (raw - 1).min() >= 31):
        return
    shortened = raw[raw[:, -1] == 0].tobytes()
    if shortened.translate(None, TEXT_BYTES) or "\ufffd" in shortened.decode(errors="replace"):
        raise ValueError(f"NumPy drops the NULs that end some of these binary items; pass "
                         f"array.view('V{items.itemsize}') to keep them")


def numpy_column(items: Any) -> Column | None:
    """Give None if its items must be taken as objects."""
    kind = items.dtype.kind
    if kind == "S":
        check_padding(items)
    if hasattr(items, "mask") or kind not in "iufSUVM" or items.dtype.char in "eg":
        return None
    if kind != "M":
        return items, 0
    unit, step = sys.modules["numpy"].datetime_data(items.dtype)
    if unit not in NANOSECONDS or step != 1:
        return None if unit != "D" or step != 1 else (items.view(items.dtype.byteorder + "i8"), 1)
    return items.view(items.dtype.byteorder + "i8"), NANOSECONDS[unit]


def pandas_column(series: Any) -> Column | None:
    if package_of(series.dtype.__class__) == "numpy" and series.dtype.kind != "O":
        return numpy_column(series.to_numpy())
    try:
        import pyarrow
        values = pyarrow.array(series, from_pandas=True)
    except (ImportError, ValueError, TypeError, OverflowError, NotImplementedError):
        return None
    # Its guess for other objects may change them, as when one date is among timestamps.
    if series.dtype == object and str(values.type) not in ("string", "binary", "int64"):
        return None
    if getattr(values.type, "extension_name", "").startswith("pandas."):
        return None
    values = values.combine_chunks() if hasattr(values, "chunks") else values
    schema, capsule = values.__arrow_c_array__()
    return schema, capsule


def table_of(parts: list[Any], columns: list[Column | None]) -> object:
    if not parts:
        raise ValueError("a frame with no columns has no keys")
    if None not in columns:
        return tuple(columns)
    objects = [part.tolist() if part.dtype.kind in "OT" else iter(part) for part in parts]
    return objects[0] if len(objects) == 1 else zip(*objects)


def array_source(keys: Any) -> object:
    """Give columns, an Arrow stream or an iterable, or None if it is no array, series or frame."""
    package = package_of(keys.__class__)
    if package == "numpy" and keys.ndim != 1:
        raise TypeError("an array of keys has one dimension; for rows, pass map(tuple, array)")
    if package == "numpy":
        parts = [keys[name] for name in keys.dtype.names] if keys.dtype.names else [keys]
        if any(part.ndim != 1 or part.dtype.names for part in parts):
            raise TypeError("a field of a key is one value, and not a struct or an array")
        return table_of(parts, [numpy_column(part) for part in parts])
    if package == "pandas":
        keys = keys.to_frame() if getattr(type(keys), "from_tuples", None) else keys
        parts = [column for _, column in keys.items()] if keys.ndim == 2 else [keys]
        is_objects = keys.ndim == 1 and keys.dtype == object
        return table_of(parts, [None if is_objects else pandas_column(part) for part in parts])
    if package == "polars" and hasattr(keys, "collect"):
        raise TypeError("a LazyFrame has no rows yet; call collect() on it")
    # Polars exports Python's objects as their addresses.
    if package == "polars" and "Object" in map(str, keys.dtypes if hasattr(keys, "dtypes")
                                               else [keys.dtype]):
        return keys.iter_rows() if hasattr(keys, "iter_rows") else keys.to_list()
    # DuckDB exports a UUID as its text.
    if "duckdb" in type(keys).__module__ and any(str(column[1]) == "UUID"
                                                 for column in keys.description or ()):
        return keys.fetchall()
    if hasattr(keys, "__arrow_c_array__"):
        return (keys.__arrow_c_array__(),)
    if hasattr(keys, "__arrow_c_stream__"):
        return keys.__arrow_c_stream__()
    # A scanner of pyarrow's, and the connection that DuckDB's execute() gives.
    for name in "to_reader", "to_arrow_reader", "fetch_record_batch":
        if hasattr(keys, name):
            return getattr(keys, name)().__arrow_c_stream__()
    return None


def seconds_of(time: Any) -> int:
    time = time.as_py() if hasattr(time, "as_py") else time
    if is_null(time):
        raise ValueError("a time is null; drop or fill such rows")
    if isinstance(time, datetime.datetime) or type(time).__name__ == "datetime64":
        return nanoseconds_of(time) // 10**9
    if isinstance(time, datetime.date):
        return (time - EPOCH.date()).days * 86400
    return operator.index(time) if hasattr(time, "__index__") else int(math.floor(time))


def times_of(times: Any) -> Any:
    """Give a buffer of unsigned 64-bit integers. A timestamp counts in seconds."""
    if getattr(getattr(times, "dtype", None), "tz", None):
        times = times.to_numpy("M8[us]")
    if HAS_NUMPY and hasattr(times, "__array__") and not hasattr(type(times), "fill_value"):
        import numpy
        times = numpy.asarray(times)
        if times.dtype.kind in "iuM" and times.ndim == 1:
            whole = (times.astype("M8[s]") if times.dtype.kind == "M" else times).astype("i8")
            if whole.min(initial=0) >= 0:
                return whole
    try:
        return array.array("Q", map(seconds_of, times))
    except OverflowError:
        raise ValueError("a time is not between 0 and 2**64 - 1") from None


@functools.cache
def numpy_wrapper() -> object:
    return import_module("numpy").frombuffer if HAS_NUMPY else None


def read_batch(filter: Filter, keys: Any, times: Any) -> tuple[object, object, object]:
    """Give the source of the keys, the function that wraps their answers, and their times."""
    if isinstance(keys, (str, bytes, bytearray, memoryview)):
        raise TypeError(f"a batch is an iterable or an array of keys, not {type(keys).__name__}")
    if times is not None:
        filter._check_own_time()
        times = times_of(times)
        if isinstance(keys, Sized) and len(keys) != len(times):
            raise ValueError(f"there are {len(keys)} keys and {len(times)} times")
    if isinstance(keys, array.array) and keys.typecode not in "uw":
        return ((keys, 0),), None, times
    source = array_source(keys)
    if source is None:
        return keys if isinstance(keys, list) else iter(keys), None, times
    return source, numpy_wrapper(), times


def note_progress(error: BaseException, answers: object, done: int) -> None:
    if answers is not None:
        setattr(error, "answers", answers)
    if done:
        error.add_note(f"The batch stopped after its first {done} keys, which the filter took.")
