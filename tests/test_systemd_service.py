"""The .deb's service, under the distribution's own systemd and cgroups v2, in a guest."""

import contextlib
import json
import platform
import shutil

import pytest

from clean_root import Witnesses, clean_root, deb, made, make_later_deb
from guest.initramfs import make_systemd_initramfs
from guest.machine import GUEST_PATIENCE, QEMU, Guest
from guest.server import CGROUPS, CONFIG, eventually
from harness import require

LIMITS = "--memory 64Mi --cpus 0.5"


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 machine, whose binary the guest can run")
    require(shutil.which(QEMU), "QEMU, which ./dev test --all gets")
    directory = tmp_path_factory.mktemp("systemd")
    initramfs = make_systemd_initramfs(
        directory,
        busybox=made("guest/busybox"),
        clean_root=clean_root(),
        files=[deb(), make_later_deb(directory)],
    )
    guest = Guest(made("guest/vmlinuz"), initramfs, directory / "console", mebibytes=1024)
    with contextlib.closing(guest):
        guest.wait_for_boot()
        initramfs.unlink()
        guest(f"mkdir /var/lib/drover; echo '{CONFIG}' > /var/lib/drover/config.yaml")
        guest("dpkg --install /root/drover_*.deb")
        yield guest


@pytest.fixture
def guest(booted):
    yield booted
    print(booted("journalctl --no-pager --lines 40"))


def main_pid(guest):
    """The server's, which must answer as soon as systemd says that it has started."""
    pid = json.loads(guest("drover status --json"))["pid"]
    assert guest("systemctl show --value --property MainPID drover") == str(pid)
    return pid


def limits_of(guest, pid):
    cgroup = guest(f"cat /proc/{pid}/cgroup").removeprefix("0::")
    return guest(f"cd {CGROUPS}{cgroup}; cat memory.max cpu.max").splitlines()


def test_installing_enables_and_starts_it(guest):
    assert guest("systemctl is-enabled drover; systemctl is-active drover") == "enabled\nactive"
    assert guest(f"cat /proc/{main_pid(guest)}/cgroup") == "0::/drover.slice/drover.service"

    assert guest("cd /tmp; runuser -u daemon -- drover run -- id -un") == "daemon"
    guest("systemctl reload drover; journalctl --sync")
    assert "127.0.0.1:7420" in guest("journalctl --unit drover")


def test_workloads_and_their_limits_outlast_a_restart_a_crash_an_upgrade_and_a_purge(guest):
    witnesses = Witnesses(guest, LIMITS, GUEST_PATIENCE)
    servers = [main_pid(guest)]

    def assert_a_new_server_and_the_same_limits():
        assert (pid := main_pid(guest)) not in servers
        servers.append(pid)
        assert limits_of(guest, witnesses.pid) == [str(64 << 20), "50000 100000"]

    guest("systemctl restart drover")
    assert_a_new_server_and_the_same_limits()

    guest(f"kill -KILL {servers[-1]}")
    state = "systemctl show --property NRestarts --property ActiveState drover"
    restarted = {"NRestarts=1", "ActiveState=active"}
    eventually(lambda: set(guest(state).split()) == restarted, "systemd to start another")
    assert_a_new_server_and_the_same_limits()

    guest("dpkg --install /root/later.deb")
    assert_a_new_server_and_the_same_limits()
    assert guest(f"readlink /proc/{servers[-1]}/exe") == "/usr/bin/drover"

    assert "Workloads that were running go on" in guest("dpkg --purge drover")
    assert guest.attempt(f"[ -e /proc/{servers[-1]} ]").returncode != 0
    guest("dpkg --install /root/later.deb")
    assert_a_new_server_and_the_same_limits()

    witnesses.assert_none_is_lost()


def test_a_workload_that_runs_out_of_memory_takes_nothing_with_it(guest):
    server = main_pid(guest)
    other = guest("drover submit -- sleep 1000")

    guest.attempt("drover run --name greedy --memory 16Mi -- tail /dev/zero")

    assert json.loads(guest("drover get greedy --json"))["reason"] == "OutOfMemory"
    assert json.loads(guest(f"drover get {other} --json"))["phase"] == "Running"
    assert main_pid(guest) == server
    guest(f"drover stop {other}")
