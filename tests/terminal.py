"""Runs the CLI on a real pseudo-terminal."""

import contextlib
import fcntl
import os
import select
import struct
import termios

from harness import PATIENCE, wait_until


class Terminal:
    def __init__(self, cli, *arguments, columns=80, env=None):
        self.keyboard, self.device = os.openpty()
        self.resize(24, columns)
        self.settings_at_first = termios.tcgetattr(self.device)
        self.received = b""
        self.process = cli.spawn(
            *arguments,
            env={"TERM": "xterm", **(env or {})},
            # Tests that run in the background of a script inherit an ignored SIGINT.
            wrapper=["setsid", "--ctty", "env", "--default-signal"],
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait(PATIENCE)
        os.close(self.keyboard)
        os.close(self.device)

    def resize(self, rows, columns):
        fcntl.ioctl(self.keyboard, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.keyboard, text.encode())

    def screen(self):
        """All that has been written so far."""
        with contextlib.suppress(OSError):
            while select.select([self.keyboard], [], [], 0)[0]:
                self.received += os.read(self.keyboard, 1 << 16)
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    def expect(self, text):
        wait_until(lambda: text in self.screen(), lambda: f"{text!r} in {self.screen()!r}")

    def wait(self):
        """The exit status."""

        def exited():
            self.screen()
            return self.process.poll() is not None

        wait_until(exited, lambda: f"an exit after {self.screen()!r}")
        return self.process.returncode

    def is_as_it_was(self):
        return termios.tcgetattr(self.device) == self.settings_at_first
