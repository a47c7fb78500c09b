"""Reads the manual's pages, and runs the commands in them as a reader would.

A block of `sh` is commands. In a block of `console` they follow `$ `, and the other lines are
output. Each of those must match a whole line that the command printed, in that order, where `...`
is any text and one space is any number. A command must succeed, unless it ends with a comment such
as `# exits with 1`. A command goes on after a backslash, and to the end of a document `<<END`.
"""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness import PATIENCE, Cli

REPOSITORY = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
END_OF_COMMAND = "--- that command exited with "


def without_blocks(text):
    return BLOCK.sub("", text)


def links_in(text):
    prose = re.sub(r"`[^`\n]*`", "code", without_blocks(text))
    return re.findall(r"\]\(([^)\s]+)\)", prose)


def sections_of(page):
    """By heading, the text under each `##`; that above the first has the heading ""."""
    first, *rest = re.split(r"^## (.*)\n", (REPOSITORY / page).read_text(), flags=re.MULTILINE)
    return {"": first, **dict(zip(rest[::2], rest[1::2], strict=True))}


@dataclass
class Command:
    text: str
    shown: list = field(default_factory=list)

    def goes_on(self):
        is_open = re.search(r"<<'?END", self.text) and not self.text.endswith("\nEND")
        return is_open or self.text.endswith("\\")

    def check(self, status, output):
        said = re.search(r"# exits with (\d+)$", self.text)
        assert status == (int(said[1]) if said else 0), f"$ {self.text}\n{output}\nstatus {status}"
        printed = (" ".join(line.split()) for line in output.splitlines())
        for line in self.shown:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            is_there = line == "..." or any(re.fullmatch(pattern, each) for each in printed)
            assert is_there, f"$ {self.text}\n{output}\nthe page shows: {line}"


def commands_in(text):
    commands = []
    for language, block in BLOCK.findall(text):
        for line in block.splitlines() if language in ("sh", "console") else []:
            if commands and commands[-1].goes_on():
                commands[-1].text += f"\n{line}"
            elif language == "sh" or line.startswith("$ "):
                commands.append(Command(line.removeprefix("$ ")))
            else:
                commands[-1].shown.append(line)
    return commands


def follow(commands, cli, env=None):
    """Runs them in one shell, with the account, directory, variables and binary of `cli`."""
    assert commands
    script = "".join(f'{each.text}\necho "{END_OF_COMMAND}$?"\n' for each in commands)
    env = {**cli.env, "TMPDIR": str(cli.directory), **(env or {})}
    env["PATH"] = f"{cli.binary.parent}:{env['PATH']}"
    shell = Cli("/bin/bash", cli.directory, env, cli.account, cli.prefix)
    # A file, since a pipe would stay open in whatever the commands leave running.
    transcript = cli.directory.parent / "transcript"
    with transcript.open("wb") as file:
        process = shell.spawn("-o", "pipefail", "-c", script, stdout=file, stderr=file)
    try:
        process.wait(3 * PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()

    *parts, unfinished = re.split(rf"{END_OF_COMMAND}(\d+)\n", transcript.read_text())
    for command, output, status in zip(commands, parts[::2], parts[1::2], strict=False):
        command.check(int(status), output)
    done = len(parts) // 2
    assert done == len(commands), f"$ {commands[done].text}\n{unfinished}\nit did not end"
