"""GPUs: placeholders, and those that a stand-in for NVIDIA's library reports."""

import pytest

from harness import FOREVER, UNTIL_RELEASED, require, wait_until

SHOW_GPUS = 'echo "$RUNAI_NUM_OF_GPUS:$CUDA_VISIBLE_DEVICES"'
NVIDIA_MAJOR = "195"


@pytest.fixture
def busy(sandbox):
    """A file called N in this directory puts a process on GPU N."""
    (sandbox / "busy").mkdir()
    return sandbox / "busy"


@pytest.fixture
def machine_with(new_server, library_directory, busy):
    def make(detected, **options):
        env = {
            "LD_LIBRARY_PATH": library_directory,
            "STAND_IN_GPUS": str(detected),
            "STAND_IN_BUSY": busy,
        }
        server = new_server(env=env, **options)
        server.write_config("listen: 127.0.0.1:0\npools: [{name: default, engine: local, cpus: 8}]")
        return server

    return make


def on_gpus(server, count, command=FOREVER):
    return server.submit(command, resources={"gpus": count})


def gpus_of(job):
    return job.wait_for("Running")["pods"][0]["gpus"]


def test_pods_get_placeholders_of_their_own_and_see_no_others(machine_with):
    server = machine_with(0).configure(gpus=4).start()
    assert [gpu["placeholder"] for gpu in server.node()["gpus"]] == [True] * 4
    assert "placeholder" in server.cli("pool", "list")

    jobs = [on_gpus(server, count, f"{SHOW_GPUS}; {FOREVER}").wait_for_log() for count in (1, 3, 0)]

    assert [job.log().split()[0] for job in jobs] == ["1:0", "3:1,2,3", "0:"]
    assert [gpu["workload"] for gpu in server.node()["gpus"]] == [jobs[0].id] + [jobs[1].id] * 3


def test_the_callers_own_mask_does_not_reach_a_pod(machine_with):
    server = machine_with(0).configure(gpus=2).start()
    command = ["--", "sh", "-c", SHOW_GPUS]

    assert server.cli("run", *command, env={"CUDA_VISIBLE_DEVICES": "0,1"}) == "0:\n"
    assert server.cli("run", "-g", 1, "-e", "CUDA_VISIBLE_DEVICES=0,1", *command) == "1:0\n"


def test_a_gpu_stays_taken_across_a_crash(machine_with):
    server = machine_with(0).configure(gpus=2).start()
    first = gpus_of(on_gpus(server, 1))
    server.kill()
    server.start()

    assert sorted(first + gpus_of(on_gpus(server, 1))) == [0, 1]
    on_gpus(server, 1).wait_for("Pending", reason="Resources")


def test_gpus_are_detected_and_placeholders_come_after_them(machine_with):
    server = machine_with(2).start()
    seen = [(gpu["model"], gpu["memory"], gpu["placeholder"]) for gpu in server.node()["gpus"]]
    assert seen == [("Stand-in 16GB", "16Gi", False)] * 2

    server.configure(gpus=3).cli("reload")

    assert [gpu["placeholder"] for gpu in server.node()["gpus"]] == [False, False, True]


def test_a_gpu_with_a_foreign_process_counts_as_taken_until_it_goes(machine_with, busy):
    (busy / "0").touch()
    server = machine_with(2).start()
    assert [gpu["foreignProcess"] for gpu in server.node()["gpus"]] == [True, False]
    assert gpus_of(on_gpus(server, 1)) == [1]
    second = on_gpus(server, 1)
    second.wait_for("Pending", reason="Resources")

    (busy / "0").unlink()

    assert gpus_of(second) == [0]


def test_a_foreign_process_that_comes_later_is_noticed(machine_with, busy):
    server = machine_with(2).start()
    (busy / "0").touch()
    wait_until(lambda: server.node()["gpus"][0]["foreignProcess"], "the process to be noticed")

    assert gpus_of(on_gpus(server, 1)) == [1]


def test_a_pods_own_process_is_not_foreign(machine_with, busy):
    server = machine_with(2).start()
    own = on_gpus(server, 1, UNTIL_RELEASED)
    assert gpus_of(own) == [0]
    (busy / "0").touch()
    (busy / "1").touch()
    wait_until(lambda: server.node()["gpus"][1]["foreignProcess"], "the next look at the GPUs")

    assert not server.node()["gpus"][0]["foreignProcess"]


def test_a_pod_may_open_only_its_own_devices(mounts, machine_with, sandbox):
    devices = sandbox / "dev"
    devices.mkdir()
    mounts.run("mount", "-t", "tmpfs", "devices", devices)
    mounts.run("cp", "-a", "/dev/null", "/dev/zero", "/dev/urandom", "/dev/fd", devices)
    for minor in "01":
        mounts.run("mknod", "--mode=666", devices / f"nvidia{minor}", "c", NVIDIA_MAJOR, minor)
    mounts.run("mount", "--no-mtab", "--move", devices, "/dev")
    server = machine_with(2, prefix=mounts.prefix).start()
    require(server.enforces("gpus"), f"a cgroup that filters devices: {server.node()['limits']}")

    # With no driver behind it, a permitted node gives ENXIO; a filtered one gives EPERM.
    probe = """
        for minor in 0 1; do
            (: < /dev/nvidia$minor) 2>&1 | grep -q 'not permitted' || printf "nvidia$minor "
        done; echo "mask=$CUDA_VISIBLE_DEVICES"
    """
    jobs = [on_gpus(server, n, f"{probe}{UNTIL_RELEASED}").wait_for_log() for n in (1, 1, 0)]

    seen = [job.log().splitlines()[0] for job in jobs]
    assert seen == ["nvidia1 mask=0", "nvidia0 mask=0", "mask="]
    assert server.cli("exec", jobs[0], "--", "bash", "-c", probe) == "nvidia1 mask=0\n"
    for job in jobs:
        job.release()
        job.wait()
    assert on_gpus(server, 2, probe).output() == "nvidia0 nvidia1 mask=0,1\n"
    assert on_gpus(server, 0, probe).output() == "mask=\n"
