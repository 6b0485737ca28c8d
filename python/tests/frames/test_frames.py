"""Keys from pyarrow, pandas, Polars and DuckDB."""

import re
import subprocess
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from hashlib import md5
from pathlib import Path
from uuid import UUID

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest
import scalebloom
from scalebloom import Filter

ROOT = Path(__file__).resolve().parents[3]
WORDS = [f"{'é語😀a'[i % 4] * (i % 23)}{i}" for i in range(3000)] + [""]
NUMBERS = list(range(-100, 100))


def of(keys, **settings):
    made = Filter(rate=1e-9, **settings)
    made.update(keys)
    return made


@pytest.mark.parametrize("name", [
    "string", "large_string", "string_view", "binary", "large_binary", "binary_view", "int8",
    "int32", "int64", "float32", "float64", "dictionary"])
def test_arrow_sliced_chunked_and_with_nulls(name):
    keys = NUMBERS if name.startswith(("int", "float")) else WORDS

    def column(values):
        if name == "dictionary":
            return pyarrow.array(values).dictionary_encode()
        return pyarrow.array(values, getattr(pyarrow, name)())

    assert of(column(keys)) == of(keys) and of(column(keys)[5:150]) == of(keys[5:150])
    holed = [None if i % 7 == 0 else key for i, key in enumerate(keys)]
    chunked = pyarrow.chunked_array([column(holed)[3:50], column(holed)[:0], column(holed)[50:]])
    assert of(chunked) == of(key for key in holed[3:] if key is not None)
    assert of(keys).contains_many(chunked).tolist() == [key is not None for key in holed[3:]]


def test_arrows_other_types():
    noon, day = datetime(1969, 5, 1, 12, tzinfo=UTC), date(1969, 5, 1)
    for value, kind in [(b"a\0", pyarrow.binary(2)), (day, pyarrow.date32()),
                        (day, pyarrow.date64()), (UUID(int=7), pyarrow.uuid()),
                        *((noon, pyarrow.timestamp(unit, "CET")) for unit in ("s", "ms", "ns"))]:
        assert of(pyarrow.array([value], kind)) == of([value])
    assert Filter().add_many(pyarrow.array([1, None, 1, None])).tolist() == [1, 1, 0, 1]
    assert Filter().add_many(pyarrow.nulls(2)).tolist() == [True, True]
    inner = pyarrow.array(["a", None, "b"]).dictionary_encode()
    assert of(pyarrow.DictionaryArray.from_arrays([2, 1, 0], inner)) == of(["b", "a"])
    rows = pyarrow.StructArray.from_arrays([pyarrow.array([0, 1, 2, 3, 4])[1:], list("abcd")], "xy",
                                           mask=pyarrow.array([False, False, True, False]))
    assert of(rows[1:]) == of([(2, "b"), (4, "d")])
    for value, name in (True, "boolean"), (Decimal(1), "decimal"), ([1], "list"):
        with pytest.raises(TypeError, match=f"column 'a' is of type {name}.*cast"):
            of(pyarrow.table({"a": [value]}))


def test_a_stream_is_read_or_loses_nothing():
    batches = [pyarrow.record_batch({"a": [i, i + 1]}) for i in range(50)]
    scanner = pyarrow.dataset.Scanner.from_batches(iter(batches), schema=batches[0].schema)
    assert len(of(scanner)) == 51
    bad = pyarrow.record_batch({"a": [True]})
    reader = pyarrow.RecordBatchReader.from_batches(bad.schema, [bad, bad])
    with pytest.raises(TypeError, match="boolean"):
        of(reader)
    assert len(reader.read_all()) == 2

    def failing():
        yield batches[0]
        raise KeyError("the source's own words")

    with pytest.raises(OSError, match="own words") as caught:
        Filter().add_many(pyarrow.RecordBatchReader.from_batches(batches[0].schema, failing()))
    assert caught.value.answers.tolist() == [True, True]


@pytest.mark.parametrize("module", [pandas, polars])
def test_series(module):
    assert of(module.Series(WORDS + [None])) == of(WORDS)
    assert of(module.Series(NUMBERS + [None])) == of(NUMBERS)
    assert of(module.Series(["a", 1, None], dtype=object)) == of(["a", 1])


DAY = datetime(2026, 3, 1, 12)
ROWS = [(1, "a", DAY), (None, "a", None), (None, None, None), (1, "a", DAY), (None, None, None)]


def frames():
    table = pyarrow.table(dict(zip("xyz", zip(*ROWS))))
    indexed = table.to_pandas().set_axis(list("pqrst"))
    return [table, table.to_batches()[0], indexed, indexed.astype(object), indexed.convert_dtypes(),
            indexed.astype({"y": "category"}), indexed.assign(z=indexed.z.dt.tz_localize("UTC")),
            pandas.MultiIndex.from_frame(indexed), polars.from_arrow(table),
            polars.from_arrow(table).cast({"y": polars.Categorical}), duckdb.from_arrow(table),
            duckdb.connect().register("t", table).execute("FROM t")]


@pytest.mark.parametrize("index", range(len(frames())))
def test_a_frame_gives_its_rows(index):
    made = Filter(rate=1e-9)
    answers = made.add_many(frames()[index])
    assert (~answers).tolist() == [False, False, False, True, False] and made == of(ROWS)


def test_types_that_are_exported_as_others():
    assert of(duckdb.sql(f"SELECT '{UUID(int=7)}'::UUID")) == of([UUID(int=7)])
    with pytest.raises(TypeError, match="Period"):
        of(pandas.Series(pandas.period_range("2024", periods=2, freq="M")))


def test_a_table_of_one_column_is_that_column():
    for make in pandas.DataFrame, polars.DataFrame, pyarrow.table:
        assert of(make({"a": WORDS})) == of(WORDS)


def test_a_series_of_digests_is_found_or_refused():
    digests = [md5(b"%d" % i).digest() for i in range(5000)]
    assert of(pandas.Series(digests)) == of(pandas.DataFrame({"a": digests})) == of(digests)
    with pytest.raises(ValueError, match="V16"):
        of(pandas.Series(numpy.array(digests)))


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_window_on_a_columns_time(zone):
    frame = pandas.DataFrame({"k": list("aaa"), "t": pandas.to_datetime([0, 30, 900], unit="s")})
    frame["t"] = frame.t.dt.tz_localize("UTC").dt.tz_convert(zone)
    for rows in frame, polars.from_pandas(frame), pyarrow.table(frame):
        recent = Filter(window=timedelta(minutes=1), unix_time=False)
        assert recent.add_many(rows["k"], times=rows["t"]).tolist() == [True, False, True]
        assert recent.time == 900


@pytest.mark.parametrize("has_length", [True, False])
def test_the_sample_that_takes_a_filter_out_of_a_parquet_file(has_length, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    duckdb.sql("COPY (SELECT (range % 1000)::INT AS key FROM range(50000)) TO 'users.parquet'")
    sample = re.findall(r"```python\n(.*?)```", (ROOT / "doc/interop.md").read_text(), re.S)[0]
    names = {}
    exec(sample if has_length else sample.replace("bloom_filter_length", "NULL"), names)
    keys = pyarrow.parquet.read_table("users.parquet")
    assert names["column"].contains_many(keys).all()
    with pytest.raises(ValueError, match="key_type="):
        scalebloom.from_bytes(names["column"].to_bytes("parquet")).contains_many(keys)


def test_daily_files_agree_with_an_exact_method_and_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, count, days = numpy.random.default_rng(1), 1_000_000, []
    for day in range(4):
        users, pages = random.integers(0, 3000, count), random.integers(0, 1000, count)
        days.append(polars.DataFrame({"user": users, "url": pages, "day": day}).with_columns(
            polars.when(polars.col("user") > 50).then("user"),
            polars.when(polars.col("url") > 20).then(polars.format("/p/{}", "url")).alias("url")))
        days[-1].write_parquet(f"{day}.parquet")
    everything = polars.concat(days)
    exact = everything.filter(polars.struct("user", "url").is_first_distinct()
                              | polars.all_horizontal(polars.col("user", "url").is_null()))
    settings = {"rate": 1e-12, "scheme": "table", "key_type": "text"}

    def job(module, day, fails):
        frame = module.read_parquet(f"{day}.parquet")
        with scalebloom.open(module.__name__, **settings) as seen:
            fresh = seen.add_many(frame[["user", "url"]])
            if fails:
                raise OSError("the output failed")
            return polars.from_pandas(frame[fresh]) if module is pandas else frame.filter(fresh)

    for module in pandas, polars:
        kept = [job(module, 0, False)]
        with pytest.raises(OSError, match="output"):
            job(module, 1, True)
        kept += [job(module, day, False) for day in (1, 2, 3)]
        assert polars.concat(kept).cast(exact.schema).equals(exact)
    everything.write_csv("all.csv")
    printed = subprocess.check_output(["scalebloom", "dedup", "--csv", "-kuser,url", "--null=",
                                       "all.csv"])
    assert polars.read_csv(printed).equals(exact)
    found = subprocess.check_output(["scalebloom", "check", "--csv", "-kuser,url", "--null=", "-c",
                                     "pandas", "all.csv"])
    assert int(found) == len(everything.filter(polars.col("user").is_not_null()
                                               | polars.col("url").is_not_null()))
