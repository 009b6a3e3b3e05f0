"""Another user of the server, in a process of its own, who notes its longest wait and memory."""

import http.client
import multiprocessing
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from .product import PATIENCE


@dataclass
class Seen:
    longest_wait: float = 0
    more_memory: int = 0


@contextmanager
def bystander(product):
    """It keeps asking for a small session, which takes the server's loop and its database."""
    path = f"/apps/{product.name}/users/user/sessions/{product.new_session()}"
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_keep_asking, args=(product.pid, product.port, path, theirs))
    process.start()
    seen = ours.recv()
    try:
        yield seen
    finally:
        ours.send("enough")
        vars(seen).update(vars(ours.recv()))
        process.join()


def _keep_asking(pid, port, path, pipe):
    server, seen = psutil.Process(pid), Seen()
    before = server.memory_info().rss

    def watch_memory():
        while True:
            seen.more_memory = max(seen.more_memory, server.memory_info().rss - before)
            time.sleep(0.005)

    threading.Thread(target=watch_memory, daemon=True).start()
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    pipe.send(seen)
    while not pipe.poll(0.02):
        began = time.perf_counter()
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.read() and response.status == 200
        seen.longest_wait = max(seen.longest_wait, time.perf_counter() - began)
    pipe.send(seen)
