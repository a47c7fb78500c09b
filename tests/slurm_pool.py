"""A Drover server on the head of a real Slurm cluster. The fixtures are in conftest.py.

    def test_something(slurm_server, lab):  # Root's server; one shared pool, named `cluster`.
        job = slurm_server.submit("hostname")  # A harness.Server: cli, api, work, kill, start...
        slurm_server.used_by("nobody").submit("id")  # Its cli, api and workloads are nobody's.
        lab.run("squeue", "--noheader", account="nobody")  # The real command, as any account.

    start_slurm_server(account="nobody", mode="dedicated", local={"gpus": 2}, queues=[...])
    start_slurm_server(pool={"price": ...}, slurm={"commandTimeout": "2s"})
    new_slurm_server(env={"PATH": ...}).configure(...).start()

    server = start_slurm_server(wrapped=True)  # slurm.commandDir is `server.commands`.
    server.commands.intercept("sbatch", '"$real" "$@"; exec sleep 1000')
    server.commands.restore("sbatch")
    server.commands.calls("squeue")

    own = new_lab(accounting=False, MinJobAge=2)  # For this test alone; any key of slurm.conf.
    start_slurm_server(own)

`lab` is one cluster for the whole run: nodes lab-1 (feature `fast`) and lab-2, each of 32 CPUs, 32
GiB and 8 GPUs; partitions main (the default) and short (an hour); the account `default`, with root,
nobody and daemon. `Lab.reset` says what is undone after each test: change nothing else there.
Slurm still remembers the ended jobs of earlier tests. A new cluster takes seconds to start,
fewer without accounting.

The nodes see `server.work` and `server.shared`, the pool's workDir, and not `server.home`. The
server's URL is in the cluster's network, so only what runs under `lab.login.prefix` reaches it.
"""

import contextlib
import json
import shlex
import shutil

from harness import Api, ClusterServer, becoming, seconds, wait_until
from slurm_lab import ENVIRONMENT, Cluster, Login, require_slurm
from slurm_lab.cluster import NODES
from slurm_shims import COMMANDS

USERS = ("nobody", "daemon")

SIZE = "CPUs=32 RealMemory=32768 Gres=gpu:8"
AT_ONCE = "batch_sched_delay=0,sched_interval=1,sched_min_interval=0"
SETTINGS = {
    "NodeName": [f"lab-1 {SIZE} Features=fast", f"lab-2 {SIZE}"],
    "SelectTypeParameters": "CR_Core_Memory",
    "DefMemPerCPU": 256,
    "ReturnToService": 2,
    # It is the backfill scheduler that estimates starts.
    "SchedulerParameters": f"{AT_ONCE},bf_interval=2",
}

# For a cluster: a job that is requeued waits until its credential has expired.
QUICK_REQUEUE = {"AuthInfo": "cred_expire=6"}

# For a pool, so that a GPU costs one credit a second; and for a spec.
PRICE = {"price": {"gpuHour": 3600}}
ONE_GPU = {"resources": {"gpus": 1}}


class Lab(Cluster):
    """A cluster for Drover to run on."""

    def __init__(self, accounting=True, **settings):
        require_slurm()
        super().__init__(accounting, **{**SETTINGS, **settings})
        self.hidden, self.accounts = [], []

    def __enter__(self):
        super().__enter__()
        with self.undo as stack:
            self.login = stack.enter_context(contextlib.closing(Login(self.head)))
            if self.accounting:
                self.add_users("default", *USERS)
            self.undo = stack.pop_all()
        return self

    def words_for(self, command, account, directory):
        user = becoming(account) if account else []
        return ["env", f"--chdir={directory}", *user, *map(str, command)]

    def attempt(self, *command, account=None, directory="/"):
        """Runs a command on the head to its end, whatever its status."""
        return self.head.attempt(*self.words_for(command, account, directory))

    def run(self, *command, account=None, directory="/"):
        """The output of a command on the head that must succeed."""
        return self.head.run(*self.words_for(command, account, directory))

    def sbatch(self, *arguments, **options):
        """The id of a job that is submitted straight to Slurm. Its output is thrown away."""
        return self.run("sbatch", "--parsable", "-o", "/dev/null", *arguments, **options).strip()

    def squeue(self, fields, *options):
        """A row for each job that has not ended: squeue("%A %T") is [["70001", "RUNNING"]]."""
        lines = self.run("squeue", "--noheader", f"--format={fields}", *options).splitlines()
        return [line.split() for line in lines]

    def sacct(self, job, fields):
        """A row for each run of a job, with times in seconds: sacct(70001, "State,Start,End")."""
        command = ["sacct", "-X", "-D", "--noheader", "--parsable2", "-j", job, "-o", fields]
        lines = self.run("env", "SLURM_TIME_FORMAT=%s", *command).splitlines()
        return [line.split("|") for line in lines]

    def wait_for_state(self, job, state):
        def states():
            return self.squeue("%T", "--states=all", "--job", job)

        wait_until(lambda: states() == [[state]], lambda: f"{job} to be {state}, not {states()}")

    def add_account(self, name, *users):
        self.run("sacctmgr", "-i", "add", "account", name)
        self.accounts.append(name)
        if users:
            self.add_users(name, *users)

    def add_users(self, account, *users):
        self.run("sacctmgr", "-i", "add", "user", ",".join(users), f"Account={account}")

        def controller_knows():
            known = self.run("scontrol", "show", "assoc_mgr", "flags=assoc")
            return all(f"Account={account} UserName={user}(" in known for user in users)

        wait_until(controller_knows, f"slurmctld to hear of the users of {account}")

    def hide(self, directory):
        """Puts a directory out of the nodes' sight."""
        self.hidden.append(directory)
        for node in self.nodes:
            cover(node, directory)

    def boot(self, name):
        host = super().boot(name)
        for directory in self.hidden:
            cover(host, directory)
        return host

    def reset(self):
        """Undoes jobs, `add_account`, drained and killed nodes, and a stopped controller."""
        self.hidden.clear()  # Their mounts go when the directories do.
        if not self.head.runs("slurmctld"):
            self.start_controller()
        for name in set(NODES) - set(self.hosts):
            self.revive_node(name)
        for name in self.run("sinfo", "--noheader", "--list-reasons", "--format=%N").split():
            self.attempt("scontrol", "update", f"NodeName={name}", "State=RESUME")
        self.cancel_all()
        while self.accounts:
            # Refused until slurmdbd has heard that the account's jobs have ended.
            self.wait_for("sacctmgr", "-i", "delete", "account", self.accounts.pop())


def cover(host, directory):
    host.run("mount", "-t", "tmpfs", "-o", "ro,mode=000", "none", directory)


class Wrappers:
    """A directory of scripts that note each call, and then run Slurm's command of their name."""

    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        for name in COMMANDS:
            self.log_of(name).touch()
            self.log_of(name).chmod(0o666)
            self.restore(name)

    def log_of(self, name):
        return self.directory / f"{name}.calls"

    def intercept(self, name, script):
        """Runs some sh first, with the command's path in $real. Unless it exits, that follows."""
        lines = [
            "#!/bin/sh",
            f"real={shutil.which(name, path=ENVIRONMENT['PATH'])}",
            f"printf '%s\\0' \"$*\" >> {shlex.quote(str(self.log_of(name)))}",
            script,
            'exec "$real" "$@"\n',
        ]
        draft = self.directory / f"{name}.new"
        draft.write_text("\n".join(lines))
        draft.chmod(0o755)
        draft.replace(self.directory / name)

    def restore(self, name):
        self.intercept(name, "")

    def calls(self, name):
        """The arguments of each call so far, joined by spaces."""
        return self.log_of(name).read_text(errors="replace").split("\0")[:-1]


class SlurmServer(ClusterServer):
    """With `account`, the server runs as that one, and `cli` and `api` act as it."""

    def __init__(self, binary, directory, *, lab, account=None, **options):
        super().__init__(binary, directory, account=account, prefix=lab.login.prefix, **options)
        self.lab = lab
        self.api = Api(self.api.address, account=account)
        self.commands = Wrappers(directory / "commands")
        self.shared = directory / "shared"
        self.shared.mkdir()
        if account:
            shutil.chown(self.shared, account)
        lab.hide(self.home)

    def configure(self, *, mode=None, pool=None, local=None, slurm=None, wrapped=False, **settings):
        """`pool` and `slurm` add to those parts. `local`, even if empty, adds the pool `local`."""
        cluster = {"name": "cluster", "engine": "slurm", "workDir": str(self.shared)}
        pools = [{**cluster, **({"mode": mode} if mode else {}), **(pool or {})}]
        if local is not None:
            size = {"cpus": 16, "gpus": 0, "memory": "64Gi"}
            pools.append({"name": "local", "engine": "local", **size, **local})
        commands = {"commandDir": str(self.commands.directory)} if wrapped else {}
        slurm = {"pollInterval": "200ms", **commands, **(slurm or {})}
        config = {"listen": "127.0.0.1:0", "pools": pools, "slurm": slurm, **settings}
        self.write_config(json.dumps(config))
        return self

    def slurm_jobs(self):
        """By id, the state of each job that this server has submitted and Slurm remembers."""
        rows = self.lab.squeue("%A %T %o", "--states=all")
        return {row[0]: row[1] for row in rows if row[2].startswith(f"{self.shared}/")}

    def close(self):
        for name in COMMANDS:
            self.commands.restore(name)
        if not self.lab.head.runs("slurmctld"):
            self.lab.start_controller()
        super().close()


def funded(server):
    server.cli("credit", "grant", "default", 1_000_000)
    return server


def assert_charged_as_slurm_ran(job, *states, gpus=1):
    """Accounting has a run in each of these states, and each was paid for once, at PRICE."""
    report = job.wait()

    def runs():
        return job.server.lab.sacct(report["engineId"], "State,Start,End")

    wait_until(
        lambda: tuple(state.split()[0] for state, _, _ in runs()) == states,
        lambda: f"{states} in {runs()}",
    )
    times = [(int(start), int(end)) for _, start, end in runs()]
    assert (seconds(report["startedAt"]), seconds(report["finishedAt"])) == times[-1]
    assert job.charges() == [
        (attempt, gpus * (end - start)) for attempt, (start, end) in enumerate(times, 1)
    ]
