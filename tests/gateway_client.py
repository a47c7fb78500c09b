"""Visits a workload's connection, always on loopback, whatever host its URL names."""

import contextlib
import http.client
import random
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from harness import PATIENCE, Api

APPLICATION = "exec python3 web_application.py"


def submit_application(server, command=APPLICATION, **spec):
    server.write("web_application.py", Path(__file__).with_name("web_application.py").read_text())
    return server.submit(command, **{"connections": [{"name": "web"}], **spec})


def waits_without_limit(server):
    """The threads that wait for a client and an application with no time-out, which is how a test
    can know that a silence of any length survives."""
    # poll(three descriptors, -1), or ppoll(three descriptors, NULL).
    endless = (["0x3", "0xffffffff"], ["0x3", "0xffffffffffffffff"], ["0x3", "0x0"])
    found = set()
    for task in Path(f"/proc/{server.process.pid}/task").iterdir():
        with contextlib.suppress(OSError):
            if (task / "syscall").read_text().split()[2:4] in endless:
                found.add(task.name)
    return found


def url_of(job, index=0):
    return job.get()["connections"][index]["url"]


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def free_ports(count):
    """The first of that many, below those that the kernel hands out."""
    while True:
        first = random.randrange(12_000, 20_000)
        if not any(is_listening(f"http://here:{first + each}") for each in range(count)):
            return first


class Visitor(Api):
    def __init__(self, url, token=None, authority=None):
        super().__init__(url, token)
        self.parts, self.authority = urlsplit(url), authority
        self.origin = f"{self.parts.scheme}://{self.parts.netloc}"

    def dial(self):
        stream = socket.create_connection(("127.0.0.1", self.parts.port), PATIENCE)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # As http.client would.
        if not self.authority:
            return stream
        context = ssl.create_default_context(cafile=self.authority.root)
        return context.wrap_socket(stream, server_hostname=self.parts.hostname)

    def connect(self):
        connection = http.client.HTTPConnection(self.parts.netloc)
        connection.sock = self.dial()
        return connection

    def status(self, method="GET", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.request(method, "/", headers=headers).status

    def follow(self):
        """Opens its URL as a link, and keeps the cookie."""
        reply = self.request("GET", f"{self.parts.path}?{self.parts.query}")
        if cookie := reply.headers["Set-Cookie"]:
            self.headers["Cookie"] = cookie.partition(";")[0]
        return reply

    @contextlib.contextmanager
    def raw(self, line, *headers, body=b""):
        """Sends a request as it is given. Gives the socket, and a file that reads from it."""
        own = [f"{name}: {value}" for name, value in self.headers.items()]
        lines = [f"{line} HTTP/1.1", f"Host: {self.parts.netloc}", *own, *headers, "", ""]
        with self.dial() as stream, stream.makefile("rb") as reader:
            stream.sendall("\r\n".join(lines).encode() + body)
            yield stream, reader

    @contextlib.contextmanager
    def upgraded(self, *headers):
        upgrade = ["Connection: Upgrade", "Upgrade: echo", *headers]
        with self.raw("GET /upgrade", *upgrade, body=b"early\n") as (stream, reader):
            assert read_head(reader).startswith("HTTP/1.1 101")
            assert (reader.readline(), reader.readline()) == (b"hello\n", b"early\n")
            yield stream, reader


def read_head(reader):
    lines = []
    while line := reader.readline().strip():
        lines.append(line.decode())
    return "\n".join(lines)


def signed_in(cli, job, *name, authority=None):
    browser = Visitor(cli("connect", job, *name).strip(), authority=authority)
    assert browser.follow().status == 303
    return browser
