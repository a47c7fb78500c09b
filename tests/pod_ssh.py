"""OpenSSH's own clients, with what `drover ssh-config` prints. Pods get the unpacked sshd."""

import os
import random
import shutil

from harness import Cli, require
from login_node import UNPACKED


def ssh_settings(sandbox):
    """The server's `ssh`, with a copy of sshd that every account may run."""
    require(shutil.which("ssh"), "OpenSSH's client")
    if not UNPACKED.exists():
        require(shutil.which("sshd", path="/usr/sbin"), "OpenSSH's server")
        return {"enabled": True}
    programs = sandbox / "openssh"
    programs.mkdir()
    for program in [UNPACKED / "usr/sbin/sshd", *UNPACKED.glob("usr/lib/openssh/sshd-*")]:
        shutil.copy(program, programs)
    return {"enabled": True, "sshd": str(programs / "sshd")}


class OpenSsh:
    """Its programs run in `directory`, and know nothing of Drover but the configuration."""

    def __init__(self, cli, job, *flags):
        self.cli = cli
        self.directory = cli.directory.parent / f"laptop-{os.urandom(4).hex()}"
        self.directory.mkdir()
        self.directory.chmod(0o777)
        self.config = self.directory / "config"
        self.config.write_text(cli("ssh-config", job, *flags))
        self.host = self.config.read_text().split()[1]
        self.env = {"PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}

    def program(self, name):
        return Cli(name, self.directory, self.env, self.cli.account, self.cli.prefix)

    def run(self, name, *arguments, **options):
        return self.program(name)("-F", self.config, *arguments, **options)

    def __call__(self, command, **options):
        return self.run("ssh", self.host, command, **options)


def copy_both_ways(ssh, far, *flags):
    """A tree goes to the directory `far` and comes back, with its modes and times."""
    content = random.Random(0).randbytes(1_500_000)
    tree = ssh.directory / "tree"
    (tree / "a b").mkdir(parents=True, exist_ok=True)
    (tree / "a b/résumé.bin").write_bytes(content)
    (tree / "empty").touch(0o755)
    os.utime(tree / "empty", (1_000_000_000, 1_000_000_000))
    back = ssh.directory / f"back{''.join(flags)}"

    ssh.run("scp", *flags, "-rp", "tree", f"{ssh.host}:{far}")
    ssh.run("scp", *flags, "-rp", f"{ssh.host}:{far}", back)

    assert ssh(f"wc -c {far}/'a b'/*").split()[0] == str(len(content))
    assert (back / "a b/résumé.bin").read_bytes() == content
    facts = (back / "empty").stat()
    assert (facts.st_size, facts.st_mode & 0o700, facts.st_mtime) == (0, 0o700, 1_000_000_000)


def inspect_failed_job(server, **spec):
    """Enters one that is Debugging, and returns what /etc/image holds there."""
    job = server.submit("echo clue > evidence; exit 3", debugOnFailure="10m", **spec)
    job.wait_for("Debugging")
    ssh = OpenSsh(server.cli, job)

    assert ssh("cat evidence") == "clue\n"
    ssh.run("scp", f"{ssh.host}:evidence", ".")
    assert (ssh.directory / "evidence").read_text() == "clue\n"
    again = ssh('rm evidence; sh -c "$DROVER_COMMAND"; echo $?; cat evidence')
    assert again == "3\nclue\n"
    image = ssh("cat /etc/image || true").strip()
    server.cli("stop", job)
    job.wait_for("Failed", exitCode=3)
    return image
