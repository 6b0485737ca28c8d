"""A real web server's workers share a filter, and some of them are killed."""

import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import scalebloom

APP = """
import os, signal, scalebloom
seen = scalebloom.open("f", rate=1e-12, shared=True)

def app(request, respond):
    with seen.transaction():
        is_new = seen.add(request["PATH_INFO"])
        if request["QUERY_STRING"]:
            os.kill(os.getpid(), signal.SIGKILL)
    respond("200 OK", [])
    return [b"new" if is_new else b"old"]
"""


def is_listening():
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex("socket") == 0


def ask(url):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("socket")
        client.sendall(f"GET {url} HTTP/1.0\r\n\r\n".encode())
        return client.makefile("rb").read()[-3:]


@pytest.mark.parametrize("options", [[], ["--preload"]])
def test_gunicorns_workers_share_a_filter(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.py").write_text(APP)
    urls = [f"/{number}" for number in range(500)]
    with subprocess.Popen([sys.executable, "-m", "gunicorn", "-w3", "-bunix:socket", *options,
                           "app:app"]) as server:
        try:
            while not is_listening() and server.poll() is None:
                time.sleep(0.02)
            assert ask("/7?die") == b""
            with ThreadPoolExecutor(6) as pool:
                answers = list(pool.map(ask, urls[:250] + ["/400?die"] + urls + urls[250:]))
        finally:
            server.send_signal(signal.SIGTERM)
    assert (answers.count(b"new"), answers.count(b"old")) == (500, 500)
    assert all(scalebloom.load("f").contains_many(urls))
