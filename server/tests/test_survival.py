"""Every kind of filter through restarts, replication, a failover and a slot's move."""

import threading
import time

import pytest
from conftest import free_port, until
from redis import ResponseError

KINDS = ["", "CAPACITY 50", "CAPACITY 90000 NONSCALING", "REMOVABLE", "WINDOW 9999",
         "WINDOW 9999 NORENEW", "IGNORECASE TRIM", "TABLE SHARDS 3 SEED 7", "CAPACITY 9 SHARDS 2"]


def write(server, round):
    items = range(round * 3000, round * 3000 + 3000)
    for kind in KINDS:
        server("BF.INSERT", "{k}" + kind, "ERROR", 1e-9, *kind.split(), "ITEMS", *items[1:])
        server("BF.ADD", "{k}" + kind, items[0])
    server("BF.MADD", "{k}REMOVABLE", *range(-9000, 0))
    server("BF.DEL", "{k}REMOVABLE", *range(-9000, 0))
    server("BF.MERGE", "{k}united", "{k}TABLE SHARDS 3 SEED 7", "MAXRATE", 1e-6)


def assert_holds(server, rounds):
    for kind in KINDS + ["united"]:
        answers = server("BF.MEXISTS", "{k}" + kind, *range(-5, rounds * 3000))
        assert answers == [0] * 5 + [1] * rounds * 3000


def add_brief(server):
    """Gives the time by which its item must be forgotten."""
    server("BF.INSERT", "{k}brief", "WINDOW", 1, "ITEMS", "x")
    return int(time.time()) + 3.05


def sleep_until(moment):
    time.sleep(max(0, moment - time.time()))


def assert_not_stretched(server):
    """A lookup sees the item expire, and changes nothing."""
    before = server("DEBUG", "DIGEST")
    assert server("BF.EXISTS", "{k}brief", "x") == server("BF.CARD", "{k}brief") == 0
    assert server("DEBUG", "DIGEST") == before


@pytest.mark.parametrize("options", [
    "", *(f"--appendonly yes --aof-use-rdb-preamble {word}" for word in ("yes", "no"))])
def test_a_kill_and_a_restart(start, options):
    server = start("--appendfsync", "always", *options.split())
    write(server, 0)
    file = server.file_of("{k}")
    server("BF.LOADCHUNK", "half", 1 << 41 | 100, file[:100])
    if options:
        server("BGREWRITEAOF")
        until(lambda: server.info("aof_rewrite_in_progress") == "0"
              and server.info("aof_rewrite_scheduled") == "0")
    expiry = add_brief(server)
    write(server, 1)
    if not options:
        server("SAVE")
    before = server("DEBUG", "DIGEST")
    server.kill(), sleep_until(expiry), server.start()
    assert server("DEBUG", "DIGEST") == before
    assert_holds(server, 2), assert_not_stretched(server)
    with pytest.raises(ResponseError, match="half loaded"):
        server("BF.ADD", "half", 1)
    server("BF.LOADCHUNK", "half", len(file), file[100:])
    assert server.file_of("half") == file


def test_full_and_partial_resyncs_and_a_failover(start):
    primary, replica = start("--repl-backlog-size", "9mb", has_port=True), start(has_port=True)
    write(primary, 0)
    replica.follow(primary)
    write(primary, 1)
    replica.catch_up(primary)
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST")

    replica("REPLICAOF", "127.0.0.1", free_port())
    expiry = add_brief(primary)
    write(primary, 2), sleep_until(expiry), write(primary, 3)
    replica.follow(primary)
    assert (primary.info("sync_full"), primary.info("sync_partial_ok")) == ("1", "1")
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST")
    assert_holds(replica, 4), assert_not_stretched(replica)

    replica("REPLICAOF", "NO", "ONE"), primary.follow(replica)
    write(replica, 4), primary.catch_up(replica)
    assert replica("DEBUG", "DIGEST") == primary("DEBUG", "DIGEST")
    assert_holds(primary, 5), assert_not_stretched(primary)


def test_a_slot_moves_while_a_client_writes(start):
    buses = [free_port() for _ in range(3)]
    nodes = [start("--cluster-enabled", "yes", "--cluster-port", bus, has_port=True)
             for bus in buses]
    for index, node in enumerate(nodes):
        node("CLUSTER", "ADDSLOTSRANGE", index * 5462, min(index * 5462 + 5461, 16383))
        node("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
    until(lambda: all(b"cluster_state:ok" in node("CLUSTER", "INFO") for node in nodes))

    def anywhere(*words):
        """Starts at the slot's old node, and goes where that sends it."""
        while True:
            for node, before in (nodes[source], "PING"), (nodes[target], "ASKING"):
                pipeline = node.client.pipeline(transaction=False).execute_command(before)
                result = pipeline.execute_command(*words).execute(raise_on_error=False)[-1]
                if not isinstance(result, Exception):
                    return result
                cause = repr(result).upper()
                assert any(word in cause for word in ("ASK", "MOVED", "TRYAGAIN")), result
                if "TRYAGAIN" in cause:
                    break

    slot = nodes[0]("CLUSTER", "KEYSLOT", "{k}")
    source, target = slot // 5462, (slot // 5462 + 1) % 3
    write(anywhere, 0)
    expiry = add_brief(anywhere)
    writer = threading.Thread(target=lambda: [write(anywhere, round) for round in range(1, 8)])
    writer.start()
    old, new = nodes[source], nodes[target]
    new("CLUSTER", "SETSLOT", slot, "IMPORTING", old("CLUSTER", "MYID"))
    old("CLUSTER", "SETSLOT", slot, "MIGRATING", new("CLUSTER", "MYID"))
    for key in old("CLUSTER", "GETKEYSINSLOT", slot, 100):
        time.sleep(0.02)
        old("MIGRATE", "127.0.0.1", new.port, key, 0, 9000)
    for node in new, old:
        node("CLUSTER", "SETSLOT", slot, "NODE", new("CLUSTER", "MYID"))
    writer.join(), sleep_until(expiry)
    assert_holds(new, 8), assert_not_stretched(new)
    with pytest.raises(ResponseError, match="slot"):
        new("BF.MERGE", "{k}united", "elsewhere")

    # Valkey 9 and Redis 8.4 also move a slot at once, as a snapshot and then a stream of commands.
    commands = b" ".join(old("CLUSTER", "HELP"))
    if b"MIGRATESLOTS" not in commands and b"MIGRATION" not in commands:
        return
    owner = new("CLUSTER", "MYID")
    until(lambda: all(owner in repr(span).encode() for node in nodes
                      for span in node("CLUSTER", "SLOTS") if span[0] <= slot <= span[1]))
    new("CONFIG", "SET", "rdb-key-save-delay", 50_000)
    if b"MIGRATESLOTS" in commands:
        new("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE", old("CLUSTER", "MYID"))
    else:
        old("CLUSTER", "MIGRATION", "IMPORT", slot, slot)
    expiry = add_brief(anywhere)
    for round in range(8, 12):
        write(anywhere, round)
    until(lambda: new("CLUSTER", "COUNTKEYSINSLOT", slot) == 0), sleep_until(expiry)
    assert_holds(old, 12), assert_not_stretched(old)
