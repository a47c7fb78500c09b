"""Cgroups for a make-believe machine: one in each hierarchy, beneath this process's own."""

import contextlib
import os
import secrets
import subprocess
from pathlib import Path

from harness import PATIENCE, require

# It acts when its input closes, so also if the tests are killed. A cgroup that has processes cannot
# be removed, and theirs may take a moment to end.
REMOVER = """
    read -r _
    for _ in $(seq 500); do
      find "$@" -depth -type d -delete 2>/dev/null
      ls -d "$@" 2>/dev/null | grep -q . || exit 0
      sleep 0.1
    done
    exit 1
"""


def own_cgroups():
    """By the mount point of each hierarchy, the directory of this process's cgroup."""
    memberships = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().split()]
    found = {}
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        (root, point), (kind, _, options) = fields[3:5], fields[-3:]
        for _, controllers, path in memberships if kind in ("cgroup", "cgroup2") else []:
            first = controllers.split(",")[0]
            if first in options.split(",") if kind == "cgroup" else not first:
                found[point] = Path(point) / Path(path).relative_to(root)
    return found


class Cgroups:
    """Must be closed. It writes `join`, a script that runs a command in them."""

    def __init__(self, join):
        self.join, own = str(join), own_cgroups()
        require(all(os.access(each, os.W_OK) for each in own.values()), "the right to make cgroups")
        self.groups = {point: each / f"lab-{secrets.token_hex(4)}" for point, each in own.items()}
        self.remover = subprocess.Popen(
            ["sh", "-c", REMOVER, "remover", *self.groups.values()],
            stdin=subprocess.PIPE,
            env={"PATH": "/usr/bin:/bin"},
            cwd="/",
            start_new_session=True,
        )
        for group in self.groups.values():
            group.mkdir()
            for name in ("cpuset.cpus", "cpuset.mems"):  # In version 1 they start empty.
                if (group / "tasks").exists() and (group / name).exists():
                    (group / name).write_text((group.parent / name).read_text())
        joining = [f"echo $$ > {group}/cgroup.procs" for group in self.groups.values()]
        join.write_text("\n".join(["#!/bin/sh -e", *joining, 'exec "$@"\n']))
        join.chmod(0o755)

    def mounting(self):
        """Commands that put them in place of the hierarchies, in a namespace with its own /run."""
        script = ["mkdir /run/group"]
        for point, group in self.groups.items():
            script += [f"mount --bind {group} /run/group", f"umount --lazy {point}"]
            script.append(f"mount --move /run/group {point}")
        return script

    def members(self):
        """The ids of the processes in them, or beneath."""
        found = set()
        for directory, _, _ in (each for top in self.groups.values() for each in os.walk(top)):
            with contextlib.suppress(OSError):
                found.update(map(int, Path(directory, "cgroup.procs").read_text().split()))
        return found

    def close(self):
        self.remover.communicate(timeout=PATIENCE)
        assert self.remover.returncode == 0, f"{self.members()} keep {self.groups} from removal"
