"""Builds one filter across a Spark cluster, then filters a second data set with it.

Usage: spark-submit shards.py OUT [KEYS [PARTITIONS]]
"""

import sys
from collections.abc import Iterator
from itertools import compress, islice

import scalebloom
from pyspark import SparkContext

EPSILON = 0.01
BATCH = 65536


def key_of(number: int) -> bytes:
    return b"user-%d" % number


def batches(keys: Iterator[bytes]) -> Iterator[list[bytes]]:
    while batch := list(islice(keys, BATCH)):
        yield batch


def fill_shard(keys: Iterator[bytes], shards: int) -> list[scalebloom.Filter]:
    shard = scalebloom.Filter(10_000, EPSILON, scheme="table", shards=shards)
    shard.update(keys)
    return [shard]


def probably_held(keys: Iterator[bytes], known: scalebloom.Filter) -> Iterator[bytes]:
    for batch in batches(keys):
        yield from compress(batch, known.contains_many(batch))


def main(out: str, keys: str = "10000000", partitions: str = "16") -> None:
    count, shards = int(keys), int(partitions)
    spark = SparkContext(appName="scalebloom shards")
    spark.setLogLevel("WARN")
    members = spark.range(0, count, numSlices=shards).map(key_of)
    strangers = spark.range(count, 2 * count, numSlices=shards).map(key_of)

    pieces = members.mapPartitions(lambda part: fill_shard(part, shards)).collect()
    united = scalebloom.union(pieces)
    united.save(out)
    print(f"{count} keys in {shards} shards: {united.bits / count:.1f} bits a key")

    shared = spark.broadcast(united)
    held, passed = (
        data.mapPartitions(lambda part: probably_held(part, shared.value)).count()
        for data in (members, strangers)
    )
    spark.stop()
    print(f"{count - held} false negatives")
    print(f"{passed / count:.3%} false positives, of {EPSILON:.0%} allowed")
    sys.exit(held != count or passed > EPSILON * count)


if __name__ == "__main__":
    main(*sys.argv[1:])
