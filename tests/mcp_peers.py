"""Clients of the MCP server: the official ones, and bare ones that can break the protocol.

An official client runs in a relay of mcp_clients/, which speaks JSON, one value to a line. It first
gives the `version`, `server` and `tools` that it found. Then it answers each `name` and `arguments`
with the tool's result, or with the `code` of a protocol error.
"""

import contextlib
import json
import queue
import shutil
import subprocess
import threading
from pathlib import Path

from harness import PATIENCE, Api, require

RELAYS = Path(__file__).resolve().parent / "mcp_clients"
BUILD = RELAYS.parent.parent / "build"

NEWEST = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
META = {VERSION_KEY: NEWEST, "io.modelcontextprotocol/clientCapabilities": {}}
LARGEST_REPLY = 32 * 1024


def request(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


class Tools:
    """What any client can do, given its `result(name, arguments)`."""

    def __call__(self, tool, **arguments):
        """The reply of a call that must succeed."""
        result = self.result(tool, arguments)
        assert result.get("isError") is False, result
        (content,) = result["content"]
        assert len(content["text"].encode()) <= LARGEST_REPLY
        assert json.loads(content["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def error(self, tool, **arguments):
        """The error of a call that must fail."""
        result = self.result(tool, arguments)
        assert result.get("isError") is True, result
        error = result["structuredContent"]["error"]
        assert error["message"] in result["content"][0]["text"]
        return error

    def fault(self, tool, **arguments):
        """The argument that an error names, both as its field and in its text."""
        error = self.error(tool, **arguments)
        assert error["message"].startswith(f"{error['field']}: "), error
        return error["field"]

    def pages(self, tool, **arguments):
        replies = [self(tool, **arguments)]
        while (offset := replies[-1]["nextOffset"]) is not None:
            replies.append(self(tool, **{**arguments, "offset": offset}))
            assert replies[-1]["nextOffset"] != offset
        return replies


class Lines:
    """A process that reads and writes JSON, one value to a line."""

    def __init__(self, **options):
        self.process = subprocess.Popen(**options, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.received = queue.SimpleQueue()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.received.put(line)
        self.received.put(b"")

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.received.get(timeout=PATIENCE)
        assert line, f"{self.process.args} has ended"
        return json.loads(line)

    def ask(self, message):
        self.send(message)
        return self.receive()

    def finish(self):
        """Ends its input, and gives what it still had to say."""
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0
        return [json.loads(line) for line in iter(self.received.get, b"")]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        self.process.kill()
        self.process.wait()
        self.reader.join(PATIENCE)


class Official(Lines, Tools):
    """`library` is sdk or client, from npm, or python. `mode` is how `client` finds the version."""

    def __init__(self, server, library, transport, mode=None):
        settings = {"library": library, "mode": mode, "installed": str(BUILD / "mcp-clients")}
        if transport == "http":
            settings |= {"url": f"{server.url}/mcp", "headers": Api("", server.token()).headers}
        else:
            command = {"command": str(server.cli.binary), "args": ["mcp"], "env": server.cli.env}
            settings["stdio"] = command
        if library == "python":
            relay = [BUILD / "mcp-python/bin/python", RELAYS / "relay.py"]
            require(relay[0].exists(), "MCP's Python client")
        else:
            relay = [shutil.which("node"), RELAYS / "relay.mjs"]
            require(relay[0] and (BUILD / "mcp-clients/installed").exists(), "MCP's npm clients")
        super().__init__(args=[*relay, json.dumps(settings)], env={"PATH": "/usr/bin:/bin"})

    def result(self, name, arguments):
        return self.ask({"name": name, "arguments": arguments})


class Stdio(Lines, Tools):
    def __init__(self, cli, **env):
        super().__init__(**cli.popen_options(["mcp"], env))

    def result(self, name, arguments):
        return self.ask(request("tools/call", name=name, arguments=arguments, _meta=META))["result"]


class Http(Tools):
    def __init__(self, server, token=None):
        self.api = Api(server.url, token or server.token())

    def post(self, message, headers=None):
        """Sends only the headers that the older generation needs, and those that are given."""
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.api.request("POST", "/mcp", message, headers)

    def post_stateless(self, method, changed_headers=None, **params):
        """A header that is changed to None is left out."""
        headers = {
            "MCP-Protocol-Version": NEWEST,
            "Mcp-Method": method,
            "Mcp-Name": params.get("name"),
            **(changed_headers or {}),
        }
        given = {name: value for name, value in headers.items() if value is not None}
        return self.post(request(method, **{"_meta": META, **params}), given)

    def result(self, name, arguments):
        reply = self.post_stateless("tools/call", name=name, arguments=arguments)
        assert reply.status == 200, reply.body
        return reply.json["result"]
