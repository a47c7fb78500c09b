"""Boots the guest under QEMU, and runs shell scripts in it through answer.sh."""

import base64
import socket
import subprocess

import pytest

from harness import PATIENCE

QEMU = "qemu-system-x86_64"

# Emulation is slow, and more so on a busy machine.
GUEST_PATIENCE = 3 * PATIENCE


class Guest:
    """It has no disk and no network device, and needs neither root nor KVM."""

    def __init__(self, kernel, initramfs, console, mebibytes=512):
        self.console = console
        self.port, far_end = socket.socketpair()
        self.port.settimeout(GUEST_PATIENCE)
        self.replies = self.port.makefile("rb")
        with far_end, console.open("wb") as output:
            self.qemu = subprocess.Popen(
                [
                    *(QEMU, "-nodefaults", "-no-user-config", "-no-reboot"),
                    *("-accel", "tcg", "-cpu", "max", "-m", str(mebibytes)),
                    *("-display", "none", "-nic", "none"),
                    *("-kernel", kernel, "-initrd", initramfs),
                    # The kernel's check of its timer fails if the host is busy.
                    *("-append", "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off"),
                    *("-chardev", f"socket,id=port,fd={far_end.fileno()}"),
                    *("-serial", "stdio", "-serial", "chardev:port"),
                ],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[far_end.fileno()],
            )

    def read_line(self, what):
        try:
            line = self.replies.readline()
        except OSError:
            line = b""
        if not line.endswith(b"\n"):
            console = self.console.read_text(errors="replace")[-4000:]
            pytest.fail(f"the guest fell silent during {what}; its console:\n{console}")
        return line

    def wait_for_boot(self):
        self.read_line("its boot")
        return self

    def attempt(self, script):
        """Runs a script as root, in the root cgroup, until it ends or one of its commands fails."""
        self.port.sendall(base64.b64encode(script.encode()) + b"\n")
        status = int(self.read_line(script))
        output, errors = (base64.b64decode(self.read_line(script)).decode() for _ in range(2))
        return subprocess.CompletedProcess(script, status, output, errors)

    def __call__(self, script):
        """The output, less its last newline, of a script that must succeed."""
        result = self.attempt(script)
        assert result.returncode == 0, str(result)
        return result.stdout.removesuffix("\n")

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.replies.close()
        self.port.close()
