"""Records the interface, and a home of the current format if there is none. That takes root."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Server

from .home import HOMES, format_of, formats
from .interface import RECORDED, breaks, interface_of

TESTS = Path(__file__).resolve().parent.parent


def record_interface(binary, force):
    current = interface_of(binary)
    if not force and (found := breaks(json.loads(RECORDED.read_text()), current)):
        sys.exit("\n".join([*found, "These would break users. Undo them, or give --force."]))
    RECORDED.write_text(json.dumps(current, indent=1, sort_keys=True) + "\n")


def record_home(binary, force, scratch):
    server = Server(binary, scratch).configure().start()
    server.stop()
    number = format_of(server.home)
    if number in formats() and not force:
        return
    if os.geteuid() != 0:
        sys.exit(f"Only root can make the home of format {number}.")
    drafts = [scratch / f"{number}.tar.xz", scratch / f"{number}.json"]
    apart = ["unshare", "--uts", "--net", "--mount", "--pid", "--kill-child", "--mount-proc"]
    # With a shell as the first process, which reaps orphans.
    maker = ["bash", "-c", '"$@"; exit', "-", sys.executable, "-m", "compatibility.make_home"]
    subprocess.run([*apart, *maker, binary, *drafts], cwd=TESTS, check=True)
    for draft in drafts:
        shutil.copy(draft, HOMES)


def main():
    parser = argparse.ArgumentParser(prog="./dev fixtures", description=__doc__)
    parser.add_argument(
        "--force",
        action="store_true",
        help="accept breaking changes, and replace this format's home; only for unreleased ones",
    )
    force = parser.parse_args().force
    binary = Path(os.environ.get("DROVER_BINARY", TESTS.parent / "build/drover")).resolve()
    record_interface(binary, force)
    with tempfile.TemporaryDirectory(prefix="drover-", dir="/tmp") as scratch:
        record_home(binary, force, Path(scratch))


main()
