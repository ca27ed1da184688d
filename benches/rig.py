"""moto behind a delay, and a stopwatch that also counts calls and memory."""

import http.client
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from terminal import PROJECT, environment

DELAY = 0.1


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    moto = 0
    calls: list[float] = []

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.calls.append(time.monotonic())
        time.sleep(DELAY)
        connection = http.client.HTTPConnection("127.0.0.1", self.moto)
        connection.request(self.command, self.path, body, dict(self.headers))
        reply = connection.getresponse()
        content = reply.read()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "connection":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_DELETE = do_POST  # noqa: N815


class Server(ThreadingHTTPServer):
    request_queue_size = 512


@dataclass
class Figures:
    seconds: float
    calls: int
    mebibytes: float
    moto_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.calls:5} calls {self.mebibytes:5.0f} MiB {self.moto_seconds:5.1f} s of moto's CPU"


def memory_of(home: str) -> float:
    """Of every process that was started with this home, detached ones too."""
    pages = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"HOME={home}\0".encode() in (process / "environ").read_bytes():
                pages += int((process / "statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


class Rig:
    def __init__(self, home: str, endpoint: str, moto: int) -> None:
        self.home, self.endpoint, self.moto = home, endpoint, moto
        self.variables = environment(home, endpoint) | {"CHECKPOINT_DISABLE": "1"}

    def moto_seconds(self) -> float:
        return sum(map(int, Path(f"/proc/{self.moto}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    def run(self, *command: str) -> Figures:
        peak, is_over = [0.0], threading.Event()

        def sample() -> None:
            while not is_over.wait(0.2):
                peak.append(memory_of(self.home))

        threading.Thread(target=sample).start()
        calls, busy, began = len(Relay.calls), self.moto_seconds(), time.perf_counter()
        done = subprocess.run(command, cwd=self.home, env=self.variables, capture_output=True, text=True)
        seconds = time.perf_counter() - began
        is_over.set()
        assert done.returncode == 0, done.stdout + done.stderr
        return Figures(seconds, len(Relay.calls) - calls, max(peak), self.moto_seconds() - busy)


@contextmanager
def rig(home: str) -> Iterator[Rig]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        Relay.moto = probe.getsockname()[1]
    command = [str(Path(sys.executable).with_name("moto_server")), "-H", "127.0.0.1", "-p", str(Relay.moto)]
    # As in the sandbox, since a cleanup's sweep makes calls that moto lacks.
    with_gaps = os.environ | {"PYTHONPATH": str(PROJECT / "src/app/sandbox")}
    with (
        subprocess.Popen(command, env=with_gaps, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as moto,
        Server(("127.0.0.1", 0), Relay) as relay,
    ):
        try:
            while socket.socket().connect_ex(("127.0.0.1", Relay.moto)):
                time.sleep(0.1)
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            yield Rig(home, f"http://127.0.0.1:{relay.server_address[1]}", moto.pid)
        finally:
            moto.kill()


def basket(each: int) -> str:
    """This many log groups, topics and tables."""
    names = [f"name: n{number:04}" for number in range(each)]
    table = "billing_mode: on_demand, attributes: [{name: id, type: S}]"
    lists = {"logs": names, "notifiers": names, "nosqldbs": [f"{name}, {table}" for name in names]}
    return "appname: bench\n" + "".join(
        f"{key}:\n" + "".join(f"- {{{item}}}\n" for item in items) for key, items in lists.items()
    )
