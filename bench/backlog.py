"""A long queue: how fast it fills, what memory it takes, and how long squeue takes over it."""

import contextlib
import json
import re
import selectors
import socket
import time
from collections.abc import Iterator

from figures import SLURM, Figure, Goal
from peers import ENVIRONMENT, Lab, Shell, compiled
from processes import resident_megabytes
from server import Server, wait_until
from starts import median_of

CLIENTS = 16

# 3 kB with NUMBER, which differs from job to job so that no two can be stored as one.
JOB_ENVIRONMENT = {**ENVIRONMENT, **{f"SETTING_{n:02}": f"/opt/{n:02}/" * 11 for n in range(29)}}


def submit_many(server: Server, count: int) -> float:
    """Seconds until all are acknowledged. Each client waits for its reply before it sends again.
    They are one thread with no HTTP library, since they share the CPUs with the server."""
    origin = {"directory": "/", "env": {**JOB_ENVIRONMENT, "NUMBER": "%d"}}
    body = json.dumps({"name": "waiting", "command": ["true"], "origin": origin}).encode()
    head = b"POST /api/v1/workloads HTTP/1.1\r\nHost: drover\r\nContent-Length: %d\r\n\r\n"
    length = re.compile(rb"content-length: (\d+).*?\r\n\r\n", re.IGNORECASE | re.DOTALL)
    numbers = iter(range(count))

    with contextlib.ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        replies: dict[socket.socket, bytes] = {}

        def send_next(client: socket.socket) -> None:
            if (number := next(numbers, None)) is None:
                selector.unregister(client)
                return
            replies[client], content = b"", body % number
            client.sendall(head % len(content) + content)

        clients = [stack.enter_context(server.new_socket()) for _ in range(CLIENTS)]
        began = time.monotonic()
        for client in clients:
            selector.register(client, selectors.EVENT_READ, client)
            send_next(client)
        while selector.get_map():
            for key, _ in selector.select():
                if not (piece := key.data.recv(65536)):
                    raise SystemExit("the server closed a connection")
                reply = replies[key.data] = replies[key.data] + piece
                if (found := length.search(reply)) and len(reply) >= found.end() + int(found[1]):
                    if not reply.startswith(b"HTTP/1.1 201"):
                        raise SystemExit(f"a submission was refused: {reply.decode()}")
                    send_next(key.data)
    return time.monotonic() - began


@contextlib.contextmanager
def occupied(server: Server) -> Iterator[None]:
    """One job holds the whole node, so that the others wait as they would in a real queue."""
    spec = {"command": "exec sleep 86400", "resources": {"exclusive": True}}
    holder = server.request("POST", "workloads", spec)["id"]
    try:
        wait_until(lambda: server.request("GET", f"workloads/{holder}")["startedAt"], "a start")
        yield
    finally:
        # Or the others would start in its place.
        (node,) = json.loads(server.cli("node", "list", "--json"))["nodes"]
        server.cli("node", "drain", node["name"])
        server.cli("stop", str(holder))
        server.connect()
        server.request("GET", f"workloads/{holder}/wait")


def squeue_milliseconds(shell: Shell, pending: int, repeats: int) -> float:
    took = median_of(repeats, lambda: shell.seconds("squeue >listed") * 1000)
    if (listed := (shell.directory / "listed").read_text().count(" PD ")) != pending:
        raise SystemExit(f"squeue listed {listed} of {pending} pending jobs")
    return took


def backlog(lab: Lab, pending: int, repeats: int) -> list[Figure]:
    with lab.drover() as (server, shell), occupied(server):
        pid = server.request("GET", "status")["pid"]
        rate = pending / submit_many(server, pending)
        memory = resident_megabytes(pid)
        listing = squeue_milliseconds(shell, pending, repeats)
        memory_after = resident_megabytes(pid)

    size = f"{pending:,} pending, each with its own 3 kB environment"
    name = f"Submissions over the API, {CLIENTS} clients"
    figures = [
        Figure(name, size, "a second", rate, Goal(5000, at_least=True)),
        Figure("Server memory", size, "MB", memory, Goal(0.5, of=SLURM)),
        Figure("squeue", size, "ms", listing, Goal(1, of=SLURM)),
        Figure("Server memory after squeue", size, "MB", memory_after),
    ]
    if SLURM in lab.peers:
        with lab.slurm() as slurm:
            shell = slurm.shell
            program = compiled("slurm_submit.c", shell.directory, "-lslurm")
            shell.run("sbatch --nodes=2 --exclusive --wrap='sleep 86400'")
            wait_until(lambda: shell.run("squeue --noheader --states=RUNNING"), "a start")
            submitter = Shell(shell.directory, JOB_ENVIRONMENT, shell.prefix)
            values = [
                pending / float(submitter.run(f"{program} {pending} {CLIENTS}")),
                resident_megabytes(slurm.controller),
                squeue_milliseconds(shell, pending, repeats),
                resident_megabytes(slurm.controller),
            ]
        for figure, value in zip(figures, values, strict=True):
            figure.peers[SLURM] = value
    return figures
