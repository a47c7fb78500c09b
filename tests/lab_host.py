"""A make-believe machine: a name, a network and a /run of its own, over this machine's files."""

import contextlib
import ctypes
import os
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE, require

# Where every host sees the directory that it was given.
LAB = Path("/run/lab")

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "TZ": "UTC"}

# Bash reaps the orphans that it inherits. It exits when its input closes, so also if the tests
# are killed, and the kernel then ends the namespaces.
INIT = f"""
    set -e
    hostname "$1"
    ip link set lo up
    mount -t tmpfs -o mode=755 none /run
    mount -t tmpfs none /dev/shm
    mkdir {LAB}
    mount --bind "$2" {LAB}
    mount --bind {LAB}/hosts /etc/hosts
    # Slurm starts login shells, and what root's own does is no part of any test.
    [ ! -f /root/.bashrc ] || mount --bind /dev/null /root/.bashrc
    echo ready
    read -r _
"""

NAMESPACES = ["--uts", "--ipc", "--net", "--mount"]


def require_namespaces():
    trial = subprocess.run(["unshare", "--net", "--mount", "--pid", "--fork", "true"])
    require(trial.returncode == 0, "the right to make namespaces")


def entering(holder):
    return ["nsenter", f"--target={holder.pid}", *NAMESPACES]


def enter_network(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
        raise OSError(ctypes.get_errno(), "setns")


class Host:
    """`directory` must hold a file `hosts`. The network has only loopback until it is joined.

    With `own_processes`, closing the host ends everything that was started on it. With
    `cgroups`, a `Cgroups`, all of that runs in them, and sees no others.
    """

    def __init__(self, name, directory, own_processes=True, cgroups=None):
        self.name, self.directory = name, directory
        self.daemons = {}
        processes = ["--pid", "--kill-child", "--mount-proc"] if own_processes else []
        joining, apart = ([cgroups.join], ["--cgroup"]) if cgroups else ([], [])
        init = ["bash", "-c", INIT, "init", name, directory]
        self.holder = subprocess.Popen(
            [*joining, "unshare", *NAMESPACES, *apart, *processes, *init],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ENVIRONMENT,
            cwd="/",
            start_new_session=True,
        )
        if not self.holder.stdout.readline():
            self.close()
            raise RuntimeError(f"could not make the namespaces of {name}")
        self.prefix = [*joining, *entering(self.holder), *apart]
        if own_processes:
            self.prefix.append(f"--pid=/proc/{self.holder.pid}/ns/pid_for_children")
        if cgroups:
            self.run("sh", "-ec", "\n".join(cgroups.mounting()))

    @contextlib.contextmanager
    def network(self):
        """Sockets that this thread makes meanwhile are this host's."""
        with (
            open("/proc/thread-self/ns/net") as own,
            open(f"/proc/{self.holder.pid}/ns/net") as hosts,
        ):
            enter_network(hosts)
            try:
                yield
            finally:
                enter_network(own)

    def join_network(self, head, address):
        """The head has the bridge, and so joins first."""
        if self is head:
            self.run("ip", "link", "add", "eth0", "type", "bridge")
        else:
            # From outside, where both hosts have process ids. Neither end is ever outside.
            ends = f"{self.name} netns {head.holder.pid} type veth"
            ends += f" peer name eth0 netns {self.holder.pid}"
            subprocess.run(["ip", "link", "add", *ends.split()], env=ENVIRONMENT, check=True)
            head.run("ip", "link", "set", self.name, "master", "eth0", "up")
        # A fixed hardware address, since the others remember it while a node is away.
        script = f"""
            ip link set eth0 address 02:00:00:00:00:{address.split(".")[-1]:0>2}
            ip address add {address}/24 dev eth0
            ip link set eth0 up
        """
        self.run("sh", "-ec", script)

    def attempt(self, *command, stdin=""):
        return subprocess.run(
            [*self.prefix, *command],
            env=ENVIRONMENT,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def run(self, *command, stdin=""):
        """The output of a command that must succeed."""
        result = self.attempt(*command, stdin=stdin)
        assert result.returncode == 0, f"{command} on {self.name}: {result.stdout}{result.stderr}"
        return result.stdout

    def start(self, program, *arguments):
        """Runs a daemon that stays in the foreground."""
        log = self.log_of(program)
        with log.open("ab") as output:
            self.daemons[log] = subprocess.Popen(
                [*self.prefix, program, *arguments],
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def stop(self, program, number=signal.SIGTERM):
        """Signals a daemon, and waits for it to exit."""
        daemon = self.daemons.pop(self.log_of(program))
        # It is the only child of nsenter, which passes no signal on.
        child = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text()
        os.kill(int(child), number)
        daemon.wait(PATIENCE)

    def runs(self, program):
        return self.log_of(program) in self.daemons

    def log_of(self, program):
        return self.directory / f"{Path(program).name}-{self.name}.log"

    def check_daemons(self):
        for log, daemon in self.daemons.items():
            assert daemon.poll() is None, f"{log.stem} has exited:\n{log.read_text()[-2000:]}"

    def close(self):
        if self.holder.returncode is None:
            self.holder.communicate(timeout=PATIENCE)
        while self.daemons:
            self.daemons.popitem()[1].wait(PATIENCE)


class Login:
    """A way into a host for processes that keep this machine's ids, and so can be signalled."""

    def __init__(self, host):
        script = "umount /proc && echo ready && read -r _"
        self.holder = subprocess.Popen(
            [*entering(host.holder), "unshare", "--mount", "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ENVIRONMENT,
            start_new_session=True,
        )
        assert self.holder.stdout.readline(), f"could not log in to {host.name}"
        self.prefix = entering(self.holder)

    def close(self):
        self.holder.communicate(timeout=PATIENCE)
