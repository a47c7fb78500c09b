"""What a runner measures of its pod's CPU time, memory and network, and how it is told."""

import contextlib
import socket
import subprocess

import pytest

from daemon_runtime import DaemonRuntime
from harness import FOREVER, UNTIL_RELEASED, is_alive, require, wait_until
from metrics_client import wait_for_values
from metrics_work import BURNER, about, bytes_in, check_burner, wait_for_sample

OFTEN = {"interval": "200ms"}
MB = 1_000_000

# Its CPU time is all that of children who are gone in a moment, and nobody samples its peak.
BRIEF = f"""
import os, resource
def spent(who):
    return sum(resource.getrusage(who)[:2])
bytearray(b"x") * {300 * MB}
while spent(resource.RUSAGE_CHILDREN) < 0.7:
    if os.fork() == 0:
        os._exit(sum(range(200_000)) * 0)
    os.wait()
print(spent(resource.RUSAGE_SELF) + spent(resource.RUSAGE_CHILDREN))
"""

# Four processes have the same 200 MB, and 100 MB of shared memory. The file is only page cache.
SHARER = f"""
import mmap, os, time
with open("big", "wb") as file:
    for _ in range(200):
        file.write(bytes({MB}))
held, shared = bytearray(b"x") * {200 * MB}, mmap.mmap(-1, {100 * MB})
for _ in range(100):
    shared.write(bytes({MB}))
if os.fork() and os.fork() and os.fork():
    print("ready", flush=True)
time.sleep(1000)
"""

TALKER = f"""
import socket, sys, time
listener = socket.create_server(("127.0.0.1", 0))
inner = socket.create_connection(listener.getsockname())
other, _ = listener.accept()
for _ in range(5000):
    inner.sendall(bytes(1000))
    other.recv(1000, socket.MSG_WAITALL)
outer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
outer.sendall(bytes({2 * MB}))
outer.recv({8 * MB}, socket.MSG_WAITALL)
print("received", flush=True)
outer.recv(1)
"""

# When told to, it holds memory until its runner has woken ten times, as it does to sample.
HOLDER = f"""
import os, sys, time
def wakings():
    status = open(f"/proc/{{sys.argv[1]}}/status").read()
    return int(status.split("voluntary_ctxt_switches:")[1].split()[0])
print("ready", sys.argv[1], flush=True)
while not os.path.exists("go"):
    time.sleep(0.02)
held, enough = bytearray(b"x") * {200 * MB}, wakings() + 10
while wakings() < enough:
    time.sleep(0.02)
print("done", file=open("done", "a"))
"""

DOCKER = """#!/bin/sh
case $1 in
    info) echo "27.0.0 []" ;;
    image) echo '[{"Id": "sha256:1"}]' ;;
    run) shift; exec /usr/bin/podman run "$@" ;;
esac
"""


@pytest.fixture(params=["with cgroups", "without cgroups"])
def any_server(request, new_server):
    """An ordinary account may not make cgroups."""
    has_cgroups = request.param == "with cgroups"
    server = new_server(account=None if has_cgroups else request.getfixturevalue("accounts")[0])
    server.configure(metrics=OFTEN).start()
    require(server.enforces("memory") == has_cgroups, f"a server {request.param}")
    return server


@pytest.fixture
def disk(sandbox):
    """A file in memory would be no page cache, and would count."""
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", sandbox], text=True)
    require(kind.strip() != "tmpfs", "a temporary directory on a disk")


def used_by(job):
    job.output()
    return job.get()["pods"][0]["used"]


def test_a_job_that_burns_a_core_and_holds_500_mb_reads_so(any_server):
    check_burner(any_server.submit(["python3", "-c", BURNER]))


def test_so_does_one_in_a_container(new_container_server):
    server = new_container_server().configure(metrics=OFTEN).start()

    # Longer, since podman's own work is the pod's too.
    check_burner(server.submit(["python3", "-c", BURNER, "6"], image="python"))


def test_and_one_that_a_daemon_starts(new_container_server, machine, sandbox, cleanup):
    cleanup.enter_context(contextlib.closing(DaemonRuntime(sandbox / "daemon", machine)))
    (sandbox / "docker").write_text(DOCKER)
    (sandbox / "docker").chmod(0o755)
    server = new_container_server(env={"PATH": f"{sandbox}:/usr/bin:/bin"})
    server.configure(metrics=OFTEN, pool={"containerRuntime": "docker"}).start()

    check_burner(server.submit(["/usr/bin/python3", "-c", BURNER], image="python"))


def test_a_job_that_ends_between_samples_has_its_own_totals_and_peak(any_server, disk):
    server = any_server
    brief = server.submit(["python3", "-c", BRIEF])
    used = used_by(brief)
    assert used["cpuSeconds"] == about(float(brief.log()))
    assert bytes_in(used["peakMemory"]) == about(300 * MB)

    # The same runner takes the next, and perhaps the same cgroups.
    after = used_by(server.submit(["true"]))
    assert after["cpuSeconds"] < used["cpuSeconds"] / 5
    assert bytes_in(after["peakMemory"]) < 10 * MB

    for end in ("true", "rm big"):
        reader = server.submit(f"head -c {200 * MB} /dev/zero > big; cat big > /dev/null; {end}")
        assert bytes_in(used_by(reader)["peakMemory"]) < 30 * MB


def test_shared_pages_count_once_and_page_cache_not_at_all(any_server, disk):
    job = any_server.submit(["python3", "-c", SHARER]).wait_for_log()
    wait_for_sample(job)

    wait_for_values(job, "CPU_MEMORY_USAGE_BYTES", lambda sizes: sizes[-1] == about(300 * MB))
    job.post("stop")

    assert bytes_in(job.wait()["pods"][0]["used"]["peakMemory"]) == about(300 * MB)


def test_on_the_hosts_network_only_the_pods_own_connections_count(any_server):
    server = any_server
    neighbour = server.submit(UNTIL_RELEASED)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        job = server.submit(["python3", "-c", TALKER, str(listener.getsockname()[1])])
        with listener.accept()[0] as connection:
            connection.recv(2 * MB, socket.MSG_WAITALL)
            connection.sendall(bytes(8 * MB))
            job.wait_for_log("received")
            wait_for_values(job, "NETWORK_RECEIVED_BANDWIDTH", any)
            wait_for_values(job, "NETWORK_TRANSMITTED_BANDWIDTH", any)
            wait_for_sample(job)
            wait_for_sample(neighbour)
    neighbour.release()

    used, quiet = used_by(job), used_by(neighbour)
    assert [bytes_in(used["received"]), bytes_in(used["sent"])] == about([8 * MB, 2 * MB])
    assert bytes_in(quiet["received"]) == bytes_in(quiet["sent"]) == 0


def test_samples_outlast_the_server_and_so_do_those_of_a_pod_that_ends_meanwhile(start_server):
    server = start_server(metrics=OFTEN)
    server.write("hold.py", HOLDER)
    jobs = [server.submit(f"python3 hold.py $PPID; {end}") for end in ("true", FOREVER)]
    for job in jobs:
        wait_for_values(job.wait_for_log(), "CPU_MEMORY_USAGE_BYTES")
    runner = int(jobs[0].log().split()[1])

    server.kill()
    server.write("go", "")
    wait_until(lambda: len(server.lines_of("done")) == 2 and not is_alive(runner), "the jobs")
    server.start()

    assert bytes_in(used_by(jobs[0])["peakMemory"]) == about(200 * MB)
    for job in jobs:
        sizes = wait_for_values(job, "CPU_MEMORY_USAGE_BYTES", lambda seen: max(seen) > 100 * MB)
        assert max(sizes) == about(200 * MB)
        assert sizes[0] < 50 * MB
