#!/usr/bin/env python3
"""Tries the command against the real Parquet, Guava, Spark and DCSO programs, outside CI.

  peers.py vectors   makes the files in this folder with those programs
  peers.py check     has each read what the command wrote, and tries more than 2^32 bits

It needs pyarrow, duckdb, java, DCSO's bloom and scalebloom, and Guava's jar and Spark's sketch
jar in CLASSPATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet

HERE = Path(__file__).resolve().parent
JAVA = ["java", "-Xmx3g", HERE / "Peer.java"]
# Spark widens an int to a long, and DCSO's command takes only text.
TYPES = {
    "parquet": ["text", "int32", "int64"],
    "guava": ["text", "int32", "int64"],
    "spark1": ["text", "int64"],
    "spark2": ["text", "int64"],
    "dcso": ["text"],
}


def run(*command, keys=b""):
    return subprocess.check_output(list(map(str, command)), input=keys)


def keys_of(kind):
    if kind == "text":
        words = ["a" * n for n in range(1, 41)] + [f"{'x' * n}é" for n in range(39)]
        words += [f"語{'y' * n}" for n in range(38)]
    else:
        top = 2 ** (int(kind[3:]) - 1)
        words = [-top, top - 1, 0, -1] + [(-3) ** n for n in range(40) if 3**n < top]
    return "".join(f"{word}\n" for word in words).encode()


def write_parquet(path, kind, n, rate, keys):
    """Returns where the column's filter is in the file."""
    column = pyarrow.array(keys.decode().splitlines()).cast("string" if kind == "text" else kind)
    options = {"key": {"ndv": n, "fpp": rate}}
    pyarrow.parquet.write_table(pyarrow.table({"key": column}), path, bloom_filter_options=options)
    query = "SELECT bloom_filter_offset, bloom_filter_length FROM parquet_metadata(?)"
    start, length = duckdb.execute(query, [str(path)]).fetchone()
    return slice(start, start + length)


def theirs(scheme, kind, n, rate, path):
    keys = keys_of(kind)
    path.unlink(missing_ok=True)
    if scheme == "parquet":
        place = write_parquet(path, kind, n, rate, keys)
        path.write_bytes(path.read_bytes()[place])
    elif scheme == "dcso":
        run("bloom", "create", "-n", n, "-p", rate, path, keys=keys)
    else:
        run(*JAVA, "make", scheme, kind, n, rate, path, keys=keys)


def ours(scheme, kind, n, rate, path):
    options = ["--scheme", scheme, "--format", scheme.rstrip("12"), "--key-type", kind]
    path.unlink(missing_ok=True)
    run("scalebloom", "create", "--fixed", "-n", n, "-e", rate, *options, path, keys=keys_of(kind))


def count_found(scheme, kind, n, rate, path):
    keys = keys_of(kind)
    if scheme == "dcso":
        return run("bloom", "check", path, keys=keys).count(b"\n")
    if scheme != "parquet":
        return int(run(*JAVA, "count", scheme, kind, path, keys=keys))
    host = path.with_suffix(".parquet")
    place = write_parquet(host, kind, n, rate, keys)
    data = bytearray(host.read_bytes())
    data[place] = path.read_bytes()
    host.write_bytes(data)
    query = "SELECT NOT bloom_filter_excludes FROM parquet_bloom_probe(?, 'key', ?)"
    lines = keys.decode().splitlines()
    return sum(duckdb.execute(query, [str(host), line]).fetchone()[0] for line in lines)


def make_vectors():
    for scheme, kinds in TYPES.items():
        for kind in kinds:
            (HERE / f"{kind}.keys").write_bytes(keys_of(kind))
            theirs(scheme, kind, keys_of(kind).count(b"\n"), 0.001, HERE / f"{scheme}-{kind}.bin")
    write_parquet(HERE / "column.parquet", "text", 117, 0.001, keys_of("text"))
    (HERE / "dcso-data.bin").write_bytes((HERE / "dcso-text.bin").read_bytes())
    run("bloom", "set-data", HERE / "dcso-data.bin", keys=b"a list of threats\n")


def check():
    cases = [(s, kind, keys_of(kind).count(b"\n"), 0.001) for s in TYPES for kind in TYPES[s]]
    # Parquet's filters end at 128 MiB, and Spark's version 1 reaches only 2^31 bits.
    cases += [(scheme, "text", 460_000_000, 0.01) for scheme in ("guava", "spark2", "dcso")]
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            their_file, our_file = Path(folder, "theirs"), Path(folder, "ours")
            theirs(*case, their_file)
            ours(*case, our_file)
            # Parquet's writers differ in how they size a filter.
            if case[0] != "parquet":
                run("cmp", their_file, our_file)
            assert count_found(*case, our_file) == keys_of(case[1]).count(b"\n"), case
            print("every key is found:", *case, flush=True)


if __name__ == "__main__":
    {"vectors": make_vectors, "check": check}[sys.argv[1]]()
