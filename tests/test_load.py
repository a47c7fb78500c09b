"""Many clients, many workloads and few descriptors."""

import threading
from concurrent.futures import ThreadPoolExecutor

from harness import FOREVER, PATIENCE


def test_no_client_sees_an_error_while_2000_workloads_are_stopped(start_server):
    server = start_server(cpus=8)
    watched = server.submit(FOREVER).wait_for_log()
    with ThreadPoolExecutor(8) as pool:
        doomed = list(pool.map(server.submit, [FOREVER] * 2000))
    all_are_busy = threading.Barrier(33, timeout=PATIENCE)
    done = threading.Event()

    def one_round():
        job = server.submit("true")
        assert len(server.list(limit=50, sortBy="name", search="sleep")) == 50
        assert watched.log(tail=1) == "ready\n"
        return job

    def client():
        submitted = [one_round()]
        all_are_busy.wait()
        while not done.is_set() and len(submitted) < 40:
            submitted.append(one_round())
        return submitted

    with ThreadPoolExecutor(32) as clients, ThreadPoolExecutor(8) as stoppers:
        results = [clients.submit(client) for _ in range(32)]
        try:
            all_are_busy.wait()
            list(stoppers.map(lambda first: server.cli("stop", *doomed[first::8]), range(8)))
        finally:
            done.set()
        submitted = [job for result in results for job in result.result()]
    watched.post("stop")
    server.wait_until_idle()

    assert len(server.list(filterBy="phase==Stopped")) == 2001
    assert len(server.list(filterBy="phase==Completed")) == len(submitted)
    assert "locked" not in server.output.read_text()


def test_an_array_of_5000_adds_up_under_a_limit_of_512_descriptors(new_server):
    server = new_server().configure(cpus=5000).start(wrapper=["prlimit", "--nofile=512"])
    job = server.submit(["sh", "-c", "echo $DROVER_ARRAY_INDEX >> ran"], array="1-5000")

    with server.cli.following("wait", job) as (watcher, _):
        runs = job.wait(patience=3 * PATIENCE)["runs"]
        assert watcher.wait(PATIENCE) == (1 if runs["failed"] else 0)

    ran = server.lines_of("ran")
    assert runs["completed"] + runs["failed"] == runs["total"] == 5000
    assert len(ran) == len(set(ran)) == runs["completed"]
    assert server.holds_nothing()
    assert server.submit("echo alive").output() == "alive\n"


def test_launches_that_all_fail_are_all_counted(server):
    job = server.submit(["no-such-program"], array="1-500")

    assert job.wait()["runs"]["failed"] == 500
    assert server.holds_nothing()


def test_the_server_recovers_when_clients_have_used_up_its_descriptors(new_server):
    server = new_server().configure().start(wrapper=["prlimit", "--nofile=256"])
    running = server.submit(FOREVER).wait_for_log()
    idle = [server.api.connect() for _ in range(300)]
    for connection in idle:
        connection.close()

    assert server.submit("echo alive").output() == "alive\n"
    assert running.get()["phase"] == "Running"
