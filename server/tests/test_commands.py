"""The commands' replies, their limits, and the server's own features."""

import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import redis
import scalebloom
from conftest import PROGRAM, until
from redis import ResponseError

ROOT = Path(__file__).resolve().parents[2]


def refused(server, words, *command):
    with pytest.raises(ResponseError, match=words):
        server(*command)


def test_redis_pys_own_calls(server):
    bloom = redis.Redis(unix_socket_path=str(server.folder / "socket")).bf()
    assert bloom.create("a", 0.001, 1000, expansion=4) and bloom.create("b", 0.01, 9, noScale=True)
    assert [bloom.add("a", "x"), bloom.add("a", "x"), bloom.exists("a", "x")] == [1, 0, 1]
    assert bloom.madd("a", "x", "y") == [0, 1] and bloom.mexists("a", "y", "z") == [1, 0]
    assert bloom.insert("c", ["p", "p"], capacity=50, error=0.001) == [1, 0]
    info = bloom.info("a")
    assert (info.capacity, info.filterNum, info.insertedNum, info.expansionRate) == (1000, 1, 2, 4)
    assert bloom.info("b").expansionRate is None
    cursor, data = bloom.scandump("a", 0)
    assert bloom.loadchunk("d", cursor, data) and bloom.scandump("a", cursor)[0] == 0
    assert bloom.mexists("d", "x", "z") == [1, 0]


def test_resp3_has_booleans_and_maps(server):
    cli = Path(PROGRAM).with_name(Path(PROGRAM).name.replace("server", "cli"))
    printed = subprocess.check_output([cli, "-3", "--no-raw", "-s", server.folder / "socket"],
                                      input=b"BF.MADD a x x\nBF.INFO a items\n").decode()
    assert printed.split("\n")[:3] == [
        "1) (true)", "2) (false)", "1# Number of items inserted => (integer) 1"]


@pytest.mark.parametrize("words, kind, expansion", [
    ("", b"table", 1), ("ERROR 0.001", b"table", 1), ("CAPACITY 10", b"chain", 2),
    ("EXPANSION 1", b"chain", 1), ("capacity 500 nonscaling", b"fixed", None),
    ("CAPACITY 500 EXPANSION 0", b"fixed", None), ("CAPACITY 10 TABLE SHARDS 2", b"table", 1),
    ("TIGHTENING 0.9 SEED 18446744073709551615", b"chain", 2)])
def test_the_settings_choose_the_kind(server, words, kind, expansion):
    assert len(server("BF.INSERT", "a", *words.split(), "ITEMS", *range(400))) == 400
    assert server("BF.INFO", "a", "KIND") + server("BF.INFO", "a", "expansion") == [kind, expansion]
    assert all(server("BF.MEXISTS", "a", *range(400))) and server("BF.CARD", "a") > 385
    assert server("MEMORY", "USAGE", "a") >= server("BF.INFO", "a", "SIZE")[0] > 400


@pytest.mark.parametrize("command, words", [
    ("BF.RESERVE a 0.01 10", "^item exists$"), ("BF.INFO none", "^not found$"),
    ("BF.INSERT none NOCREATE ITEMS x", "^not found$"), ("BF.ADD text x", "WRONGTYPE"),
    ("BF.EXISTS text x", "WRONGTYPE"), ("BF.RESERVE b x 1", "bad error rate"),
    ("BF.RESERVE b 1 1", "must be in the range"), ("BF.RESERVE b 0.1 0", "capacity must be"),
    ("BF.RESERVE b 0.1 1 EXPANSION", "no expansion"), ("BF.ADD a", "wrong number"),
    ("BF.RESERVE b 0.1 1 EXPANSION 32769", "bad expansion"), ("BF.INSERT b TRIM ITEMS", "number"),
    ("BF.RESERVE b 0.1 1 NONSCALING EXPANSION 2", "cannot expand"), ("BF.INFO a x", "Invalid"),
    ("BF.RESERVE b 0.1 1 TABLE NONSCALING", "a table takes no"), ("BF.DEL a x", "REMOVABLE"),
    ("BF.RESERVE b 0.1 1 NORENEW", "needs a WINDOW"), ("BF.RESERVE b 0.1 1 WINDOW 0", "bad window"),
    ("BF.RESERVE b 0.1 1 WINDOW 5 REMOVABLE", "both"), ("BF.RESERVE b 0.1 1 \r\n+OK", "Unknown"),
    ("BF.RESERVE b 0.01 99999999999", "max-filter-size"), ("BF.SETTIME a 5", "own time"),
    ("BF.LOADCHUNK b 1 header", "RedisBloom"), ("BF.LOAD b text", "truncated|not a"),
    ("BF.MERGE b a none", "not found"), ("BF.SCANDUMP a 9007199254740991", "start again")])
def test_a_refusal_names_its_cause_and_changes_nothing(server, command, words):
    server("BF.ADD", "a", "x"), server("SET", "text", 1)
    before = server("DEBUG", "DIGEST")
    refused(server, words, *command.split(" "))
    assert server("DEBUG", "DIGEST") == before


def test_a_fixed_filter_is_full_at_its_capacity(server):
    server("BF.RESERVE", "a", 1e-9, 3, "NONSCALING")
    *answers, error = server("BF.MADD", "a", 1, 2, 1, 3, 3, 4, 5)
    assert answers == [1, 1, 0, 1, 0] and str(error) == "non scaling filter is full"


def test_folding_and_merging(server):
    for key, item in ("a", " Straße"), ("b", "x"):
        server("BF.INSERT", key, "ERROR", 1e-9, "IGNORECASE", "TRIM", "SHARDS", 2, "ITEMS", item)
    server("EXPIRE", "b", 1000), server("BF.MERGE", "b", "a")
    assert server("BF.MEXISTS", "b", "STRASSE", "X ", "y") == [1, 1, 0] and server("TTL", "b") > 0
    assert "UTF-8" in str(server("BF.MADD", "a", "z", b"\xff", "y")[-1])
    for first, key in (0, "c"), (10**6, "d"):
        server("BF.INSERT", key, "CAPACITY", 100, "ITEMS", *range(first, first + 20_000))
    refused(server, "needs a rate", "BF.MERGE", "e", "c", "d")
    assert server("BF.MERGE", "e", "c", "d", "MAXRATE", 0.02) and server("BF.EXISTS", "e", 10**6)
    assert server("COMMAND", "GETKEYS", "BF.MERGE", "e", "c", "MAXRATE", 1) == [b"e", b"c"]
    assert server("COMMAND", "GETKEYS", "BF.UNITE", "e", "c", "d", 1) == [b"e", b"c", b"d"]


@pytest.mark.parametrize("settings", ["TABLE", "CAPACITY 100"])
@pytest.mark.parametrize("limit", ["scalebloom.max-filter-size", "maxmemory"])
def test_past_a_limit_it_refuses_and_keeps_every_earlier_item(start, settings, limit):
    server, replica = start(has_port=True), start("--scalebloom.max-filter-size", "64kb")
    server("CONFIG", "SET", "repl-backlog-size", "16kb")
    replica.follow(server)
    most = 400_000 + int(server.info("used_memory")) * (limit == "maxmemory")
    server("CONFIG", "SET", limit, most)
    done = 0
    with pytest.raises(ResponseError, match=limit):
        while True:
            for answer in server("BF.INSERT", "a", *settings.split(), "ITEMS",
                                 *range(done, done + 1500)):
                if isinstance(answer, Exception):
                    raise answer
                done += 1
    assert done > 10_000 and server("BF.INFO", "a", "SIZE")[0] < 440_000
    server("CONFIG", "SET", "maxmemory", 0)
    assert all(server("BF.MEXISTS", "a", *range(done))) and server("BF.ADD", "a", 7) == 0
    replica.catch_up(server)
    assert replica("DEBUG", "DIGEST") == server("DEBUG", "DIGEST")


def test_a_cache_lets_a_filter_take_half_of_it(start):
    server = start("--maxmemory", "20mb", "--maxmemory-policy", "allkeys-lru")
    for key in range(200):
        server("SET", key, bytes(100_000))
    assert server("BF.RESERVE", "a", 0.01, 4 * 10**6)
    refused(server, "maxmemory", "BF.RESERVE", "b", 0.01, 10**7)
    server("DEL", "a")
    done = fill(server, "t", "ERROR", 1e-12)
    assert server("BF.EXISTS", "t", 0) and server("BF.CARD", "t") == done > 500_000


def fill(server, key, *settings):
    """Gives how many items it took."""
    for done in range(0, 10**8, 5000):
        answers = server("BF.INSERT", key, *settings, "ITEMS", *range(done, done + 5000))
        if isinstance(answers[-1], Exception):
            return done + len(answers) - 1


def test_a_table_at_the_cap_takes_items_again_once_some_have_gone(server):
    server("CONFIG", "SET", "scalebloom.max-filter-size", "200kb")
    done = fill(server, "a", "REMOVABLE")
    fill(server, "w", "WINDOW", 1)
    server("BF.DEL", "a", *range(done // 3))
    assert all(answer in (0, 1) for answer in server("BF.MADD", "a", *range(done // 9)))
    until(lambda: server("BF.SETTIME", "w", "NOW") and server("BF.INFO", "w", "SIZE")[0] < 9000)


def test_watching_events_copies_and_expiry(server):
    server("CONFIG", "SET", "notify-keyspace-events", "KA")
    listener, watcher = server.connect().pubsub(), server.connect(single_connection_client=True)
    listener.subscribe("__keyspace@0__:a"), listener.get_message(timeout=9)
    server("BF.RESERVE", "a", 0.01, 10**6), server("BF.ADD", "a", "x")
    assert [listener.get_message(timeout=9)["data"] for _ in "12"] == [
        b"bloom.reserve", b"bloom.add"]
    for item, result in ("x", []), ("y", None):
        watcher.execute_command("WATCH", "a"), server("BF.ADD", "a", item)
        watcher.execute_command("MULTI")
        assert watcher.execute_command("EXEC") == result
    assert server("COPY", "a", "b") and server.file_of("a") == server.file_of("b")
    server("UNLINK", "a"), server("PEXPIRE", "b", 1)
    until(lambda: server.info("lazyfreed_objects") != "0" and not server("BF.EXISTS", "b", "x"))


def test_access_lists(server):
    server("BF.ADD", "a", "x")
    server("ACL", "SETUSER", "reader", "on", ">word", "+@all", "%R~a", "%RW~b")
    reader = server.connect(username="reader", password="word").execute_command
    assert reader("BF.EXISTS", "a", "x") and reader("BF.MERGE", "b", "a", "MAXRATE", 0.1)
    for command in "BF.ADD a y", "BF.EXISTS c x", "BF.MERGE a b", "BF.MERGE b c":
        refused(reader, "permissions", *command.split())


def test_a_prefix_renames_the_commands(start):
    server = start("--appendonly", "yes", "--appendfsync", "always", arguments=["PREFIX", "SB"])
    assert server("SB.INSERT", "a", "WINDOW", 100, "ITEMS", "x") == [1]
    refused(server, "unknown command", "BF.ADD", "a", "x")
    server.kill(), server.start()
    assert server("SB.EXISTS", "a", "x")


def test_files_go_between_the_server_the_command_and_python(server, tmp_path):
    def command(*words, lines):
        return subprocess.check_output(["scalebloom", *words], input=lines, cwd=tmp_path)

    for kind in "text", "int32", "int64":
        command("create", "--sealed", "-e1e-9", "--key-type", kind, kind, lines=b"-1\n7\n")
        server("BF.LOAD", "list", (tmp_path / kind).read_bytes(), "REPLACE")
        assert server("BF.MEXISTS", "list", -1, 7, 8) == [1, 1, 0]
    refused(server, "integer", "BF.EXISTS", "list", "seven")
    refused(server, "sealed", "BF.ADD", "list", 8)
    refused(server, "item exists", "BF.LOAD", "list", (tmp_path / "text").read_bytes())
    server("BF.INSERT", "a", "ERROR", 1e-9, "IGNORECASE", "ITEMS", "Ann")
    (tmp_path / "a").write_bytes(server.file_of("a"))
    assert command("check", "a", lines=b"ANN\nBo\n") == b"ANN\n"
    assert "ann" in scalebloom.load(tmp_path / "a")
    with scalebloom.open(tmp_path / "w", rate=1e-9, window=10, unix_time=False) as events:
        events.update(["x"], times=[100])
    server("BF.LOAD", "w", (tmp_path / "w").read_bytes())
    assert server("BF.EXISTS", "w", "x") and server("BF.SETTIME", "w", 200)
    assert not server("BF.EXISTS", "w", "x")


def test_a_large_filter_is_dumped_and_loaded_while_it_is_written_to(start):
    server, other = start(), start()
    server("BF.INSERT", "a", "CAPACITY", 400 * 10**6, "ITEMS", *range(5000))
    size = 0
    for number, (cursor, data) in enumerate(server.chunks("a")):
        server("BF.MADD", "a", *(f"{number}-{i}" for i in range(1000)))
        if number:
            refused(other, "half loaded", "BF.EXISTS", "b", 1)
            refused(other, "order", "BF.LOADCHUNK", "b", cursor + 1, data)
            refused(server, "start again", "BF.SCANDUMP", "other", cursor | 1 << 41)
        other("BF.LOADCHUNK", "b", cursor, data)
        size += len(data)
    assert size > 512 << 20 and all(other("BF.MEXISTS", "b", *range(5000)))
    assert other("BF.CARD", "b") == 5000


def test_dumps_that_are_left_half_done_are_bounded(server):
    server("BF.RESERVE", "a", 0.01, 12 * 10**6)
    cursors = [server("BF.SCANDUMP", "a", 0)[0] for _ in range(64)]
    refused(server, "64 dumps", "BF.SCANDUMP", "a", 0)
    assert server("BF.SCANDUMP", "a", cursors[0])[1] and server("BF.SCANDUMP", "a", 0)[1]
    server("BF.SCANDUMP", "a", cursors[1])
    server("CONFIG", "SET", "maxmemory-policy", "allkeys-lru",
           "maxmemory", int(server.info("used_memory")) + 10**7)
    refused(server, "maxmemory", "BF.SCANDUMP", "a", 0)


KINDS = ["", "CAPACITY 5", "REMOVABLE", "WINDOW 9999", "WINDOW 9999 NORENEW", "TRIM TABLE"]
JUNK = ["", "0", "-1", "nan", "1e400", "9" * 20, "ITEMS", "ERROR", "WINDOW", "MAXRATE", "\0", "j"]
NAMES = ("RESERVE ADD MADD INSERT EXISTS MEXISTS INFO CARD SCANDUMP LOADCHUNK LOAD DEL MERGE UNITE "
         "SETTIME")


def random_commands(server, draw):
    model = {}
    for _ in range(4000):
        kind, choice = draw.randrange(len(KINDS)), draw.randrange(20)
        key, twin = (f"{kind}{name}" for name in draw.sample("ab", 2))
        items = [draw.randrange(3000) for _ in range(draw.choice([1, 1, 9, 600, 1100]))]
        held = model.get(key, Counter())
        if choice < 8:
            answers = server("BF.INSERT", key, "ERROR", 1e-12, *KINDS[kind].split(), "ITEMS",
                             *items)
            assert answers == [held.update([item]) or held[item] == 1 for item in items]
            model[key] = held
        elif choice < 12:
            assert server("BF.MEXISTS", key, *items) == [held[item] > 0 for item in items]
        elif choice < 14 and KINDS[kind] == "REMOVABLE":
            assert server("BF.DEL", key, *items) == [
                held[item] > 0 and not held.subtract([item]) for item in items]
        elif choice == 14 and twin in model:
            server("BF.MERGE", key, twin, "MAXRATE", 1e-9)
            model[key] = held + model.pop(twin)
            server("DEL", twin)
        elif choice == 15 and key in model:
            server("RESTORE", twin, 0, server("DUMP", key), "REPLACE")
            model[twin] = model.pop(key)
            server("DEL", key)
        elif choice == 16 and draw.random() < 0.3:
            assert server("DEL", key) == (model.pop(key, None) is not None)
        elif choice > 16:
            try:
                server("BF." + draw.choice(NAMES.split()), "j", *draw.choices(JUNK, k=choice - 17))
            except ResponseError:
                server("DEL", "j")


def test_random_commands_agree_with_a_model_and_leave_no_memory(server):
    server("CONFIG", "SET", "latency-tracking", "no", "slowlog-max-len", 0)
    used = []
    for seed in 1, 2:
        random_commands(server, random.Random(seed))
        server("FLUSHALL", "SYNC"), server.client.connection_pool.disconnect()
        used.append(int(server.info("used_memory")))
    assert used[1] - used[0] < 4096


def crc64(data):
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x95AC9329AC4BC9B5 if crc & 1 else 0)
    return crc.to_bytes(8, "little")


@pytest.mark.parametrize("kind", KINDS)
def test_mutated_payloads_and_chunks_are_errors(server, kind):
    server("CONFIG", "SET", "rdbcompression", "no")
    server("BF.INSERT", "a", *kind.split(), "ITEMS", *range(40))
    payload, file, draw = server("DUMP", "a")[:-8], server.file_of("a"), random.Random(kind)
    assert server("RESTORE", "b", 0, payload + crc64(payload))

    def mutated(data):
        at = draw.randrange(len(data) - 2)
        return data[:at] + draw.randbytes(draw.randrange(3)) + data[at + draw.choice([1, 1, 40]):]

    for _ in range(300):
        damaged, chunk = mutated(payload), mutated(file)
        for command in [("RESTORE", "c", 0, damaged + crc64(damaged)),
                        ("BF.LOADCHUNK", "c", len(chunk), chunk)]:
            try:
                server(*command)
            except ResponseError:
                continue
            assert all(server("BF.MEXISTS", "c", *range(40))) and server("DEL", "c")


def test_a_strangers_settings_cannot_pass_the_cap(server):
    made = scalebloom.Filter(n=1, growth=1e12)
    server("BF.LOAD", "a", made.to_bytes())
    assert "max-filter-size" in str(server("BF.MADD", "a", *range(99))[-1])
    server("BF.RESERVE", "b", 0.01, 10**6)
    payload = server("DUMP", "b")
    server("CONFIG", "SET", "scalebloom.max-filter-size", "1mb")
    refused(server, "Bad data", "RESTORE", "c", 0, payload)


def test_what_a_release_stored_still_opens(server):
    for path in (ROOT / "tests/released").glob("*.restore"):
        server("RESTORE", path.stem, 0, path.read_bytes())
        assert server("BF.MEXISTS", path.stem, "a", "b", "c") == [1, 1, 0]
    assert server("DBSIZE") == 2


def test_the_manuals_samples(server, tmp_path):
    cli = Path(PROGRAM).with_name(Path(PROGRAM).name.replace("server", "cli"))
    for page in "README", "doc/server.md":
        blocks = re.findall(r"```shell-session\n(.*?)```", (ROOT / page).read_text(), re.S)
        lines = "".join(blocks).splitlines(keepends=True)
        script = f"valkey-cli() {{ {cli} -s {server.folder}/socket \"$@\"; }}\n" + "".join(
            line[2:] for line in lines if line.startswith("$ "))
        printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
        assert blocks and printed == "".join(line for line in lines if not line.startswith("$ "))
        server("FLUSHALL")
