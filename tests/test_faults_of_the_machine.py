"""A reboot, a read-only disk, a stepped clock and no free descriptors. See docs/faults.md."""

import contextlib
import os
import resource
import shutil
import signal
import struct
import subprocess
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness import (
    FOREVER,
    UNTIL_RELEASED,
    is_alive,
    outcome,
    processes_using,
    require,
    seconds,
    wait_until,
)

DAY = 86400
NOTE_START = "echo $DROVER_ID >> starts"


def reboot(server, mounts):
    """Kills all of a server's processes with no time to react, and gives it another boot's id."""
    doomed = set()
    while found := set(processes_using(server.directory)) - doomed:
        for pid in found:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
        doomed |= found
    for pid in doomed:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, doomed)), "every process to end")
    boot_id = server.write("boot_id", f"{uuid.uuid4()}\n")
    mounts.run("mount", "--bind", boot_id, "/proc/sys/kernel/random/boot_id")
    server.start()


def test_a_reboot_fails_what_ran_and_keeps_the_rest(mounts, new_server):
    server = new_server(prefix=mounts.prefix).configure(cpus=2).start()
    finished = server.submit(f"{NOTE_START}; echo kept")
    finished.wait()
    running = server.submit(f"{NOTE_START}; {FOREVER}").wait_for_log()
    only_at_first = f"{NOTE_START}; mkdir tried || exit 0; {FOREVER}"
    retried = server.submit(only_at_first, retries=1).wait_for_log()
    queued = server.submit(NOTE_START)

    reboot(server, mounts)

    report = running.wait()
    assert outcome(report) == ("Failed", "NodeFailure", None)
    assert "machine went down" in report["message"]
    assert (running.log(), finished.output()) == ("ready\n", "kept\n")
    assert retried.wait()["phase"] == queued.wait()["phase"] == "Completed"
    once_each_attempt = [finished, running, retried, retried, queued]
    assert sorted(server.lines_of("starts")) == [str(job) for job in once_each_attempt]
    assert server.holds_nothing()


@contextlib.contextmanager
def limited(server, kind, amount):
    """Lowers a limit of the running server's, and not of its pods'."""
    usual = resource.prlimit(server.process.pid, kind)
    resource.prlimit(server.process.pid, kind, (amount, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, kind, usual)


@contextlib.contextmanager
def read_only_home(server, mounts):
    mounts.run("mount", "--bind", "-o", "ro", server.home, server.home)
    try:
        yield
    finally:
        mounts.run("umount", "--lazy", server.home)


def start_two(server):
    """A job that will exit with 3, the id of its process, and another that waits for its CPU."""
    running = server.submit(f"echo $$; {UNTIL_RELEASED}; exit 3").wait_for_log()
    return running, int(running.log().split()[0]), server.submit(NOTE_START)


def let_end(job, pid):
    job.release()
    wait_until(lambda: not is_alive(pid), "the job to end")


def check_that_nothing_was_lost(server, running, queued):
    assert outcome(running.wait()) == ("Failed", "NonZeroExit", 3)
    assert queued.wait()["phase"] == "Completed"
    assert server.lines_of("starts") == [str(queued)]
    assert server.submit("echo alive").output() == "alive\n"
    assert len(server.list()) == 3


def test_a_disk_that_turns_read_only_refuses_changes_and_loses_nothing(mounts, new_server):
    server = new_server(prefix=mounts.prefix).configure(cpus=1).start()
    running, pid, queued = start_two(server)

    # A mount does not reach the files that are open already, so the limit fails writes to those.
    with read_only_home(server, mounts), limited(server, resource.RLIMIT_FSIZE, 0):
        refused = server.api.request("POST", "workloads", {"command": "true"})
        assert refused.refusal == (503, "Unavailable")
        assert "disk" in refused.error["hint"]
        assert running.log().endswith("ready\n")
        let_end(running, pid)
        assert len(server.list()) == 2
        assert server.lines_of("starts") == []

    check_that_nothing_was_lost(server, running, queued)


def test_a_server_does_not_start_on_a_read_only_disk_and_says_why(mounts, new_server):
    server = new_server(prefix=mounts.prefix).configure(cpus=1).start()
    running, pid, queued = start_two(server)
    server.kill()

    with read_only_home(server, mounts):
        refusal = server.cli.refused("server")
        assert str(server.home) in refusal
        assert "read-only file system" in refusal.lower()
        let_end(running, pid)

    check_that_nothing_was_lost(server.start(), running, queued)


def test_with_no_free_descriptor_new_pods_and_new_clients_wait(start_server):
    server = start_server(cpus=8)
    running = server.submit(f"echo $$; {UNTIL_RELEASED}", resources={"cpus": 8}).wait_for_log()
    pid = int(running.log().split()[0])
    # More than there are runners at hand.
    queued = [server.submit(f"{NOTE_START}; {UNTIL_RELEASED}") for _ in range(8)]

    with limited(server, resource.RLIMIT_NOFILE, 6):
        late = server.api.connect()
        late.request("GET", "/api/v1/workloads")
        let_end(running, pid)
        wait_until(lambda: "a pod cannot start yet" in server.output.read_text(), "a warning")

    with contextlib.closing(late):
        assert late.getresponse().status == 200
    for job in queued:
        job.wait_for_log().release()
    assert {job.wait()["phase"] for job in [running, *queued]} == {"Completed"}
    assert sorted(server.lines_of("starts")) == [str(job) for job in queued]
    assert "Delayed" in [event["reason"] for job in queued for event in job.get("events")["events"]]


def in_time(**delay):
    return f"{datetime.now(UTC) + timedelta(**delay):%Y-%m-%dT%H:%M:%SZ}"


def test_a_pod_waits_while_its_account_cannot_be_read_for_lack_of_descriptors(server, accounts):
    owner = accounts[1]  # systemd knows root and nobody without a file.
    with contextlib.closing(server.api.connect()) as connection:

        def read(route):
            connection.request("GET", f"/api/v1/{route}")
            return connection.getresponse().read().decode()

        read("status")
        # By then the server has forgotten the account.
        job = server.used_by(owner).submit("echo $USER", begin=in_time(seconds=7))
        with limited(server, resource.RLIMIT_NOFILE, 6):
            wait_until(lambda: "Delayed" in read(f"{job.route}/events"), lambda: read(job.route))

    assert job.output() == f"{owner}\n"


@pytest.fixture(scope="module")
def clock_library(binary):
    require(shutil.which("cc"), "a C compiler")
    source, library = Path(__file__).with_name("clock_stand_in.c"), binary.parent / "clock.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-Wall", source, "-o", library], check=True)
    return library


@pytest.fixture
def stepped(new_server, clock_library, sandbox):
    """A server with `step_clock(seconds)`. Runners are static programs, and keep the real time."""
    path = sandbox / "step"
    path.write_bytes(bytes(8))
    server = new_server(env={"LD_PRELOAD": str(clock_library), "STAND_IN_CLOCK": str(path)})

    def step_clock(step):
        with path.open("r+b") as file:
            file.write(struct.pack("q", step))
        created_at = server.submit("true", hold=True).get()["createdAt"]
        assert abs(seconds(created_at) - time.time() - step) < DAY / 2

    server.step_clock = step_clock
    return server.configure(cpus=1).start()


@pytest.mark.parametrize("step", [DAY, -DAY])
def test_a_step_of_the_clock_stops_no_job_and_the_queue_goes_by_the_clock(stepped, step):
    running = stepped.submit(UNTIL_RELEASED, timeLimit="1h").wait_for_log()
    earlier = stepped.submit(NOTE_START)
    stepped.step_clock(step)
    later = stepped.submit(NOTE_START)
    running.release()

    assert [job.wait()["phase"] for job in (running, earlier, later)] == ["Completed"] * 3
    oldest_first = [earlier, later] if step > 0 else [later, earlier]
    assert stepped.lines_of("starts") == [str(job) for job in oldest_first]
    assert all(min(each["runSeconds"], each["pendingSeconds"]) >= 0 for each in stepped.list())


def test_what_is_due_at_a_time_follows_the_clock(stepped):
    job = stepped.submit("true", begin=in_time(hours=1))
    stepped.step_clock(-DAY)
    assert stepped.submit("echo now").output() == "now\n"
    assert job.get()["phase"] == "Pending"

    stepped.step_clock(DAY)
    assert job.wait()["phase"] == "Completed"
