"""`python -m strict SEED SCALE` prints a loopback port, and serves it until its input closes."""

import json
import os
import socket
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from werkzeug.test import EnvironBuilder
from werkzeug.wrappers import Request

from . import wire
from .front import Front

FRONT = Front(int(sys.argv[1]), float(sys.argv[2]))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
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
        for name, value in reply.headers.items():
            if name.lower() not in ("content-length", "status"):
                self.send_header(name, value)
        self.send_header("Content-Length", reply.headers.get("Content-Length", "0") if self.command == "HEAD" else str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    def reply_to(self, body: bytes) -> wire.Reply | None:
        if self.path.startswith("/_strict/"):
            answer = FRONT.control(self.path.removeprefix("/_strict/"), json.loads(body))
            return wire.Reply(200, {}, json.dumps(answer, default=str).encode())
        builder = EnvironBuilder(self.path, f"http://{self.headers['Host']}", method=self.command, headers=dict(self.headers), data=body)
        return FRONT.answer(wire.parse(Request(builder.get_environ())))

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = serve  # noqa: N815


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_: object) -> None:
        """Clients are killed in mid-call on purpose."""


def main() -> None:
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_address[1], flush=True)
    sys.stdin.read()
    os._exit(0)


main()
