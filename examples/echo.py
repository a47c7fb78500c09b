"""Stands in for a model server: it listens on $PORT, and repeats what is posted to it."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Echo(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        """Drover asks for /health before it sends a replica any request."""
        self.reply(b"ready\n")

    def do_POST(self) -> None:
        heard = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply(b"Version %s heard: %s\n" % (os.environ["VERSION"].encode(), heard))

    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Echo).serve_forever()
