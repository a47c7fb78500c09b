"""One user's job or clients take all that they can, and another's work goes on."""

import contextlib
import os
import resource
import secrets
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import FOREVER, PATIENCE, Api, outcome, require, wait_until
from lab_cgroups import own_cgroups

MEBIBYTE = 1 << 20

# It ends by itself at 200 sleeping processes, should no limit stop it.
BOUNDED_FORK_BOMB = """
import os, signal
count = 1
try:
    while count < 200:
        if os.fork() == 0:
            signal.pause()
        count += 1
except BlockingIOError:
    pass
print(count, "ready", flush=True)
signal.pause()
"""

# Beginnings of requests that are never finished.
STALLS = {
    "silent": b"",
    "in the head": b"GET /api/v1/status HTTP/1.1\r\nHost: dro",
    "in the body": (
        b"POST /api/v1/links/sessions HTTP/1.1\r\nHost: drover\r\nContent-Length: 1000\r\n\r\n{"
    ),
}


@pytest.fixture
def users(accounts):
    return lambda server: [server.used_by(account) for account in accounts]


@pytest.fixture
def room_for_200_processes(root, cleanup):
    """The words that run a command in such a cgroup. test_cgroups_v2.py has the case of v2."""
    own = own_cgroups().get("/sys/fs/cgroup/pids")
    if not own:
        pytest.skip("needs the pids controller of cgroups v1")
    require(os.access(own, os.W_OK), "the right to make cgroups")
    cgroup = own / f"test-{secrets.token_hex(4)}"
    cgroup.mkdir()

    def is_removed():
        with contextlib.suppress(OSError):
            cgroup.rmdir()
        return not cgroup.exists()

    cleanup.callback(wait_until, is_removed, f"the removal of {cgroup}")
    (cgroup / "pids.max").write_text("200")
    return ["sh", "-c", f'echo $$ > {cgroup}/cgroup.procs && exec "$@"', "-"]


def test_a_fork_bomb_gets_half_of_the_processes(room_for_200_processes, new_server, users):
    server = new_server().configure().start(wrapper=room_for_200_processes)
    culprit, other = users(server)
    bomb = culprit.submit([sys.executable, "-c", BOUNDED_FORK_BOMB]).wait_for_log()

    assert bomb.log() == "100 ready\n"
    assert other.submit("echo alive | cat").output() == "alive\n"
    bomb.post("stop")
    assert outcome(bomb.wait())[:2] == ("Stopped", "Cancelled")


def test_an_endless_log_stays_within_its_limit(start_server, users):
    server = start_server(limits={"logSize": "1Mi"})
    culprit, other = users(server)
    endless = culprit.submit("yes | head -c 5000000; touch past-the-limit; exec yes")
    wait_until((server.work / "past-the-limit").exists, "the log to pass its limit")

    assert other.submit("echo alive").output() == "alive\n"
    assert endless.get()["phase"] == "Running"
    endless.post("stop")
    assert outcome(endless.wait())[:2] == ("Stopped", "Cancelled")
    assert sum(log.stat().st_size for log in (server.home / "logs").glob("*/*")) < MEBIBYTE + 1000


def start_with_room_for(connections, new_server, **settings):
    limit = f"--nofile={64 + 8 * connections}"
    return new_server().configure(**settings).start(wrapper=["prlimit", limit])


@pytest.mark.parametrize("stall", STALLS)
def test_1000_stalled_clients_give_way_to_one_that_speaks(new_server, users, stall):
    server = start_with_room_for(500, new_server)
    other = users(server)[1]
    tcp = Api(server.url, server.token())
    with contextlib.ExitStack() as stack:
        usual = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, usual)
        for _ in range(1000):
            client = stack.enter_context(contextlib.closing(tcp.connect()))
            client.send(STALLS[stall])

        assert tcp.get("workloads")["workloads"] == []
        assert other.submit("echo alive").output() == "alive\n"

        # Room was made, and not waited for: the last to come has not run out of time.
        client.sock.setblocking(False)
        with pytest.raises(BlockingIOError):
            client.sock.recv(1)


def test_one_user_may_keep_half_of_the_connections_waiting(new_server, users):
    culprit, other = users(start_with_room_for(20, new_server))
    job = culprit.submit(FOREVER).wait_for_log()
    with contextlib.ExitStack() as stack:
        statuses = [
            stack.enter_context(
                culprit.api.stream("GET", f"{job.route}/logs", follow="true")
            ).status
            for _ in range(15)
        ]
        assert statuses == [200] * 10 + [429] * 5
        assert "has 10 requests open" in culprit.cli.refused("list")
        assert other.submit("echo alive").output() == "alive\n"
        job.post("stop")

    wait_until(lambda: culprit.api.request("GET", "workloads").status == 200, "the share's return")


def test_a_flood_of_requests_and_jobs_leaves_another_user_their_turn(start_server, users):
    server = start_server(cpus=1)
    culprit, other = users(server)
    # Passing for an account is not for threads, so the flood has a token.
    flooder = Api(server.url, culprit.token())
    spec = {"command": "sleep 0.2", "workDir": str(server.work)}
    accepted, done = [], threading.Event()

    def flood():
        while not done.is_set():
            accepted.append(flooder.post("workloads", spec)["id"])
            flooder.get("workloads", search="sleep", sortBy="name", limit=10)

    with ThreadPoolExecutor(16) as pool:
        floods = [pool.submit(flood) for _ in range(16)]
        try:
            wait_until(lambda: len(accepted) >= 200, "a backlog")
            last_before = max(accepted)
            assert other.submit("echo alive").output() == "alive\n"
            assert server.api.get(f"workloads/{last_before}")["phase"] == "Pending"
        finally:
            done.set()
    for each in floods:
        each.result(PATIENCE)
    assert len(server.list()) == len(accepted) + 1
