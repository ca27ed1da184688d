"""`python -m strict` reads lines of `SEED SCALE`. For each it starts an empty cloud, and prints its loopback port.

moto takes seconds to load, so it is loaded once and each cloud is a fork. All end when the input closes.
"""

import gc
import json
import os
import signal
import socket
import sys
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from werkzeug.test import EnvironBuilder
from werkzeug.wrappers import Request

from . import google, wire
from .access import signed_on
from .account import Account
from .cloud import Cloud
from .front import Front
from .google.functions import SIGNED
from .google.storage import SESSIONS
from .inventory import inventory
from .tls import private_context


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    front: Front

    def read_body(self) -> bytes:
        length, rate = int(self.headers.get("Content-Length", 0)), self.front.link_rate
        if not rate:
            return self.rfile.read(length)
        body = bytearray()
        while chunk := self.rfile.read(min(length - len(body), rate // 10)):
            body += chunk
            time.sleep(len(chunk) / rate)
        return bytes(body)

    def serve(self) -> None:
        body = self.read_body()
        try:
            reply = self.reply_to(body)
        except Exception:
            traceback.print_exc()
            reply = wire.Reply(418, {}, traceback.format_exc().encode())
        if reply is None:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        self.send_response_only(reply.status)
        self.send_header("Date", self.date_time_string())
        for name, value in reply.headers.items():
            if name.lower() not in ("content-length", "status", "date"):
                self.send_header(name, value)
        self.send_header(
            "Content-Length",
            reply.headers.get("Content-Length", "0") if self.command == "HEAD" else str(len(reply.body)),
        )
        self.end_headers()
        self.wfile.write(reply.body)

    def reply_to(self, body: bytes) -> wire.Reply | None:
        if self.path == "/_strict/quit":
            os._exit(0)
        if self.path == "/_strict/tls":
            return wire.Reply(200, {}, json.dumps(serve_tls()).encode())
        if self.path.startswith("/federation/credentials"):
            return signed_on(self.headers["x-amz-sso_bearer_token"])
        if self.path.startswith("/_code/"):
            return wire.Reply(200, {}, self.front.code.archives[self.path.removeprefix("/_code/")])
        if self.path.startswith(google.PREFIX):
            return self.reply_as_google(self.path.removeprefix(google.PREFIX), body)
        if self.path.startswith("/_strict/"):
            answer = self.front.control(self.path.removeprefix("/_strict/"), json.loads(body))
            return wire.Reply(200, {}, json.dumps(answer, default=str).encode())
        builder = EnvironBuilder(
            self.path, f"http://{self.headers['Host']}", method=self.command, headers=self.headers.items(), data=body
        )
        environ = builder.get_environ() | wire.stated_length(self.headers.keys(), body)
        return self.front.answer(wire.parse(Request(environ)))

    def reply_as_google(self, target: str, body: bytes) -> wire.Reply | None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        assert "authorization" not in headers, "credentials were sent to a custom endpoint"
        if target.startswith(SESSIONS):
            with self.front.turn:
                return self.front.google.storage.receive(target, body, headers["content-range"])
        if target.startswith(SIGNED):
            with self.front.turn:
                return self.front.google.functions.signed(self.command, target, body, headers)
        origin = f"http://{headers['host']}{google.PREFIX}"
        return self.front.answer(google.parse(self.command, target, body, headers.get("content-type", ""), origin))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = serve  # noqa: N815


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_: object) -> None:
        """Clients are killed in mid-call on purpose."""


def serve_tls() -> tuple[str, str]:
    server, (context, authority) = Server(("127.0.0.1", 0), Handler), private_context()
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"https://127.0.0.1:{server.server_address[1]}", authority


def main() -> None:
    real_account = os.environ.get("MUDECK_CONTRACT_ACCOUNT")
    cloud = Account(real_account) if real_account else Cloud()
    if not real_account:
        list(inventory(cloud, "us-east-1"))
        cloud.ask(
            "ssm",
            "us-east-1",
            "GetParameter",
            Name="/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64",
        )
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    lifeline, held = os.pipe()
    for line in sys.stdin:
        seed, scale = line.split()
        server = Server(("127.0.0.1", 0), Handler)
        if os.fork() == 0:
            os.close(held)
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            cloud.scale = float(scale)
            Handler.front = Front(cloud, int(seed))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            os.read(lifeline, 1)
            os._exit(0)
        print(server.server_address[1], flush=True)
        server.socket.close()


main()
