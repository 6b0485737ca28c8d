"""Real servers with the module, each on its own Unix socket or on loopback.

$SERVER may name the program, and $SERVER_PRELOAD a sanitizer's library. $MODULE names the module.
"""

import os
import signal
import socket
import subprocess
import time

import pytest
import redis

PROGRAM = os.environ.get("SERVER", "redis-server")
MODULE = os.environ["MODULE"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def free_port(given=set()):
    """A port stays free until its server starts, so none is given twice."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return free_port() if port in given else given.add(port) or port


class Server:
    def __init__(self, folder, options, arguments, has_port):
        folder.mkdir()
        self.folder, self.port = folder, free_port() if has_port else 0
        self.words = [PROGRAM, "--port", self.port, "--bind", "127.0.0.1", "--unixsocket", "socket",
                      "--save", "", "--enable-debug-command", "yes", "--logfile", "log",
                      "--repl-diskless-sync-delay", 0, "--loadmodule", MODULE, *arguments, *options]
        self.client = self.connect()
        self.start()

    def connect(self, **options):
        client = redis.Redis(unix_socket_path=str(self.folder / "socket"), **options)
        client.response_callbacks.clear()
        if hasattr(client, "set_retry"):
            client.set_retry(redis.retry.Retry(redis.backoff.NoBackoff(), 0))
        return client

    def start(self):
        preload = {"LD_PRELOAD": os.environ.get("SERVER_PRELOAD", "")}
        self.process = subprocess.Popen(list(map(str, self.words)), cwd=self.folder,
                                        env={**os.environ, **preload})
        until(self.is_ready)

    def is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self("PING")
        except redis.ConnectionError:
            return False

    def kill(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        self.client.connection_pool.disconnect()

    def __call__(self, *words):
        return self.client.execute_command(*words)

    def info(self, name):
        lines = self("INFO", "all").decode().split()
        return dict(line.split(":", 1) for line in lines if ":" in line).get(name)

    def chunks(self, key):
        cursor, data = self("BF.SCANDUMP", key, 0)
        while cursor:
            yield cursor, data
            cursor, data = self("BF.SCANDUMP", key, cursor)

    def file_of(self, key):
        return b"".join(data for _, data in self.chunks(key))

    def follow(self, primary):
        self("REPLICAOF", "127.0.0.1", primary.port)
        self.catch_up(primary)

    def catch_up(self, primary):
        until(lambda: self.info("master_link_status") == "up"
              and primary("SET", "mark", 1) and primary("WAIT", 1, 100))


@pytest.fixture
def start(tmp_path_factory):
    started = []

    def start_one(*options, arguments=(), has_port=False):
        folder = tmp_path_factory.mktemp("s") / "s"
        started.append(Server(folder, options, arguments, has_port))
        return started[-1]

    yield start_one
    for server in started:
        server.kill()


@pytest.fixture
def server(start):
    return start()
