"""What the gateway's tests run as a workload. It serves on each of its DROVER_PORT_ variables."""

import hashlib
import http.server
import json
import os
import threading
import uuid

RELEASED = threading.Event()
SEEN = []


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    identity = None

    def log_message(self, *arguments):
        pass

    def pieces(self):
        if self.headers["Transfer-Encoding"]:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        left = int(self.headers["Content-Length"] or 0)
        while left and (piece := self.rfile.read1(min(left, 65536))):
            left -= len(piece)
            yield piece

    def begin(self, status, *headers):
        lines = [f"HTTP/1.1 {status} Fine", *headers, "", ""]
        self.wfile.write("\r\n".join(lines).encode())

    def reply(self, body, *headers, status=200):
        self.begin(status, f"Content-Length: {len(body)}", *headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, piece):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def serve(self):
        SEEN.append(self.path)
        self.identity = self.identity or uuid.uuid4().hex
        name = self.path.strip("/").partition("?")[0]
        getattr(self, f"at_{name}", self.describe)()

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def describe(self):
        digest = hashlib.sha256()
        for piece in self.pieces():
            digest.update(piece)
        facts = {"path": self.path, "digest": digest.hexdigest(), "connection": self.identity}
        facts["headers"] = {name.lower(): value for name, value in self.headers.items()}
        self.reply(json.dumps({**facts, "seen": SEEN}).encode())

    def at_stream(self):
        self.begin(200, "Transfer-Encoding: chunked")
        self.chunk(b"first\n")
        RELEASED.wait()
        self.chunk(b"last\n")
        self.chunk(b"")

    def at_release(self):
        RELEASED.set()
        self.begin(204)

    def at_silence(self):
        print("listening to silence", flush=True)
        self.rfile.read(1)
        print("the client has gone", flush=True)

    def at_echo(self):
        self.begin(200, "Transfer-Encoding: chunked")
        for piece in self.pieces():
            self.chunk(piece)
        self.chunk(b"")

    def at_upgrade(self):
        self.wfile.write(b"HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\nhello\n")
        while piece := self.rfile.read1(65536):
            self.wfile.write(piece)
        self.wfile.write(b"bye\n")
        self.close_connection = True

    def at_unchanged(self):
        self.begin(103, "Link: </style.css>")
        self.begin(304, "Content-Length: 10")

    def at_unframed(self):
        self.wfile.write(b"HTTP/1.0 200 Fine\r\n\r\nuntil the end")
        self.close_connection = True

    def at_torn(self):
        self.begin(200, "Transfer-Encoding: chunked")
        self.chunk(b"a part")
        self.close_connection = True

    def at_garbage(self):
        self.wfile.write(b"SSH-2.0-Other\r\n\r\n")
        self.close_connection = True

    def at_refuse(self):
        self.reply(b"too much", "Connection: close", status=413)
        self.close_connection = True

    def at_cookies(self):
        own = "Set-Cookie: drover-app-other=planted"
        self.reply(b"", "Set-Cookie: a=1", own, "Set-Cookie: b=2", "Connection: Hop", "Hop: 1")


if __name__ == "__main__":
    for variable, port in os.environ.items():
        if variable.startswith("DROVER_PORT_"):
            server = http.server.ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
            threading.Thread(target=server.serve_forever).start()
    print("ready", flush=True)
