"""Slurm's commands on the PATH of a test server's user. The `slurm` fixture gives them."""

import subprocess

from harness import PATIENCE, Cli, Workload

COMMANDS = (
    "sbatch",
    "srun",
    "salloc",
    "squeue",
    "sacct",
    "scancel",
    "sinfo",
    "scontrol",
    "sshare",
    "sacctmgr",
)


class Slurm:
    """`slurm.sbatch("--wrap", "true")` and the like: each command is a `Cli` of its own."""

    def __init__(self, server, cli=None):
        cli = cli or server.cli
        self.server, self.bin = server, server.directory / "shims"
        if not self.bin.exists():
            server.cli("shims", self.bin)
        self.env = {**cli.env, "PATH": f"{self.bin}:{cli.env['PATH']}"}
        for name in COMMANDS:
            command = Cli(self.bin / name, cli.directory, self.env, cli.account, cli.prefix)
            setattr(self, name, command)

    def submit(self, *arguments, **options):
        """The workload that sbatch makes of these."""
        return Workload(self.server, int(self.sbatch("--parsable", *arguments, **options)))

    def shell(self, line, env=None):
        """Runs a line of bash to its end, whatever its status."""
        return subprocess.run(
            ["bash", "-c", line],
            cwd=self.server.work,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
