"""Limits under cgroups v2, in an emulated machine, since this one may have only v1."""

import contextlib
import platform
import shutil
from pathlib import Path, PurePosixPath

import pytest

from guest.initramfs import make_initramfs
from guest.machine import QEMU, Guest
from guest.server import CGROUPS, GuestServer, eventually
from harness import FOREVER, outcome, require
from metrics_work import about, bytes_in

DOWNLOADS = Path(__file__).resolve().parent.parent / "build/guest"

ENFORCED = (True, "cgroups v2")
SHOW_PID = f"echo $$; {FOREVER}"
TAKE_64_MB = "dd if=/dev/zero of=/dev/null bs=64M count=1"

# The child has another session, no environment and no parent in the pod, and ignores TERM.
DETACH = """
    (setsid env -i sh -c 'trap "" TERM; echo $1 $$; echo ready; exec sleep 1000' - $$ &)
    exec sleep 1000
"""

# With no driver behind it, a permitted GPU gives ENXIO; a filtered one gives EPERM.
PROBE = """
    for device in nvidia0 nvidia1 nvidiactl null; do
        case $(head -c 1 /dev/$device 2>&1) in
            "") printf "$device=opens " ;;
            *"No such device or address") printf "$device=ENXIO " ;;
            *"Operation not permitted") printf "$device=EPERM " ;;
            *) printf "$device=other " ;;
        esac
    done; echo "mask=$CUDA_VISIBLE_DEVICES"
"""

# The cgroup in which the server starts, its account, and whether it has company there.
PLACES = {
    "root cgroup": ("/", "root", False),
    "delegated to root": ("/unit", "root", False),
    "delegated to a user": ("/unit", "alice", False),
    "shared by root": ("/unit", "root", True),
    "shared by a user": ("/unit", "alice", True),
}


def in_places(*places):
    return pytest.mark.parametrize("place", places)


@pytest.fixture(scope="module")
def guest(binary, tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 machine, whose binary the guest can run")
    kernel, busybox = DOWNLOADS / "vmlinuz", DOWNLOADS / "busybox"
    present = shutil.which(QEMU) and kernel.exists() and busybox.exists()
    require(present, "QEMU and the guest's kernel and BusyBox, which ./dev test --all gets")
    require(shutil.which("cc"), "a C compiler")

    directory = tmp_path_factory.mktemp("guest")
    initramfs = make_initramfs(directory, busybox=busybox, drover=binary)
    with contextlib.closing(Guest(kernel, initramfs, directory / "console")) as guest:
        guest.wait_for_boot()
        for name, minor in {"nvidia0": 0, "nvidia1": 1, "nvidiactl": 255}.items():
            guest(f"mknod -m 666 /dev/{name} c 195 {minor}")
        yield guest


@pytest.fixture
def unstarted(guest, place):
    cgroup, account, shared = PLACES[place]
    with contextlib.closing(GuestServer(guest, cgroup, account)) as server:
        if shared:
            server.spawn("exec sleep 1000", cgroup)
        yield server


@pytest.fixture
def server(unstarted):
    return unstarted.start()


def cgroup_of_job(server, job):
    return server.cgroup_of(server.first_line(job))


def limits_of(server, job):
    cgroup = cgroup_of_job(server, job)
    return [server.setting(cgroup, name) for name in ("cpu.max", "memory.max", "memory.swap.max")]


@in_places("root cgroup")
def test_in_the_root_cgroup_the_server_enables_the_controllers_and_stays(server):
    assert server.limits() == {"cpus": ENFORCED, "memory": ENFORCED, "gpus": ENFORCED}
    assert server.setting("/", "cgroup.subtree_control") == "cpu memory pids"
    assert server.cgroup_of(server.pid) == "/"


@in_places("delegated to root", "delegated to a user")
def test_alone_in_a_cgroup_the_server_moves_to_a_leaf_and_enables_the_controllers(server):
    limits = server.limits()

    assert limits["cpus"] == limits["memory"] == ENFORCED
    assert limits["gpus"][0] == (server.account == "root")
    assert server.setting("/unit", "cgroup.subtree_control") == "cpu memory pids"
    assert server.cgroup_of(server.pid) == "/unit/drover-server"


@in_places("shared by root", "shared by a user")
def test_in_a_shared_cgroup_limits_are_reported_as_not_enforced_and_the_job_runs(server):
    limits = server.limits()
    for enforced, detail in (limits["cpus"], limits["memory"]):
        assert not enforced
        assert "other processes share" in detail

    result = server.attempt("run", "--memory", "16Mi", "--", "sh", "-c", f"{TAKE_64_MB} 2>&1")

    assert result.returncode == 0, result
    assert "1+0 records out" in result.stdout
    assert "memory" in result.stderr
    assert "not enforced" in result.stderr
    assert server.setting("/unit", "cgroup.subtree_control") == ""
    assert server.cgroup_of(server.pid) == "/unit"


@in_places("delegated to a user")
def test_the_pool_is_no_larger_than_the_servers_cgroup(unstarted):
    unstarted.guest(f"echo 256M > {CGROUPS}/unit/memory.max")

    node = unstarted.start().json("pool", "list")["pools"][0]["nodes"][0]

    assert node["capacity"]["memory"] == "256Mi"


@in_places("delegated to a user")
def test_a_pod_may_have_half_of_the_servers_processes(unstarted):
    unstarted.guest(f"echo 200 > {CGROUPS}/unit/pids.max")
    server = unstarted.start()

    assert server.setting(cgroup_of_job(server, server.submit(SHOW_PID)), "pids.max") == "100"


@in_places("root cgroup", "delegated to a user")
def test_a_pod_has_the_limits_that_it_asks_for_and_no_others(server):
    limited = server.submit(SHOW_PID, "--cpus", 0.75, "--memory", "32Mi")
    assert limits_of(server, limited) == ["75000 100000", str(32 << 20), "0"]
    cgroup = cgroup_of_job(server, limited)
    assert str(PurePosixPath(cgroup).parent) == server.cgroup
    assert server.cli("exec", limited, "--", "cat", "/proc/self/cgroup") == f"0::{cgroup}"
    server.cli("stop", limited)

    assert limits_of(server, server.submit(SHOW_PID)) == ["max 100000", "max", "max"]


@in_places("delegated to root", "delegated to a user")
def test_running_out_of_memory_is_named_and_the_next_pod_is_not_blamed(server):
    report = server.wait(server.submit(f"{TAKE_64_MB}; exit 0", "--memory", "16Mi"))
    assert outcome(report)[:2] == ("Failed", "OutOfMemory")
    assert "16Mi" in report["message"]

    killed = server.submit("kill -KILL $$", "--memory", "16Mi")
    assert outcome(server.wait(killed)) == ("Failed", "NonZeroExit", 137)
    assert server.wait(server.submit(TAKE_64_MB))["phase"] == "Completed"


@in_places("delegated to root", "shared by root")
def test_a_pod_may_open_only_its_own_gpus(server):
    def seen(first, second, mask):
        return f"nvidia0={first} nvidia1={second} nvidiactl=ENXIO null=opens mask={mask}"

    def probe(gpus):
        return server.cli("run", "-g", gpus, "--", "sh", "-c", PROBE)

    # The stand-in's minor numbers run against its indexes.
    holder = server.submit(PROBE + FOREVER, "-g", 1, "--cpus", 0.5)
    assert server.first_line(holder) == seen("EPERM", "ENXIO", "0")
    assert server.cli("exec", holder, "--", "sh", "-c", PROBE) == seen("EPERM", "ENXIO", "0")
    assert probe(1) == seen("ENXIO", "EPERM", "0")
    assert probe(0) == seen("EPERM", "EPERM", "")
    server.cli("stop", holder)

    assert probe(2) == seen("ENXIO", "ENXIO", "0,1")


@in_places("delegated to a user")
def test_stop_ends_a_detached_process(server):
    job = server.submit(DETACH, "--grace-period", "1s")
    pids = server.first_line(job).split()
    assert [server.is_alive(pid) for pid in pids] == [True, True]

    server.cli("stop", job)

    assert outcome(server.wait(job))[:2] == ("Stopped", "Cancelled")
    assert [server.is_alive(pid) for pid in pids] == [False, False]


@in_places("delegated to a user", "shared by root")
def test_a_killed_runner_is_a_node_failure_and_leaves_no_process_or_cgroup(server):
    job = server.submit(DETACH)
    pids = server.first_line(job).split()
    cgroup = server.cgroup_of(pids[1])
    runner = int(server.guest(f"awk '/^PPid/ {{ print $2 }}' /proc/{pids[0]}/status"))
    assert runner not in (1, server.pid)
    assert CGROUPS + cgroup in server.pods_cgroups()

    server.guest(f"kill -KILL {runner}")

    assert outcome(server.wait(job)) == ("Failed", "NodeFailure", None)
    assert [server.is_alive(pid) for pid in pids] == [False, False]
    eventually(lambda: CGROUPS + cgroup not in server.pods_cgroups(), f"the removal of {cgroup}")


@in_places("delegated to a user")
def test_a_server_that_starts_again_in_its_leaf_keeps_its_pods_and_its_limits(server):
    job = server.submit(SHOW_PID, "--memory", "32Mi")
    server.first_line(job)
    server.down()

    server.start("/unit/drover-server")

    assert server.cgroup_of(server.pid) == "/unit/drover-server"
    assert server.limits()["memory"] == ENFORCED
    server.cli("stop", job)
    assert outcome(server.wait(job)) == ("Stopped", "Cancelled", 143)


@in_places("root cgroup", "delegated to a user")
def test_pods_cgroups_are_removed_after_down(server):
    server.cli("run", "--cpus", 0.5, "--memory", "32Mi", "-g", 1, "--", "true")
    job = server.submit(SHOW_PID)
    pid = server.first_line(job)
    running = CGROUPS + server.cgroup_of(pid)

    server.down()

    eventually(lambda: server.pods_cgroups() == [running], "only the running pod's cgroup")
    server.guest(f"kill {pid}")
    eventually(lambda: not server.pods_cgroups(), lambda: f"the end of {server.pods_cgroups()}")


@in_places("delegated to a user")
def test_a_pods_cpu_time_and_memory_are_read_from_its_cgroup(server):
    # The two hold their buffers together until the pipe is closed, which no process's peak shows.
    hold = "dd if=/dev/zero bs=32M count=1"
    job = server.submit(f"({hold} & {hold}; wait) | until [ -e go ]; do :; done; cat /proc/$$/stat")

    def charted():
        report = server.json("metrics", job, "--metric", "CPU_MEMORY_USAGE_BYTES")
        return [point["value"] for line in report["measurements"] for point in line["values"]]

    eventually(lambda: about(64 << 20) in charted()[1:], charted)
    server.guest(f"touch {server.json('get', job)['workDir']}/go")

    used = server.wait(job)["pods"][0]["used"]
    ticks = server.cli("logs", job).splitlines()[-1].split()[13:17]
    assert used["cpuSeconds"] == about(sum(map(int, ticks)) / 100)
    assert bytes_in(used["peakMemory"]) == about(64 << 20)
