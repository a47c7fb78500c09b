"""A login node: OpenSSH's server on loopback, run by `daemon`, and a laptop that knows of it.

In the node's mount namespace that account has a shell, and the machine's own Drover is hidden.
"""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from harness import Cli, process_status, processes_using, require, wait_until

ACCOUNT = "daemon"  # sshd takes `nobody`, as systemd describes it, for a locked account.
PASSPHRASE = "open sesame"
UNPACKED = Path(__file__).resolve().parent.parent / "build/sshd"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def children_of(parent):
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if process_status(pid).get("PPid") == str(parent)]


def make_key(path, passphrase=""):
    command = ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path]
    subprocess.run(command, check=True)
    return Path(f"{path}.pub").read_text()


class LoginNode:
    """`hpc` takes a plain key and `locked` one with a passphrase; `inner` lies behind `locked`."""

    def __init__(self, binary, directory, mounts):
        self.directory, self.mounts = directory, mounts
        self.home = directory / "account"
        self.drover_home = self.home / ".local/state/drover"
        self.program = self.home / ".local/bin/drover"
        self.log = directory / "sshd.log"
        self.port = free_port()
        self.process = None
        for path in (self.drover_home, self.program.parent, directory / "laptop/work"):
            path.mkdir(parents=True)
        self.program.symlink_to(binary)
        make_key(self.home / "host_key")
        keys = make_key(directory / "plain") + make_key(directory / "locked", PASSPHRASE)
        (self.home / "keys").write_text(keys)
        subprocess.run(["chown", "-hR", ACCOUNT, self.home], check=True)

        mounts.run("mount", "--bind", "/bin/bash", pwd.getpwnam(ACCOUNT).pw_shell)
        for path in ("/var/lib", "/usr/local/bin"):
            mounts.run("mount", "-t", "tmpfs", "-o", "mode=755", "none", path)
        self.laptop = self.equip_laptop(binary)

    def equip_laptop(self, binary):
        laptop = self.directory / "laptop"
        self.runtime = self.directory / "run"
        self.runtime.mkdir(mode=0o700)
        (laptop / "known_hosts").write_text("node " + (self.home / "host_key.pub").read_text())
        self.ssh_config = laptop / "ssh_config"
        self.ssh_config.write_text(f"""
            Host locked
                IdentityFile {self.directory}/locked
            Host hpc inner 127.0.0.1
                IdentityFile {self.directory}/plain
            Host inner
                ProxyJump locked
            Host hpc inner locked
                User {ACCOUNT}
                Port {self.port}
            Host *
                HostName 127.0.0.1
                HostKeyAlias node
                UserKnownHostsFile {laptop}/known_hosts
                IdentitiesOnly yes
                KexAlgorithms curve25519-sha256
        """)
        # ssh looks for its settings in the account's home, whatever HOME says.
        self.ssh = laptop / "ssh"
        self.ssh.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {self.ssh_config} "$@"\n')
        self.ssh.chmod(0o755)
        env = {
            "PATH": f"{laptop}:/usr/bin:/bin",
            "HOME": str(laptop),
            "XDG_RUNTIME_DIR": str(self.runtime),
        }
        return Cli(binary, laptop / "work", env, prefix=[*self.mounts.prefix, "setsid", "--wait"])

    def start(self, forwarding="no"):
        programs = self.directory / "programs"
        if UNPACKED.exists() and not programs.exists():
            programs.mkdir()
            for program in [UNPACKED / "usr/sbin/sshd", *UNPACKED.glob("usr/lib/openssh/sshd-*")]:
                shutil.copy(program, programs)
        sshd = shutil.which("sshd", path=f"{programs}:/usr/sbin")
        require(sshd, "OpenSSH's server")
        # Since 9.8 it is several programs.
        parts = [f"Sshd{part.name[5:]}Path {part}" for part in programs.glob("sshd-*")]
        config = self.directory / "sshd_config"
        config.write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {self.home}/host_key
            AuthorizedKeysFile {self.home}/keys
            StrictModes no
            PidFile none
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            AllowTcpForwarding {forwarding}
            AllowStreamLocalForwarding no
            MaxSessions 1
            SetEnv HOME={self.home} PATH=/usr/bin:/bin
        """ + "\n".join(parts))  # fmt: skip
        entry = pwd.getpwnam(ACCOUNT)
        drop = ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--clear-groups"]
        with self.log.open("ab") as log:
            before = self.count("Server listening")
            command = [*self.mounts.prefix, *drop, sshd, "-D", "-e", "-f", config]
            self.process = subprocess.Popen(command, stderr=log, stdin=subprocess.DEVNULL)
        wait_until(lambda: self.count("Server listening") > before, self.log.read_text)
        return self

    def count(self, text):
        return self.log.read_text().count(text)

    @property
    def sign_ins(self):
        return self.count("Accepted publickey")

    def connections(self):
        """The processes of this sshd that serve one."""
        return children_of(self.process.pid)

    def laptop_processes(self):
        return processes_using(self.runtime)

    def drop_connections(self):
        for pid in self.connections():
            for each in [pid, *children_of(pid)]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(each, signal.SIGTERM)

    def stop(self):
        self.drop_connections()
        self.process.terminate()
        self.process.wait()
        self.process = None

    def close(self):
        if self.process:
            self.stop()
        print(self.log.read_text()[-3000:] if self.log.exists() else "")
