"""A replica for tests. Each reply begins with a line that says which replica gave it.

POST /hold sends that line and then waits for its body, one byte: so the client decides when it
ends, on any engine. The byte k ends the replica instead. GET /never is not answered. With
$MODEL, all is answered with 503 until that file is there.
"""

import contextlib
import json
import os
import signal
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMES = {"replica": "DROVER_REPLICA", "attempt": "DROVER_ATTEMPT", "version": "VERSION"}
IDENTITY = {key: int(os.environ.get(name, 1)) for key, name in NAMES.items()}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def do_GET(self):
        if self.path == "/never":
            self.rfile.read(1)
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        said = {"body": body.decode(), "authorization": self.headers["Authorization"]}
        reply = json.dumps({**IDENTITY, **said}).encode()
        is_loading = not os.path.exists(os.environ.get("MODEL", "/"))
        if is_loading:
            print("loading", flush=True)
        self.send_response(503 if is_loading else 500 if self.path == "/fail" else 200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def do_POST(self):
        if self.path != "/hold":
            return self.do_GET()
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.send_chunk(json.dumps(IDENTITY).encode() + b"\n")
        if self.rfile.read(1) == b"k":
            die()
        self.send_chunk(b"done")
        return self.send_chunk(b"")


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        # The base class looks its own name up, which is slow where there is no DNS.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)


def die(*_):
    """The port closes first, so that no request comes in after one has been cut."""
    with contextlib.suppress(OSError):
        server.socket.shutdown(socket.SHUT_RDWR)
    os._exit(9)


server = Server(("127.0.0.1", int(os.environ["PORT"])), Handler)
signal.signal(signal.SIGTERM, die)
server.serve_forever()
