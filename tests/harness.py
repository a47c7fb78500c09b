"""Drives the real binary: a server in a temporary home, its CLI, its API and its workloads."""

import contextlib
import copy
import http.client
import json
import os
import pwd
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

# How long to wait before calling something stuck. A test that passes never waits this long.
PATIENCE = 60

ENDED = ("Completed", "Failed", "Stopped")
FOREVER = "echo ready; exec sleep 1000"
UNTIL_RELEASED = 'echo ready; until [ -e "release-$DROVER_ID" ]; do sleep 0.05; done'


def wait_until(condition, what, patience=PATIENCE):
    """Returns the first true value of `condition()`. `what` may be a function, for late detail."""
    deadline = time.monotonic() + patience
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def require(present, what):
    """A missing component skips the test on a user's machine, and fails it in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()


def run_time(attempt):
    exact = seconds(attempt["finishedAt"]) - seconds(attempt["startedAt"])
    return Decimal(f"{exact:.3f}")


def outcome(report):
    return report["phase"], report["reason"], report["exitCode"]


def process_status(pid):
    """The fields of /proc/PID/status; none if the process has gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_alive(pid):
    return process_status(pid).get("State", "X")[0] not in "XZ"


def processes_using(directory):
    """The processes that have `directory` in their environment, or a place beneath it open."""

    def uses(process):
        traces = []
        with contextlib.suppress(OSError):
            traces.append(os.fsdecode((process / "environ").read_bytes()))
            for link in [process / "cwd", *(process / "fd").iterdir()]:
                with contextlib.suppress(OSError):
                    traces.append(os.readlink(link))
        return any(str(directory) in trace for trace in traces)

    found = [int(process.name) for process in Path("/proc").glob("[0-9]*") if uses(process)]
    return [pid for pid in found if pid != os.getpid() and is_alive(pid)]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body.decode())

    @property
    def error(self):
        assert self.status >= 400, self.body
        return self.json["error"]

    @property
    def refusal(self):
        return self.status, self.error["code"]


@contextlib.contextmanager
def passing_for(account):
    """A Unix socket that is connected meanwhile has that account as its peer."""
    if not account:
        yield
        return
    os.seteuid(pwd.getpwnam(account).pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


def becoming(account):
    """The words before a command that root runs as that account."""
    entry = pwd.getpwnam(account)
    return ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"]


class Api:
    """The HTTP API, at the path of a Unix socket or at a URL."""

    def __init__(self, address, token=None, account=None):
        self.address, self.account = address, account
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def connect(self):
        if not isinstance(self.address, Path):
            return http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE)
        connection = http.client.HTTPConnection("drover")
        connection.sock = socket.socket(socket.AF_UNIX)
        try:
            with passing_for(self.account):
                connection.sock.connect(str(self.address))
        except OSError:
            connection.close()
            raise
        connection.sock.settimeout(PATIENCE)
        return connection

    @contextlib.contextmanager
    def stream(self, method, route, body=None, headers=None, **query):
        """A route is under /api/v1 unless it begins with a slash. A dict is sent as JSON."""
        target = route if route.startswith("/") else f"/api/v1/{route}"
        if query:
            target += "?" + urlencode(query, doseq=True)
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, target, body, {**self.headers, **(headers or {})})
            yield connection.getresponse()

    def request(self, method, route, body=None, headers=None, **query):
        with self.stream(method, route, body, headers, **query) as response:
            return Reply(response.status, response.headers, response.read())

    def succeed(self, method, route, body=None, **query):
        reply = self.request(method, route, body, **query)
        assert reply.status < 300, f"{method} {route}: {reply.status} {reply.body}"
        return reply

    def get(self, route, **query):
        return self.succeed("GET", route, **query).json

    def post(self, route, body=None, **query):
        return self.succeed("POST", route, body, **query).json


class Cli:
    """The `drover` command, as one account uses it from one directory."""

    def __init__(self, binary, directory, env, account=None, prefix=()):
        self.binary, self.directory, self.env = binary, directory, env
        self.account, self.prefix = account, list(prefix)

    def popen_options(self, arguments, env=None, wrapper=()):
        # Entering a mount namespace leaves the current directory, hence env --chdir.
        prefix = [*self.prefix, "env", f"--chdir={self.directory}"] if self.prefix else []
        if self.prefix and self.account:
            prefix += becoming(self.account)
        options = {
            "args": [str(word) for word in [*prefix, *wrapper, self.binary, *arguments]],
            "cwd": self.directory,
            "env": {**self.env, **(env or {})},
        }
        if self.account and not self.prefix:
            entry = pwd.getpwnam(self.account)
            options |= {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}
        return options

    def attempt(self, *arguments, env=None, stdin="", text=True):
        """Runs a command to its end, whatever its status."""
        return subprocess.run(
            **self.popen_options(arguments, env),
            input=stdin if text else stdin.encode(),
            capture_output=True,
            text=text,
            timeout=PATIENCE,
        )

    def __call__(self, *arguments, **options):
        """The output of a command that must succeed."""
        result = self.attempt(*arguments, **options)
        assert result.returncode == 0, f"drover {arguments}: {result.stderr}"
        return result.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def refused(self, *arguments, status=1, **options):
        """The error of a command that must fail."""
        result = self.attempt(*arguments, **options)
        assert result.returncode == status, f"drover {arguments}: {result}"
        return result.stderr

    def spawn(self, *arguments, env=None, wrapper=(), **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **streams}
        return subprocess.Popen(**self.popen_options(arguments, env, wrapper), **streams)

    @contextlib.contextmanager
    def following(self, *arguments):
        """Runs a command in the background. Gives it, and a function that reads its output."""
        path = self.directory.parent / f"followed-{time.monotonic_ns()}"
        with path.open("wb") as output, self.spawn(*arguments, stdout=output) as process:
            try:
                yield process, path.read_text
            finally:
                process.kill()


class Workload:
    def __init__(self, server, identifier):
        self.server, self.id = server, identifier
        self.route = f"workloads/{identifier}"

    def __str__(self):
        return str(self.id)

    def run(self, index):
        return Workload(self.server, f"{self.id}_{index}")

    def get(self, part="", **query):
        return self.server.api.get(f"{self.route}/{part}".rstrip("/"), **query)

    def post(self, verb, body=None):
        return self.server.api.post(f"{self.route}/{verb}", body)

    def log(self, **query):
        return self.log_bytes(**query).decode()

    def log_bytes(self, **query):
        return self.server.api.succeed("GET", f"{self.route}/logs", **query).body

    def phases(self):
        return [event["phase"] for event in self.get("history")["history"]]

    def wait_for(self, phase, **fields):
        """The report, once it shows this phase and these fields."""
        wanted = {"phase": phase, **fields}

        def reached():
            report = self.get()
            return report if wanted.items() <= report.items() else None

        return wait_until(reached, lambda: f"{wanted} in {self.get()}")

    def wait_for_log(self, text="ready"):
        def read():
            return self.server.api.request("GET", f"{self.route}/logs")

        wait_until(
            lambda: (reply := read()).status == 200 and text.encode() in reply.body,
            lambda: f"{text!r} in the log {read().body[-500:]} of {self.get()}",
        )
        return self

    def wait(self, patience=PATIENCE):
        """The report, once the workload has ended."""

        def ended():
            report = self.get("wait", timeout="5s")
            return report if report["phase"] in ENDED else None

        return wait_until(ended, lambda: f"the end of {self.get()}", patience)

    def output(self):
        """The log of a workload that must complete."""
        report = self.wait()
        assert report["phase"] == "Completed", f"{outcome(report)} {report['message']} {self.log()}"
        return self.log()

    def charges(self):
        """The attempt and the amount of each of its charges in the ledger."""
        statement = self.server.api.get(f"projects/{self.get()['project']}/credit/statement")
        return [
            (entry["attempt"], Decimal(entry["amount"]))
            for entry in statement["entries"]
            if entry["kind"] == "charge" and entry["workload"] == self.id
        ]

    def wait_until_deleted(self):
        return wait_until(lambda: self.get()["deletedAt"], lambda: f"the removal of {self.get()}")

    def release(self):
        """Lets the command UNTIL_RELEASED end."""
        (self.server.work / f"release-{self.id}").touch()


class Server:
    """A server with a home of its own, and `work`, a directory from which to submit.

    Its pool has 16 CPUs unless told otherwise, so that tests do not depend on the machine's size.
    `prefix` is a command that runs another one in the server's namespaces.
    """

    def __init__(self, binary, directory, *, home=None, account=None, prefix=(), env=None):
        self.directory = directory
        self.home = home or directory / "home"
        self.work = directory / "work"
        self.output = directory / "server.out"
        self.process = None
        self.work.mkdir(parents=True)
        self.work.chmod(0o777)
        if not home:
            self.home.mkdir()
            if account:
                entry = pwd.getpwnam(account)
                os.chown(self.home, entry.pw_uid, entry.pw_gid)
        env = {
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(self.work),
            "DROVER_HOME": str(self.home),
            **(env or {}),
        }
        self.cli = Cli(binary, self.work, env, account, prefix)
        self.see_home_at(self.home)

    def see_home_at(self, path):
        """For a home that this process reaches by another path than the server does."""
        self.visible_home = path
        self.config = path / "config.yaml"
        self.api = Api(path / "drover.sock")

    def configure(self, *, cpus=16, gpus=0, memory="64Gi", **settings):
        pool = {"name": "default", "engine": "local", "cpus": cpus, "gpus": gpus, "memory": memory}
        self.write_config(json.dumps({"listen": "127.0.0.1:0", "pools": [pool], **settings}))
        return self

    def write_config(self, text):
        draft = self.config.with_suffix(".new")
        draft.write_text(text)
        draft.replace(self.config)

    def launch(self, *arguments, wrapper=()):
        with self.output.open("ab") as output:
            self.process = self.cli.spawn(
                "server",
                *arguments,
                wrapper=wrapper,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        # Reaps it at once, as a shell or an init system would.
        threading.Thread(target=self.process.wait, daemon=True).start()

    def start(self, *arguments, wrapper=()):
        self.launch(*arguments, wrapper=wrapper)
        wait_until(lambda: self.answers() or self.process.returncode is not None, "the server")
        assert self.process.returncode is None, self.output.read_text()
        return self

    def answers(self):
        try:
            return self.api.request("GET", "status").status == 200
        except (OSError, http.client.HTTPException):
            return False

    def kill(self, number=signal.SIGKILL):
        process, self.process = self.process, None
        assert process.returncode is None, f"the server had already exited: {process.returncode}"
        process.send_signal(number)
        return process.wait(PATIENCE)

    def stop(self):
        assert self.kill(signal.SIGTERM) == 0

    def close(self):
        """Stops every workload and then the server, which must not have crashed."""
        crash = self.process.returncode if self.process else None
        if self.answers():
            self.stop_everything()
            pid = self.api.get("status")["pid"]
            self.api.request("POST", "shutdown")
            wait_until(lambda: not is_alive(pid), "the server to exit")
        assert not crash, f"the server exited with {crash}"

    def stop_everything(self):
        """Also what appears meanwhile: a job that is found in Slurm, or that another submits."""
        told = set()

        def is_idle():
            live = {report["id"] for report in self.live()}
            for identifier in sorted(live - told, reverse=True):
                self.api.request("POST", f"workloads/{identifier}/stop")
            told.update(live)
            return not live

        wait_until(is_idle, lambda: f"the end of {self.live(limit=3)}")

    def cli_as(self, account):
        return Cli(self.cli.binary, self.work, self.cli.env, account)

    def used_by(self, account):
        """A view for requests only, whose `cli`, `api` and workloads act as that account."""
        view = copy.copy(self)
        view.cli, view.api = self.cli_as(account), Api(self.api.address, account=account)
        return view

    def remote_cli(self, token=None):
        """A client that knows only the server's address and a token."""
        env = {**self.cli.env, "DROVER_URL": self.url, "DROVER_TOKEN": token or self.token()}
        del env["DROVER_HOME"]
        env["HOME"] = str(self.directory / "remote-home")  # A home is never uploaded.
        return Cli(self.cli.binary, self.work, env)

    @property
    def url(self):
        return self.api.get("status")["url"]

    def token(self, **request):
        return self.api.post("tokens", request)["token"]

    def submit(self, command, **spec):
        """Submits over the API, to run in `work`; with `workDir=""`, in a directory of its own."""
        spec = {"command": command, "workDir": str(self.work), **spec}
        return Workload(self, self.api.post("workloads", spec)["id"])

    def submit_for_a_shell(self, **env):
        """One that runs, with a home of its own: the real one's `.bashrc` may do anything."""
        return self.submit(FOREVER, env={"HOME": str(self.work), **env}).wait_for_log()

    def submit_by_cli(self, *arguments, cli=None, **options):
        return Workload(self, int((cli or self.cli)("submit", *arguments, **options)))

    def write(self, name, content):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def lines_of(self, name):
        path = self.work / name
        return path.read_text().splitlines() if path.exists() else []

    def list(self, **query):
        return self.api.get("workloads", **{"limit": 10_000, **query})["workloads"]

    def live(self, **query):
        return self.list(filterBy=[f"phase!={phase}" for phase in ENDED], **query)

    def node(self):
        return self.api.get("pools")["pools"][0]["nodes"][0]

    def enforces(self, limit):
        return any(each["limit"] == limit and each["enforced"] for each in self.node()["limits"])

    def wait_until_idle(self):
        wait_until(lambda: not self.live(limit=1), lambda: f"the end of {self.live(limit=3)}")

    def holds_nothing(self):
        allocated = self.node()["allocated"]
        return allocated["cpus"] == allocated["gpus"] == 0


class ClusterServer(Server):
    """One whose first pool has a cluster's nodes."""

    def start(self, *arguments, wait=True, **options):
        """Returns when the server knows the nodes, unless told not to wait for that."""
        super().start(*arguments, **options)
        if wait:
            wait_until(self.nodes, lambda: f"the nodes in {self.api.get('pools')}")
        return self

    def nodes(self):
        return self.api.get("pools")["pools"][0]["nodes"]

    def cli_as(self, account):
        return Cli(self.cli.binary, self.work, self.cli.env, account, self.cli.prefix)

    def remote_cli(self, token=None):
        cli = super().remote_cli(token)
        cli.prefix = self.cli.prefix
        return cli


class MountNamespace:
    """A private set of mounts, which vanish with the last process that uses them."""

    def __init__(self):
        self.daemons = []
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--propagation=private", "sh", "-c", "echo made; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        require(self.holder.stdout.readline(), "the right to make a mount namespace")
        self.prefix = ["nsenter", f"--mount=/proc/{self.holder.pid}/ns/mnt"]

    def run(self, *command):
        subprocess.run([*self.prefix, *command], check=True)

    def outside(self, path):
        """The path by which this process reaches what the namespace has at `path`."""
        return Path(f"/proc/{self.holder.pid}/root{path}")

    def bindfs(self, source, target):
        target.mkdir()
        self.daemons.append(subprocess.Popen([*self.prefix, "bindfs", "-f", source, target]))
        mounts = Path(f"/proc/{self.holder.pid}/mounts")
        wait_until(lambda: f" {target} " in mounts.read_text(), f"bindfs at {target}")

    def close(self):
        for daemon in self.daemons:
            daemon.kill()
            daemon.wait()
        self.holder.communicate()
