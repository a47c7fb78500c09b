"""The real JupyterLab, TensorBoard and code-server, and a client of each through the gateway."""

import contextlib
import json
import os
import uuid
from pathlib import Path

from harness import PATIENCE, Api, processes_using, require, wait_until

TOOLS = (Path(__file__).resolve().parent.parent / "build/workspace-tools").resolve()


def tools_path():
    require((TOOLS / "bin/jupyter-lab").exists(), "the tools that ./dev test --all installs")
    return f"{TOOLS}/bin:/usr/bin:/bin"


def start_tool(server, software, *flags):
    """Submits it as a user does who has it on their PATH."""
    return server.submit_by_cli("--software", software, *flags, env={"PATH": tools_path()})


def tcp_ports_of(job):
    """Those on which any process of the workload listens."""
    mark = f"JOB_UUID={job.get()['uuid']}".encode()
    ports, processes = set(), 0
    for pid in processes_using(job.server.directory):
        process = Path(f"/proc/{pid}")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if mark not in (process / "environ").read_bytes():
                continue
            processes += 1
            files = set()
            for link in (process / "fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    files.add(os.readlink(link))
            for table in (process / "net").glob("tcp*"):
                for row in map(str.split, table.read_text().splitlines()[1:]):
                    if row[3] == "0A" and f"socket:[{row[9]}]" in files:
                        ports.add(int(row[1].rpartition(":")[2], 16))
    assert processes
    return ports


class Application:
    """A workload's first connection, used as its own page uses it: with an Origin and cookies."""

    def __init__(self, job, prefix=""):
        self.job, self.prefix = job, prefix
        url = job.get()["connections"][0]["url"]
        self.origin = "/".join(url.split("/")[:3])
        self.api = Api(self.origin, job.server.token())
        self.api.headers["Origin"] = self.origin

    def request(self, method, path, body=None, **query):
        return self.api.request(method, self.prefix + path, body, **query)

    def succeed(self, method, path, body=None, **query):
        return self.api.succeed(method, self.prefix + path, body, **query)

    def wait_for_page(self, path, **query):
        def page():
            report = self.job.get()
            assert report["phase"] != "Failed", f"{report['message']} {self.job.log()}"
            reply = self.request("GET", path, **query)
            return reply if reply.status == 200 else None

        def trouble():
            return f"{path}: {self.request('GET', path, **query).body[:300]} {self.job.log()}"

        return wait_until(page, trouble, 2 * PATIENCE)

    def websocket(self, path):
        try:
            import websocket
        except ImportError:
            require(False, "python3-websocket")
        headers = {name: text for name, text in self.api.headers.items() if name != "Origin"}
        url = self.origin.replace("http", "ws", 1) + self.prefix + path
        options = {"header": headers, "origin": self.origin, "timeout": PATIENCE}
        return contextlib.closing(websocket.create_connection(url, **options))


class Jupyter(Application):
    def open(self):
        self.page = self.wait_for_page("/lab")
        cookies = [each.partition(";")[0] for each in self.page.headers.get_all("Set-Cookie")]
        token = next(each for each in cookies if each.startswith("_xsrf=")).partition("=")[2]
        self.api.headers |= {"Cookie": "; ".join(cookies), "X-XSRFToken": token}
        return self

    def start_kernel(self):
        return self.succeed("POST", "/api/kernels", {}).json["id"]

    def channels(self, kernel):
        return self.websocket(f"/api/kernels/{kernel}/channels?session_id={uuid.uuid4()}")

    def run(self, code):
        """In a kernel of its own."""
        with self.channels(self.start_kernel()) as channels:
            return run_cell(channels, code)

    def check_restart(self):
        kernel = self.start_kernel()
        with self.channels(kernel) as channels:
            assert run_cell(channels, "x = 6 * 7; print(x)") == "42\n"
        self.succeed("POST", f"/api/kernels/{kernel}/restart", {})
        with self.channels(kernel) as channels:
            assert run_cell(channels, "print('x' in dir())") == "False\n"


def run_cell(channels, code):
    """What the code prints, or the name of its exception."""
    header = {"msg_id": str(uuid.uuid4()), "msg_type": "execute_request", "version": "5.3"}
    header |= {"session": "test", "username": ""}
    message = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    channels.send(json.dumps({**message, "content": {"code": code, "silent": False}}))
    output = ""
    while True:
        reply = json.loads(channels.recv())
        if reply["parent_header"].get("msg_id") != header["msg_id"]:
            continue
        content = reply["content"]
        if reply["channel"] == "iopub":
            output += content.get("text", content.get("ename", ""))
        if content.get("execution_state") == "idle":
            return output
