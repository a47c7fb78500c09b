"""CPU and memory limits: enforced where permitted, and reported where not."""

import os
from pathlib import Path

import pytest

from harness import FOREVER, UNTIL_RELEASED, outcome, require, wait_until

# tail keeps all of an endless line in memory.
TAKE_200_MB = "head -c 200000000 /dev/zero | tail -n 1 > /dev/null"


@pytest.fixture
def server(start_server):
    server = start_server()
    enforced = server.enforces("cpus") and server.enforces("memory")
    require(enforced, f"cgroups that the server may write: {server.node()['limits']}")
    return server


def cgroup_of(pid, controller):
    paths = {}
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), path)
    if controller in paths:
        return Path(f"/sys/fs/cgroup/{controller}{paths[controller]}")
    return Path(f"/sys/fs/cgroup{paths['']}")


def cpu_limit_of(pid):
    cgroup = cgroup_of(pid, "cpu")
    if (cgroup / "cpu.max").exists():
        quota, period = (cgroup / "cpu.max").read_text().split()
    else:
        quota, period = ((cgroup / f"cpu.cfs_{x}_us").read_text() for x in ("quota", "period"))
    return None if quota.strip() in ("max", "-1") else int(quota) / int(period)


def pid_of(job):
    return int(job.wait_for_log().log().split()[0])


def test_cpus_are_a_limit_only_when_given(server):
    limited = server.submit(f"echo $$; {UNTIL_RELEASED}", resources={"cpus": 0.25})
    assert cpu_limit_of(pid_of(limited)) == 0.25
    limited.release()
    limited.wait()

    assert cpu_limit_of(pid_of(server.submit(f"echo $$; {FOREVER}"))) is None


@pytest.mark.parametrize("ending", ["", "; exit 0"])
def test_running_out_of_memory_is_named_even_if_the_shell_goes_on(server, ending):
    report = server.submit(TAKE_200_MB + ending, resources={"memory": "32Mi"}).wait()

    assert outcome(report)[:2] == ("Failed", "OutOfMemory")
    assert "32Mi" in report["message"]


def test_the_pod_after_one_that_ran_out_of_memory_inherits_neither_limit_nor_blame(server):
    server.submit(TAKE_200_MB, resources={"memory": "32Mi"}).wait()

    assert server.submit(TAKE_200_MB).wait()["phase"] == "Completed"
    killed = server.submit("kill -KILL $$", resources={"memory": "32Mi"})
    assert outcome(killed.wait()) == ("Failed", "NonZeroExit", 137)


def test_running_out_of_memory_is_named_if_the_server_was_down(server):
    job = server.submit(f"{UNTIL_RELEASED}; {TAKE_200_MB}", resources={"memory": "32Mi"})
    job.wait_for_log()
    server.kill()
    job.release()
    server.start()

    assert job.wait()["reason"] == "OutOfMemory"


def test_exec_shares_the_pods_limits(server):
    job = server.submit(f"echo $$; {FOREVER}", resources={"cpus": 0.5, "memory": "64Mi"})
    pod = Path(f"/proc/{pid_of(job)}/cgroup").read_text()

    assert server.cli("exec", job, "--", "cat", "/proc/self/cgroup") == pod


def test_cgroups_are_made_beneath_the_servers_own_and_removed(server):
    job = server.submit(f"echo $$; {FOREVER}", resources={"cpus": 0.5, "memory": "64Mi"})
    made = {name: cgroup_of(pid_of(job), name) for name in ("cpu", "memory")}
    for name, cgroup in made.items():
        assert cgroup_of(os.getpid(), name) in cgroup.parents

    server.close()

    wait_until(lambda: not any(map(Path.exists, made.values())), f"the removal of {made}")


def test_a_limit_that_cannot_be_enforced_is_reported_and_the_job_runs(new_server, accounts):
    server = new_server(account=accounts[0]).configure().start()
    assert not server.enforces("memory")
    assert all(limit["detail"] for limit in server.node()["limits"])

    result = server.cli.attempt("run", "--memory", "32Mi", "--", "echo", "ran")

    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert "memory" in result.stderr
    assert "cgroup" in server.cli.attempt("doctor").stdout
