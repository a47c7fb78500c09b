"""A replica whose page of metrics is a file, which a test writes. See model_servers.py.

Its arguments are a directory and the page's path. A file that begins with "!" names a fault.
"""

import contextlib
import gzip
import http.server
import os
import sys
import time
from pathlib import Path

DIRECTORY, PAGE_PATH = Path(sys.argv[1]), sys.argv[2]
REPLICA = os.environ["DROVER_REPLICA"]


def note(name, line):
    with (DIRECTORY / f"{name}-{REPLICA}").open("a") as file:
        print(line, file=file)


def page():
    own = DIRECTORY / f"page-{REPLICA}"
    return (own if own.exists() else DIRECTORY / "page").read_bytes()


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        content = page()
        by_drover = self.headers["User-Agent"] == "drover"
        note("requests" if by_drover else "others", self.path)
        with contextlib.suppress(ConnectionError):
            if self.path != PAGE_PATH:
                self.reply(404 if self.path.endswith("metrics") else 200)
            elif content.startswith(b"!"):
                getattr(self, content[1:].decode())(content)
            else:
                self.reply(200, content, Content_Type="text/plain; version=0.0.4")

    def hang(self, fault):
        while page() == fault:
            time.sleep(0.05)

    def drip(self, fault):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while page() == fault:
            self.wfile.write(b"#\n")
            time.sleep(0.05)

    def endless(self, fault):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while page() == fault:
            self.wfile.write(b"vllm:num_requests_running 1\n" * 10_000)

    def huge(self, _):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n")

    def cut(self, _):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nvllm:prompt_tokens_total 1")

    def redirect(self, _):
        self.reply(302, Location="/elsewhere")

    def compress(self, _):
        self.reply(200, gzip.compress(b"vllm:num_requests_running 1\n"), Content_Encoding="gzip")

    def babble(self, _):
        self.wfile.write(bytes(range(256)))

    def fail(self, _):
        self.reply(500)


server = http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
note("ports", server.server_port)
print("ready", flush=True)
server.serve_forever()
