"""Drover, Slurm and task-spooler, each fresh and behind one interface: a shell and its commands."""

import contextlib
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from figures import SLURM, SPOOLER
from processes import children
from server import ROOT, Server, running_server

# The same for all, whatever the caller's is.
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}

# For throughput. The limits on jobs and arrays are well above any size here.
TUNED = {
    "NodeName": "lab-[1-2] CPUs=128 RealMemory=32768 Gres=gpu:8",
    "PartitionName": "main Nodes=ALL Default=YES",
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0",
    "MaxJobCount": 2_000_000,
    "MaxArraySize": 1_000_001,
    "MinJobAge": 10,
    "SlurmctldDebug": "error",
    "SlurmdDebug": "error",
    "SlurmctldPort": "6810-6817",
    "AuthInfo": None,
}


@dataclass
class Shell:
    directory: Path
    env: dict[str, str] = field(default_factory=dict)
    prefix: list[str] = field(default_factory=list)

    def run(self, script: str) -> str:
        command = [*self.prefix, "env", f"--chdir={self.directory}", "bash", "-euc", script]
        env = {**ENVIRONMENT, **self.env}
        return subprocess.check_output(command, env=env, stdin=subprocess.DEVNULL, text=True)

    def seconds(self, script: str) -> float:
        """By the shell's own clock, which leaves out the way there."""
        timed = f"began=$EPOCHREALTIME\n{{\n{script}\n}} >/dev/null\necho $began $EPOCHREALTIME"
        began, ended = map(float, self.run(timed).split())
        return ended - began


@dataclass
class Slurm:
    shell: Shell
    controller: int


@dataclass
class Lab:
    """Starts them, each in a new directory on the disk that is measured."""

    binary: Path
    under: Path
    parallel: int
    peers: list[str]

    @contextlib.contextmanager
    def directory(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="bench-", dir=self.under) as name:
            yield Path(name)

    @contextlib.contextmanager
    def drover(self) -> Iterator[tuple[Server, Shell]]:
        with (
            self.directory() as directory,
            running_server(self.binary, directory, self.parallel) as server,
        ):
            path = f"{directory}/commands:{ENVIRONMENT['PATH']}"
            shell = Shell(directory, {"PATH": path, "DROVER_HOME": server.env["DROVER_HOME"]})
            (directory / "commands").mkdir()
            for name in ("drover", "squeue"):
                (directory / "commands" / name).symlink_to(self.binary)
            yield server, shell

    @contextlib.contextmanager
    def slurm(self) -> Iterator[Slurm]:
        """The tests' cluster, with no accounting, and with its state on the disk."""
        if str(ROOT / "tests") not in sys.path:
            sys.path.append(str(ROOT / "tests"))
        cluster_of = importlib.import_module("slurm_lab").Cluster
        with self.directory() as directory:
            (directory / "state").mkdir()
            state = directory / "state"
            with cluster_of(accounting=False, StateSaveLocation=state, **TUNED) as cluster:
                head = cluster.head
                (controller,) = children(head.daemons[head.log_of("slurmctld")].pid)
                yield Slurm(Shell(directory, prefix=head.prefix), controller)

    @contextlib.contextmanager
    def spooler(self) -> Iterator[Shell]:
        with self.directory() as directory:
            (directory / "commands").mkdir()
            (directory / "commands/tsp").symlink_to(spooler_program())
            # A socket's address is short, and the directory's path may not be.
            with tempfile.TemporaryDirectory(dir="/tmp") as near:
                env = {
                    "PATH": f"{directory}/commands:{ENVIRONMENT['PATH']}",
                    "TMPDIR": str(directory),
                    "TS_SOCKET": f"{near}/socket",
                }
                shell = Shell(directory, env)
                shell.run(f"tsp -S {self.parallel} >/dev/null")
                try:
                    yield shell
                finally:
                    shell.run("tsp -K")


def spooler_program() -> Path:
    return Path(shutil.which("tsp") or ROOT / "build/tsp")


def check_peers(peers: list[str]) -> None:
    if SLURM in peers and (os.geteuid() or not shutil.which("slurmctld", path=ENVIRONMENT["PATH"])):
        raise SystemExit("Slurm must be installed, and needs root. Leave it out with --peers.")
    if SPOOLER in peers and not spooler_program().exists():
        raise SystemExit("task-spooler's tsp is not installed. Leave it out with --peers.")


def compiled(source: str, directory: Path, *libraries: str) -> Path:
    program = directory / Path(source).stem
    subprocess.run(["cc", "-O2", ROOT / "bench" / source, "-o", program, *libraries], check=True)
    return program
