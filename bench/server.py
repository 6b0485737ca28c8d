#!/usr/bin/env python3
"""Times modules in one kind of server, in ns of the server's CPU a key.

Usage: server.py SERVER-PROGRAM MODULE.so... [--longest]
"""

import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

ROUNDS, BATCH, SINGLES, ABSENT = 3, 1000, 1_000_000, 10**9


def command(*words: object) -> bytes:
    texts = [str(word).encode() for word in words]
    return b"*%d\r\n" % len(texts) + b"".join(b"$%d\r\n%s\r\n" % (len(t), t) for t in texts)


def items(first: int, count: int, name: bytes, each: int) -> bytes:
    head = b"*%d\r\n$%d\r\n%s\r\n$1\r\nk\r\n" % (each + 2, len(name), name)
    body = b"$14\r\nkey-%010d\r\n" * each
    return b"".join(head + body % tuple(range(at, at + each))
                    for at in range(first, first + count, each))


class Server:
    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        while self.socket.connect_ex(path):
            time.sleep(0.01)

    def send(self, commands: bytes) -> bytes:
        """Gives the end of the replies."""
        sender = threading.Thread(target=self.socket.sendall,
                                  args=[commands + command("ECHO", "the end")])
        sender.start()
        tail = b""
        while not tail.endswith(b"the end\r\n"):
            tail = tail[-20_000:] + self.socket.recv(1 << 20)
        sender.join()
        return tail

    def figure(self, name: str, section: str) -> float:
        text = self.send(command("INFO", section)).decode()
        return float(text.split(f"\n{name}:")[1].split()[0])

    def cost(self, commands: bytes, keys: int) -> float:
        def used() -> float:
            return self.figure("used_cpu_user", "cpu") + self.figure("used_cpu_sys", "cpu")
        before = used()
        self.send(commands)
        return (used() - before) * 1e9 / keys

    def memory_of(self, commands: bytes) -> float:
        """Gives what deleting their keys frees, which leaves the client's buffers out."""
        self.send(commands)
        before = self.figure("used_memory", "memory")
        self.send(command("FLUSHALL", "SYNC"))
        return before - self.figure("used_memory", "memory")


@contextmanager
def serving(program: str, module: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [program, "--port", "0", "--unixsocket", "socket", "--save", "", "--loadmodule", module,
             "--slowlog-log-slower-than", "500", "--slowlog-max-len", "1"], cwd=folder,
            stdout=subprocess.DEVNULL) as process:
        try:
            yield Server(f"{folder}/socket")
        finally:
            process.kill()


def race(program: str, modules: list[str], keys: int, is_told: bool) -> None:
    work = [(items(0, keys, b"BF.MADD", BATCH), keys),
            (items(ABSENT, SINGLES, b"BF.MEXISTS", BATCH), SINGLES),
            (items(ABSENT, SINGLES, b"BF.EXISTS", 1), SINGLES)]
    singles = items(keys, SINGLES // 10, b"BF.ADD", 1)
    best = {module: [float("inf")] * 5 for module in modules}
    for module in random.sample(modules * ROUNDS, len(modules) * ROUNDS):
        with serving(program, module) as server:
            reserve = command("BF.RESERVE", "k", 0.01, keys) if is_told else b""
            server.send(reserve)
            figures = [server.cost(*job) for job in work]
            size = server.memory_of(b"") / keys
            server.send(reserve + work[0][0])
            figures += [server.cost(singles, SINGLES // 10), size]
        best[module] = [min(pair) for pair in zip(best[module], figures)]
    for module in modules:
        print(keys, "told" if is_told else "grown", *(f"{figure:.1f}" for figure in best[module]),
              module, sep="\t", flush=True)


def main() -> None:
    program, *modules = (word for word in sys.argv[1:] if word != "--longest")
    for module in modules * ("--longest" in sys.argv):
        for reserve in b"", command("BF.RESERVE", "k", 0.01, 1000):
            with serving(program, module) as server:
                server.send(reserve + command("CONFIG", "SET", "latency-monitor-threshold", 1))
                for first in range(0, 10**8, 10**6):
                    server.send(items(first, 10**6, b"BF.MADD", BATCH))
                words = server.send(command("LATENCY", "LATEST")).split()
                longest = max(int(words[at + 3][1:]) for at, word in enumerate(words)
                              if word.endswith(b"command"))
                print("longest ms", "reserved" if reserve else "default", longest, module)
    if "--longest" in sys.argv:
        return
    print("keys", "size", "MADD", "MEXISTS", "EXISTS", "ADD", "bytes a key", sep="\t")
    for keys, is_told in (10**6, False), (10**7, False), (10**7, True):
        race(program, modules, keys, is_told)
    tiny = b"".join(command("BF.MADD", key, *range(20)) for key in range(100_000))
    for module in modules:
        with serving(program, module) as server:
            print("bytes a tiny filter", round(server.memory_of(tiny) / 100_000), module, sep="\t")


if __name__ == "__main__":
    main()
