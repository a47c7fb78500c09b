"""`port-forward` and SSH into the pods of a real Slurm cluster."""

import pytest

from harness import FOREVER
from pod_ports import forwarding, start_echo
from pod_ssh import OpenSsh, copy_both_ways, inspect_failed_job, ssh_settings

# The forwarded port is in the cluster's network.
CALLER = """
import os, socket, sys
from concurrent.futures import ThreadPoolExecutor
def echoes(size):
    content = os.urandom(size * 200_000)
    with socket.create_connection(("127.0.0.1", int(sys.argv[1])), 60) as connection:
        connection.sendall(content)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read() == content
print(sum(ThreadPoolExecutor(8).map(echoes, range(8))))
"""


@pytest.fixture
def user(lab_image, start_slurm_server, sandbox, accounts):
    server = start_slurm_server(ssh=ssh_settings(sandbox))
    server.work.chmod(0o777)
    return server.used_by("nobody")


def test_all_connections_share_one_step(user, lab):
    job, _ = start_echo(user, connections=[{"name": "app"}])
    job.wait_for("Running")

    with forwarding(user.cli, job, "app") as (_, [local]):
        assert lab.run("python3", "-c", CALLER, str(local)) == "8\n"
        steps = lab.run("squeue", "--steps", "--noheader", "--format=%i").split()
        assert [step for step in steps if step[-1].isdigit()] == [f"{job.get()['engineId']}.0"]
        user.cli("stop", job)
        assert job.wait()["phase"] == "Stopped"


def test_ssh_enters_each_node(user):
    job = user.submit(FOREVER, distributed={"nodes": 2}).wait_for_log()
    job.wait_for("Running")

    assert user.cli("ssh", job, "--", "sh", "-c", "hostname; id -un") == "lab-1\nnobody\n"
    second = OpenSsh(user.cli, job, "--pod=1")
    assert second("hostname") == "lab-2\n"
    copy_both_ways(second, "copied")


def test_a_failed_job_is_inspected(user):
    assert inspect_failed_job(user) == ""


def test_a_failed_container_is_inspected(user, lab_image):
    assert inspect_failed_job(user, image=lab_image) == "busybox"
