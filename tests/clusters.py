"""A Dask cluster on loopback whose members are processes, each in a folder of its own, and a slow link to it."""

import json
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from runs import wait_for

_QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_DASK = (sys.executable, "-m", "dask")


class Cluster:
    def __init__(self, stack):
        self._stack = stack
        options = ("--port", "0", "--scheduler-file", "address.json")
        self.scheduler = self.start("scheduler", *_DASK, "scheduler", *options, *_QUIET)
        file = Path("scheduler/address.json")
        wait_for(lambda: file.exists() and file.read_text().endswith("\n}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, folder, *command):
        """A process that ends with the cluster."""
        Path(folder).mkdir(exist_ok=True)
        process = self._stack.enter_context(subprocess.Popen(command, cwd=folder))
        self._stack.callback(process.kill)
        return process

    def add_worker(self, name):
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", ".")
        return self.start(name, *_DASK, "worker", self.address, *options, *_QUIET)


def runs_below(process):
    """The processes that a sweep has started below `process`."""
    with suppress(psutil.NoSuchProcess):
        return [child for child in process.children() if "c4train.sweeps.workers" in child.cmdline()]
    return []


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def slow_link(address, seconds):
    """An address that leads to `address`, by a link on which a packed run takes `seconds` to come back."""

    def carry(source, sink, delay):
        with suppress(OSError):
            while data := source.recv(2**24):
                if b"PK\x05\x06" in data:  # the end of a zip file
                    time.sleep(delay)
                    delay = 0
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Link(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as far:
                threading.Thread(target=carry, args=(self.request, far, 0), daemon=True).start()
                carry(far, self.request, seconds)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Link) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"tcp://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
