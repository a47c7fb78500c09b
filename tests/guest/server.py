"""A server in the guest, driven through its CLI."""

import json
import shlex

from guest.initramfs import STAND_IN_DIRECTORY
from guest.machine import GUEST_PATIENCE
from harness import ENDED, wait_until

CGROUPS = "/sys/fs/cgroup"
HOME = "/tmp/home"

# The guest has one CPU, which would hold only one pod.
CONFIG = "pools: [{name: default, engine: local, cpus: 8}]"

# All but those of init.sh and the one that asks. Zombies and the kernel's threads have no exe.
OTHER_PROCESSES = """
    for process in /proc/[0-9]*; do
        case ${process#/proc/} in 1 | $PPID | $$) continue ;; esac
        [ ! -e $process/exe ] || echo ${process#/proc/}
    done
"""


def eventually(condition, what):
    return wait_until(condition, what, GUEST_PATIENCE)


class GuestServer:
    """Cgroups are named as /proc/PID/cgroup names them. There is one server at a time."""

    def __init__(self, guest, cgroup, account):
        self.guest, self.cgroup, self.account = guest, cgroup, account
        guest(f"mkdir {HOME}; echo '{CONFIG}' > {HOME}/config.yaml; chown -R {account} {HOME}")
        if cgroup != "/":
            # As systemd does for Delegate=yes.
            guest(f"""
                echo +cpu +memory +pids > {CGROUPS}/cgroup.subtree_control
                mkdir {CGROUPS}{cgroup}; cd {CGROUPS}{cgroup}
                chown {account} . cgroup.procs cgroup.subtree_control cgroup.threads
            """)

    def command(self, *arguments):
        env = [f"DROVER_HOME={HOME}", f"LD_LIBRARY_PATH={STAND_IN_DIRECTORY}", "STAND_IN_GPUS=2"]
        words = shlex.join([*env, "drover", *map(str, arguments)])
        return f"cd /tmp; exec su {self.account} -c {shlex.quote(f'exec env {words}')}"

    def attempt(self, *arguments):
        return self.guest.attempt(self.command(*arguments))

    def cli(self, *arguments):
        return self.guest(self.command(*arguments))

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json"))

    def spawn(self, script, cgroup):
        """Runs a script in the background, in a cgroup. Returns its pid."""
        join = f"echo 0 > {CGROUPS}{cgroup}/cgroup.procs"
        pid = int(self.guest(f"({join}; {script}) >> /tmp/server.out 2>&1 & echo $!"))
        eventually(lambda: self.cgroup_of(pid).startswith(cgroup), f"{script} to join {cgroup}")
        return pid

    def start(self, cgroup=None):
        self.pid = self.spawn(self.command("server"), cgroup or self.cgroup)
        eventually(
            lambda: self.attempt("status").returncode == 0 or not self.is_alive(self.pid),
            "the server",
        )
        assert self.is_alive(self.pid)
        return self

    def down(self):
        self.cli("down")
        eventually(lambda: not self.is_alive(self.pid), "the server to exit")

    def close(self):
        """Shows the server's output, and leaves the guest as it was after its boot."""
        print(self.guest.attempt("cat /tmp/server.out").stdout)

        def kill_the_rest():
            pids = self.processes()
            self.guest.attempt(f"kill -KILL {' '.join(pids)}")
            return not pids

        eventually(kill_the_rest, "the guest's processes to end")
        remove = f"find {CGROUPS} -mindepth 1 -depth -type d -exec rmdir {{}} +"
        eventually(lambda: self.guest.attempt(remove).returncode == 0, "the cgroups to empty")
        self.guest(f"rm -rf /tmp/*; echo -cpu -memory -pids > {CGROUPS}/cgroup.subtree_control")

    def limits(self):
        """How each limit is enforced, or why it is not."""
        limits = self.json("pool", "list")["pools"][0]["nodes"][0]["limits"]
        return {each["limit"]: (each["enforced"], each["detail"]) for each in limits}

    def submit(self, script, *flags):
        return int(self.cli("submit", *flags, "--", "sh", "-c", script))

    def first_line(self, job):
        """Waits for a job to write `ready`, and returns the first line of its log."""

        def log():
            text = self.attempt("logs", job).stdout
            return text if "ready" in text else None

        return eventually(log, lambda: f"the log of {self.json('get', job)}").splitlines()[0]

    def wait(self, job):
        """The report, once the job has ended."""
        self.attempt("wait", job, "--timeout", f"{GUEST_PATIENCE // 2}s")
        report = self.json("get", job)
        assert report["phase"] in ENDED, report
        return report

    def processes(self):
        return self.guest(OTHER_PROCESSES).split()

    def is_alive(self, pid):
        return self.guest.attempt(f"[ -e /proc/{pid}/exe ]").returncode == 0

    def cgroup_of(self, pid):
        return self.guest(f"cat /proc/{pid}/cgroup").removeprefix("0::")

    def setting(self, cgroup, name):
        return self.guest(f"cat {CGROUPS}{cgroup}/{name}")

    def pods_cgroups(self):
        return self.guest(f"find {CGROUPS} -type d -name 'drover-*' ! -name drover-server").split()
