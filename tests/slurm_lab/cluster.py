"""Starts and ends the cluster that etc/ describes."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from harness import require, wait_until
from lab_host import ENVIRONMENT, LAB, Host, require_namespaces

ADDRESSES = {"lab": "10.0.0.10", "lab-1": "10.0.0.1", "lab-2": "10.0.0.2"}
HEAD, *NODES = ADDRESSES
GPUS_PER_NODE = 8
PROGRAMS = ("slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd", "ip")
ACCOUNTING_KEYS = (
    "AccountingStorageType",
    "AccountingStorageHost",
    "AccountingStorageTRES",
    "AccountingStoreFlags",
    "PriorityType",
)

DATABASE = (
    "--no-defaults",
    "--user=root",
    "--datadir=/run/database",
    "--tmpdir=/run/scratch",  # Files there are named by process ids, which clusters repeat.
    "--innodb-buffer-pool-size=16M",
    "--innodb-log-file-size=8M",
    "--innodb-use-native-aio=0",
    "--innodb-autoextend-increment=1",
    "--bind-address=127.0.0.1",
)


def require_slurm():
    require(os.geteuid() == 0, "root")
    missing = [name for name in PROGRAMS if not shutil.which(name, path=ENVIRONMENT["PATH"])]
    require(not missing, f"{', '.join(missing)}, which ./dev test --all installs")
    require_namespaces()


class Cluster:
    """A context manager. Commands run on `head`, which has the controller and the database.

    All hosts see `directory` at LAB; it has the daemons' logs. Clusters do not see each other.
    `settings` take the place of the lines of slurm.conf with the same key: a list gives several
    lines, and None gives none. Without `accounting` there is no slurmdbd.
    """

    def __init__(self, accounting=True, **settings):
        self.accounting = accounting
        self.settings = {**({} if accounting else dict.fromkeys(ACCOUNTING_KEYS)), **settings}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="slurm-lab-", dir="/tmp")
            self.directory = Path(stack.enter_context(scratch))
            self.write_files()
            self.hosts = {}
            stack.callback(self.close_hosts)
            for name in ADDRESSES:
                self.boot(name)
            self.start_munge()
            if self.accounting:
                self.start_accounting()
            self.start_controller()
            for node in self.nodes:
                node.start("slurmd", "-D")
            self.wait_until_idle()
            self.undo = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.undo.close()

    def close_hosts(self):
        with contextlib.ExitStack() as stack:
            for host in self.hosts.values():
                stack.callback(host.close)

    @property
    def head(self):
        return self.hosts[HEAD]

    @property
    def nodes(self):
        """Those that are up."""
        return [self.hosts[name] for name in NODES if name in self.hosts]

    def write_files(self):
        self.directory.chmod(0o755)
        shutil.copytree(Path(__file__).parent / "etc", self.directory / "etc")
        self.write_settings()
        (self.directory / "etc/slurmdbd.conf").chmod(0o600)
        (self.directory / "munge").mkdir(mode=0o755)
        (self.directory / "munge/key").touch(mode=0o600)
        (self.directory / "munge/key").write_bytes(os.urandom(128))
        names = {"localhost": "127.0.0.1", **ADDRESSES}
        lines = [f"{address} {name}\n" for name, address in names.items()]
        (self.directory / "hosts").write_text("".join(lines))

    def write_settings(self):
        path = self.directory / "etc/slurm.conf"
        lines = path.read_text().splitlines()
        lines = [line for line in lines if line.partition("=")[0] not in self.settings]
        for key, values in self.settings.items():
            values = values if isinstance(values, list) else [values]
            lines += [f"{key}={value}" for value in values if value is not None]
        path.write_text("\n".join(lines) + "\n")

    def boot(self, name):
        """Makes a host, with the cluster's configuration and a network that leads nowhere else."""
        host = self.hosts[name] = Host(name, self.directory)
        host.join_network(self.head, ADDRESSES[name])
        script = f"""
            mount --bind {LAB}/etc /etc/slurm
            ln -s {LAB}/munge /run/munge
            mkdir /run/slurm /run/gpus
            mkdir -m 1777 /run/scratch
            for gpu in $(seq 0 {GPUS_PER_NODE - 1}); do ln -s /dev/null /run/gpus/$gpu; done
        """
        host.run("sh", "-ec", script)
        return host

    def start_munge(self):
        files = [f"--{kind}-file={LAB}/munge/{kind}" for kind in ("key", "pid", "seed")]
        self.head.start("munged", "--foreground", *files)
        self.wait_for("munge", "--no-input")

    def start_accounting(self):
        bare = ("--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")
        self.head.run("mariadb-install-db", *DATABASE, *bare)
        self.head.start("mariadbd", *DATABASE, "--socket=/run/database/sock")
        self.wait_for("mariadb-admin", "--no-defaults", "--socket=/run/database/sock", "ping")
        self.head.start("slurmdbd", "-D")
        self.wait_for("sacctmgr", "-i", "add", "cluster", "drover")
        self.head.run("sacctmgr", "-i", "add", "account", "default")
        self.head.run("sacctmgr", "-i", "add", "user", "root", "Account=default")
        self.head.run("sacctmgr", "-i", "modify", "user", "root", "set", "DefaultAccount=default")

    def start_controller(self):
        """It goes on from the state that `stop_controller` left."""
        self.head.start("slurmctld", "-D")
        self.wait_for("sh", "-c", "ss --listening --tcp --numeric | grep -q :6817")

    def stop_controller(self):
        self.head.stop("slurmctld")

    def kill_node(self, name):
        """As a power cut: its processes end at once, it tells nobody, and its /run is lost."""
        self.head.run("ip", "link", "delete", name)
        self.hosts.pop(name).close()

    def revive_node(self, name):
        self.boot(name).start("slurmd", "-D")

    def wait_for(self, *command):
        def succeeds():
            for host in self.hosts.values():
                host.check_daemons()
            return self.head.attempt(*command).returncode == 0

        wait_until(succeeds, lambda: f"the success of {self.head.attempt(*command)}")

    def wait_until_idle(self):
        self.wait_for("sh", "-c", '[ "$(sinfo -h -o %T; squeue -h)" = idle ]')

    def cancel_all(self):
        jobs = self.head.run("squeue", "--noheader", "--format=%A").split()
        if jobs:
            self.head.run("scancel", *jobs)
        self.wait_until_idle()
