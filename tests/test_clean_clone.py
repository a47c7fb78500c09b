"""From a clone to a first job by the README alone. A whole build, so it runs only on request."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from clean_root import REPOSITORY, Root, assert_serves_the_console, clean_root
from manual import commands_in

HOURS = 3600

pytestmark = pytest.mark.skipif(
    not os.environ.get("DROVER_TEST_CLONE"), reason="is a whole build; set DROVER_TEST_CLONE=1"
)


def lend_the_way_to_packages(root):
    """This machine's name server, proxies, authorities and npm registry. None of its software."""
    shutil.copyfile("/etc/resolv.conf", root.outside("/etc/resolv.conf"))
    settings = subprocess.check_output(["apt-config", "dump", "Acquire"], text=True).splitlines()
    kept = [line for line in settings if re.match(r"Acquire::(https?::|Check-)", line)]
    root.outside("/etc/apt/apt.conf.d/99lent").write_text("".join(f"{line}\n" for line in kept))
    for authority in Path("/usr/local/share/ca-certificates").glob("*.crt"):
        root.put(authority, "/usr/local/share/ca-certificates")
    registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True)
    root.env |= {
        name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")
    }
    root.env["npm_config_registry"] = registry.strip()
    root.env["NODE_EXTRA_CA_CERTS"] = "/etc/ssl/certs/ca-certificates.crt"


def test_a_clone_runs_a_job_and_serves_the_console_by_the_readmes_commands(root, sandbox):
    with contextlib.closing(Root(clean_root(), sandbox, own_network=False)) as clean:
        lend_the_way_to_packages(clean)
        bare = ["git", "clone", "--quiet", "--bare", "--no-local", REPOSITORY, sandbox / "origin"]
        subprocess.run(bare, check=True)
        shutil.copytree(sandbox / "origin", clean.outside("/srv/drover.git"))
        shown = {"patience": 6 * HOURS, "stderr": subprocess.STDOUT}
        clean("apt-get -q update && apt-get -q install --yes --no-install-recommends git", **shown)
        clean("git clone file:///srv/drover.git && git -C drover log -1 --oneline", **shown)

        first_screen = clean("cat drover/README.md").split("\n## ")[0]
        commands = [command.text for command in commands_in(first_screen)]
        # This is one of the tests that it would run.
        commands = [text for text in commands if not text.startswith("./dev test")]
        clean("\n".join(["cd drover", "set -x", *commands]), **shown)

        workloads = json.loads(clean("drover/build/drover list --json"))["workloads"]
        jobs = [command for command in commands if command.startswith(("./dev run", "drover run"))]
        assert [each["phase"] for each in workloads] == ["Completed"] * len(jobs) != []
        assert_serves_the_console(json.loads(clean("drover/build/drover status --json"))["url"])
        assert clean("git -C drover status --porcelain") == ""
