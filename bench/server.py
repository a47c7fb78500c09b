"""The server that the benchmarks measure."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


class Server:
    """A running server, reached by its CLI and by one kept-alive connection to its socket."""

    def __init__(self, binary: Path, directory: Path) -> None:
        self.binary = binary
        self.directory = directory
        self.env = {**os.environ, "DROVER_HOME": str(directory / "home")}
        self.env.pop("DROVER_URL", None)
        self.connection = http.client.HTTPConnection("drover")

    def new_socket(self) -> socket.socket:
        client = socket.socket(socket.AF_UNIX)
        # A socket's address is short, and the home's path may not be.
        home = os.open(self.directory / "home", os.O_PATH)
        try:
            client.connect(f"/proc/self/fd/{home}/drover.sock")
        finally:
            os.close(home)
        return client

    def connect(self) -> None:
        """Also anew, since the server closes a connection that has long been idle."""
        self.connection.close()
        self.connection.sock = self.new_socket()

    def cli(self, *arguments: str) -> str:
        command = [str(self.binary), *arguments]
        return subprocess.check_output(command, cwd=self.directory, env=self.env, text=True)

    def request(self, method: str, route: str, body: object = None) -> Any:
        self.connection.request(
            method, f"/api/v1/{route}", None if body is None else json.dumps(body).encode()
        )
        response = self.connection.getresponse()
        reply = response.read()
        if response.status >= 300:
            raise SystemExit(f"{method} {route}: {reply.decode()}")
        return json.loads(reply)

    def wait(self, workload: int) -> Any:
        report = self.request("GET", f"workloads/{workload}/wait?timeout=10m")
        if report["phase"] != "Completed":
            raise SystemExit(f"workload {workload} is {report['phase']}: {report['message']}")
        return report


@contextlib.contextmanager
def running_server(binary: Path, directory: Path, cpus: int, **more: object) -> Iterator[Server]:
    home = directory / "home"
    home.mkdir()
    pool = {"name": "default", "engine": "local", "cpus": cpus, **more}
    (home / "config.yaml").write_text(json.dumps({"listen": "127.0.0.1:0", "pools": [pool]}))
    server = Server(binary, directory)
    server.cli("up")
    try:
        server.connect()
        yield server
    finally:
        server.connection.close()
        server.cli("down")


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"gave up waiting for {what}")
        time.sleep(0.1)
