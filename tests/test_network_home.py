"""A home that two hosts share.

Two FUSE mounts of one directory stand in for NFS at its worst: neither locks nor sockets nor shared
memory cross from one to the other. The second host also has a name of its own.
"""

import shutil
import socket
from pathlib import Path

import pytest

from harness import UNTIL_RELEASED, Workload, require

# The name changes only inside the new namespace.
ANOTHER_HOST = ["unshare", "--uts", "sh", "-c", 'hostname other && exec "$@"', "sh"]


@pytest.fixture
def hosts(mounts, new_server, sandbox):
    require(shutil.which("bindfs") and Path("/dev/fuse").exists(), "bindfs and /dev/fuse")
    exported = sandbox / "exported"
    exported.mkdir()
    servers = []
    for name, prefix in (("here", []), ("there", ANOTHER_HOST)):
        mounts.bindfs(exported, sandbox / name)
        server = new_server(home=sandbox / name, prefix=[*mounts.prefix, *prefix])
        server.see_home_at(mounts.outside(server.home))
        servers.append(server)
    servers[0].configure()
    return servers


def test_jobs_run_and_survive_a_crash_with_no_memory_shared_through_the_home(hosts, sandbox):
    here, _ = hosts
    job = here.start().submit(f"{UNTIL_RELEASED}; exit 3").wait_for_log()
    assert here.submit("echo own", workDir="").output() == "own\n"
    assert len(here.list()) == 2
    assert not list((sandbox / "exported/store").glob("*-shm"))
    here.kill()
    job.release()
    here.start()

    assert job.wait()["exitCode"] == 3


def test_a_server_on_another_host_is_refused_by_name(hosts):
    here, there = hosts
    here.start()

    assert socket.gethostname() in there.cli.refused("server")
    assert here.cli("run", "--", "echo", "unharmed") == "unharmed\n"


def test_another_host_takes_over_after_a_clean_stop(hosts):
    here, there = hosts
    job = here.start().submit("echo kept")
    job.wait()
    here.stop()
    there.start()

    assert there.cli("logs", job) == "kept\n"
    assert there.cli("run", "--", "printenv", "NODE_NAME") == "other\n"


def test_another_host_takes_over_after_a_crash_and_does_not_run_a_job_again(hosts):
    here, there = hosts
    job = here.start().submit(f"echo start >> starts; {UNTIL_RELEASED}; exit 3").wait_for_log()
    job.wait_for("Running")
    here.kill()
    same_job = Workload(there.start(), job.id)
    same_job.wait_for("Running", reason="Unreachable")

    job.release()

    assert same_job.wait()["exitCode"] == 3
    assert here.lines_of("starts") == ["start"]
