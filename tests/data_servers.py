"""Real servers for data sources, on loopback: `git http-backend`, and SeaweedFS for S3."""

import base64
import contextlib
import http.client
import http.server
import json
import os
import secrets
import socket
import subprocess
import threading
from pathlib import Path
from urllib.parse import quote

from harness import PATIENCE, require, wait_until

WEED = Path(__file__).resolve().parent.parent / "build/s3/bin/weed"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


class WebServer(http.server.ThreadingHTTPServer):
    """A context manager. `answer(request)` gives a status, headers and a body."""

    def __init__(self, answer, address="127.0.0.1"):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = answer(self)
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    for name, value in {"Content-Length": len(body), **headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        super().__init__((address, 0), Handler)
        self.url = f"http://{address}:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class GitServer(WebServer):
    """/code.git wants `token`, and /open/code.git does not. Each has the file `version`, which
    says "one" at the tag v1, "two" on main, and "three" on the branch next.

    Packs are held back while `gate` is clear. `clones` counts those that were asked for.
    """

    def __init__(self, directory, address="127.0.0.1"):
        super().__init__(self.answer, address)
        self.directory, self.token = directory, f"t/{secrets.token_hex(12)}@:% +"
        self.gate, self.clones = threading.Event(), 0
        self.gate.set()
        (directory / "code.git").mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.first = self.commit("one")
        self.git("tag", "v1")
        self.commit("two")
        self.git("checkout", "-b", "next")
        self.commit("three")
        self.git("checkout", "main")

    def git(self, *words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", "-C", self.directory / "code.git", *identity, *words]
        env = {"PATH": os.environ["PATH"]}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    def commit(self, version):
        (self.directory / "code.git/version").write_text(f"{version}\n")
        self.git("add", "version")
        self.git("commit", "--message", version)
        return self.git("rev-parse", "HEAD").strip()

    def answer(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        path, _, query = request.path.partition("?")
        login = "Basic " + base64.b64encode(f"oauth2:{self.token}".encode()).decode()
        if not path.startswith("/open/") and request.headers["Authorization"] != login:
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        if b"want " in body:
            self.clones += 1
            self.gate.wait(PATIENCE)
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.directory),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path.removeprefix("/open"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, content = reply.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content


class S3Server:
    """A context manager. Its keys read every bucket; without them, only `public` can be read."""

    def __init__(self, directory, address="127.0.0.1"):
        require(WEED.exists(), "SeaweedFS, which ./dev test --all installs")
        self.directory, self.address = directory, address
        self.access_key, self.secret_key = secrets.token_hex(10), f"{secrets.token_hex(16)}/+"

    def __enter__(self):
        keys = {"accessKey": self.access_key, "secretKey": self.secret_key}
        identities = [
            {"name": "lab", "credentials": [keys], "actions": ["Read", "List"]},
            {"name": "anonymous", "actions": ["Read:public", "List:public"]},
        ]
        (self.directory / "s3.json").write_text(json.dumps({"identities": identities}))
        parts = ("master", "volume", "filer", "s3")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.url = f"http://{self.address}:{self.ports['s3.port']}"
        options = {
            **self.ports,
            "ip": self.address,
            "ip.bind": self.address,
            "dir": self.directory,
            "master.peers": "none",
            "master.telemetry": "false",
            "volume.minFreeSpace": "1MiB",
            "filer.saveToFilerLimit": 1 << 20,
            "filer.localSocket": self.directory / "filer.sock",
            "s3.localSocket": self.directory / "s3.sock",
            "s3.config": self.directory / "s3.json",
            "s3.port.iceberg": 0,
        }
        with (self.directory / "log").open("w") as log:
            self.process = subprocess.Popen(
                [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())],
                cwd=self.directory,
                env={"HOME": str(self.directory), "TMPDIR": str(self.directory)},
                stdout=log,
                stderr=log,
            )
        with contextlib.ExitStack() as undo:
            undo.push(self)
            wait_until(self.answers, lambda: (self.directory / "log").read_text()[-3000:])
            undo.pop_all()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for port in self.ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def answers(self):
        with contextlib.suppress(OSError):
            socket.create_connection((self.address, self.ports["s3.port"])).close()
            return True

    def put(self, bucket, objects):
        filer = http.client.HTTPConnection(self.address, self.ports["filer.port"], timeout=PATIENCE)
        with contextlib.closing(filer):
            for key, content in objects.items():
                filer.request("PUT", quote(f"/buckets/{bucket}/{key}"), content.encode())
                reply = filer.getresponse()
                text = reply.read()
                assert reply.status == 201, text
